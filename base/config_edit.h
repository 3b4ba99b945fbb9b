#pragma once

#include <string>

#include "base/config_file.h"

namespace tercel {

/// Lays `edits` over `message`, which has the same type. A named element edits the element of that
/// name or is added; citations are added; any other list replaces the old one.
void overlay(google::protobuf::Message& message, const google::protobuf::Message& edits);

/// Applies one `PATH=VALUE` of `--set`. Text needs no quotes, a list is written `a,b`, a message
/// `{ field: 1 }`, and an empty value clears the field or removes the element. Errors name `source`.
void set_field(google::protobuf::Message& message, const std::string& assignment, Locations& locations,
               std::string_view source = "--set");

/// Replaces a message that names a `base` by that base, with the message laid over it.
/// `open` finds a document by its built-in name, or by a path relative to `folder`.
using OpenDocument = std::function<Document(const std::string& name, const std::string& folder)>;
void resolve_base(google::protobuf::Message& message, const FieldPath& path, const OpenDocument& open,
                  std::string folder, Locations& locations);

}  // namespace tercel
