#include "base/embedded.h"

#include <filesystem>

#include "base/error.h"
#include "base/input_file.h"

namespace tercel {

Document find_document(const std::string& name_or_path, EmbeddedFiles built_in, std::string_view what,
                       const std::string& folder) {
  if (const int index = find_named(built_in, name_or_path); index >= 0) {
    return {name_or_path, std::string(built_in[index].text)};
  }
  const std::string path = (std::filesystem::path(folder) / name_or_path).string();
  const bool looks_like_path = name_or_path.find_first_of("./") != std::string::npos;
  if (!looks_like_path && !std::filesystem::is_regular_file(path)) {
    throw InputError(unknown_name(what, name_or_path, names_of(built_in)));
  }
  return {path, read_small_file(path)};
}

}  // namespace tercel
