#pragma once

#include <span>
#include <string>
#include <string_view>

namespace tercel {

/// A data file compiled into the program by `tercel_embed`. Its name has no extension.
struct EmbeddedFile {
  std::string_view name;
  std::string_view text;
};
using EmbeddedFiles = std::span<const EmbeddedFile>;

/// A configuration's text, and what to call it in messages.
struct Document {
  std::string origin;
  std::string text;
};

/// The built-in of that name, or else the file at that path, which is taken relative to `folder`.
/// `what` names the kind of thing for the error when it is neither.
Document find_document(const std::string& name_or_path, EmbeddedFiles built_in, std::string_view what,
                       const std::string& folder = {});

}  // namespace tercel
