#pragma once

#include <array>
#include <string>
#include <string_view>

namespace tercel {

/// Keyed hashes of names. Without the key, nobody can tell whose one is, even by trying every name.
class Pseudonyms {
 public:
  enum Kind : char { kUser = 'u', kAccount = 'a', kJob = 'j' };

  explicit Pseudonyms(std::string_view key);
  /// With TERCEL_KEY, or else the key in `tercel/key` of the user's configuration folder, which is made if need be.
  static Pseudonyms with_own_key();

  /// Such as `u-3f09a1c27be4`, whatever the name's letter case. A pseudonym stays as it is.
  [[nodiscard]] std::string of(Kind kind, std::string_view name) const;
  /// Tells one key from another, and does not reveal it.
  [[nodiscard]] std::string fingerprint() const { return hash_of("fingerprint"); }

 private:
  [[nodiscard]] std::string hash_of(std::string_view text) const;

  std::array<unsigned char, 32> key_{};
};

}  // namespace tercel
