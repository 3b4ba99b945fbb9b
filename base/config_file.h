#pragma once

#include <functional>
#include <map>
#include <string>

#include "base/embedded.h"
#include "base/error.h"

namespace google::protobuf {
class Descriptor;
class Message;
}  // namespace google::protobuf

namespace tercel {

/// Remembers where each field of a configuration was written, so that validation, which comes
/// after files are merged and overridden, can still name a file and line.
class Locations {
 public:
  /// `has_line` says that `where` points at the field itself, so a message need not repeat its path.
  void record(const FieldPath& path, std::string where, bool has_line);

  /// Returns `validate()`, turning a FieldError into `FILE:LINE:COLUMN: cause`.
  template <class Validate>
  auto explain(Validate validate) const -> decltype(validate()) {
    try {
      return validate();
    } catch (const FieldError& error) {
      throw InputError(locate(error.path()), error.cause());
    }
  }

  /// Forgets a field that has been replaced, and all within it.
  void forget(const FieldPath& path);
  /// What it knows of the fields within `path`, as if that were the root.
  [[nodiscard]] Locations within(const FieldPath& path) const;
  /// Adds what `other` knows, which wins where both know a field.
  void overlay(const Locations& other);

 private:
  [[nodiscard]] std::string locate(const std::string& path) const;

  struct Location {
    std::string where;
    bool has_line = false;
  };
  std::map<std::string, Location> by_path_;
};

/// Parses Protobuf text format, or JSON if the text opens with a brace. `path` is where `message`
/// will sit in the whole configuration.
Locations parse_config(const Document& document, google::protobuf::Message& message, const FieldPath& path);

/// Fails on what no configuration allows: a negative or non-finite number, two elements of one
/// name, or a citation of a field that does not exist.
void check_config(const google::protobuf::Message& message, const FieldPath& path);

/// Visits `message` and every message within it.
void for_each_message(const google::protobuf::Message& message, const FieldPath& path,
                      const std::function<void(const google::protobuf::Message&, const FieldPath&)>& visit);

std::vector<std::string> field_names(const google::protobuf::Descriptor& type);

/// The `name` field, or nothing if the type has none.
std::string element_name(const google::protobuf::Message& message);

/// In double quotes, as the text format reads it.
std::string as_literal(const std::string& text);
std::string to_text(const google::protobuf::Message& message);
std::string to_one_line(const google::protobuf::Message& message);
std::string to_json(const google::protobuf::Message& message);

}  // namespace tercel
