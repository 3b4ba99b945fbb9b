#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace tercel {

/// A fault in what the user gave. The command line prints it and exits with status 2.
class InputError : public std::runtime_error {
 public:
  explicit InputError(const std::string& cause) : std::runtime_error(cause) {}
  InputError(const std::string& where, const std::string& cause) : std::runtime_error(where + ": " + cause) {}
};

/// Returns `read()`, and puts `where()` before any InputError.
template <class Where, class Read>
auto at_place(Where where, Read read) -> decltype(read()) {
  try {
    return read();
  } catch (const InputError& error) {
    throw InputError(where(), error.what());
  }
}

/// A fault in one field of a configuration. `Locations::explain` turns its path into a file and line.
class FieldError : public InputError {
 public:
  FieldError(const std::string& path, const std::string& cause) : InputError(path, cause), path_(path), cause_(cause) {}
  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] const std::string& cause() const { return cause_; }

 private:
  std::string path_;
  std::string cause_;
};

/// The address of a configuration field as `--set` writes it: `platform.node_types.gpu.count`.
class FieldPath {
 public:
  explicit FieldPath(std::string text = {}) : text_(std::move(text)) {}
  FieldPath operator/(std::string_view part) const;
  /// An element of a repeated field goes by its name, or by its index if it has none.
  [[nodiscard]] FieldPath element(std::string_view name, int index) const;
  [[nodiscard]] const std::string& text() const { return text_; }

  [[noreturn]] void fail(const std::string& cause) const { throw FieldError(text_, cause); }

  /// Returns `read()`, and blames this field for any InputError.
  template <class Read>
  auto blame(Read read) const -> decltype(read()) {
    try {
      return read();
    } catch (const FieldError&) {
      throw;
    } catch (const InputError& error) {
      fail(error.what());
    }
  }

 private:
  std::string text_;
};

/// `unknown device "h100"; did you mean "h100-sxm" or "h100-pcie"?`, or a list of the choices if none is close.
std::string unknown_name(std::string_view what, std::string_view name, const std::vector<std::string>& known);

/// The `name` member of each item.
template <class Items>
std::vector<std::string> names_of(const Items& items) {
  std::vector<std::string> names;
  names.reserve(items.size());
  for (const auto& item : items) names.emplace_back(item.name);
  return names;
}

/// The index of the item called `name`, or -1.
template <class Items>
int find_named(const Items& items, std::string_view name) {
  for (size_t i = 0; i < items.size(); ++i) {
    if (items[i].name == name) return static_cast<int>(i);
  }
  return -1;
}

/// As `find_named`, but a missing name is an InputError that suggests others.
template <class Items>
int index_named(const Items& items, std::string_view name, std::string_view what) {
  const int index = find_named(items, name);
  if (index < 0) throw InputError(unknown_name(what, name, names_of(items)));
  return index;
}

}  // namespace tercel
