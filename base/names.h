#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <unordered_map>

namespace tercel {

using NameId = uint32_t;
/// The id of the empty name.
inline constexpr NameId kNoName = 0;

/// Gives each distinct text a small integer, in order of first sight.
class Names {
 public:
  Names() = default;
  Names(Names&&) = default;
  Names& operator=(Names&&) = default;
  /// The index points into `texts_`, so a copy makes its own.
  Names(const Names& other) {
    for (const std::string& text : other.texts_) intern(text);
  }
  Names& operator=(const Names&) = delete;
  ~Names() = default;

  NameId intern(std::string_view text);
  const std::string& operator[](NameId id) const { return texts_[id]; }
  [[nodiscard]] size_t size() const { return texts_.size(); }

 private:
  std::deque<std::string> texts_{""};
  std::unordered_map<std::string_view, NameId> ids_;
};

}  // namespace tercel
