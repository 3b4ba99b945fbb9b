#pragma once

#include <array>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace tercel {

/// Keyed hashes of names. Without the key, nobody can tell whose one is, even by trying every name.
class Pseudonyms {
 public:
  enum Kind : char { kUser = 'u', kAccount = 'a', kJob = 'j' };

  explicit Pseudonyms(std::string_view key);

  /// Such as `u-3f09a1c27be4`, whatever the name's letter case. A pseudonym stays as it is.
  [[nodiscard]] std::string of(Kind kind, std::string_view name) const;
  /// Tells one key from another, and does not reveal it.
  [[nodiscard]] std::string fingerprint() const { return hash_of("fingerprint"); }

 private:
  [[nodiscard]] std::string hash_of(std::string_view text) const;

  std::array<unsigned char, 32> key_{};
};

/// TERCEL_KEY, or else `tercel/key` in the user's configuration folder, which is made if need be. It is read when it is
/// first needed, once for all copies.
class UserKey {
 public:
  [[nodiscard]] const Pseudonyms& pseudonyms() const;

 private:
  std::shared_ptr<std::optional<Pseudonyms>> read_ = std::make_shared<std::optional<Pseudonyms>>();
};

}  // namespace tercel
