#include "base/pseudonyms.h"

#include <fmt/format.h>
#include <sodium.h>

#include <filesystem>

#include "base/error.h"
#include "base/input_file.h"
#include "base/output_file.h"
#include "base/text.h"

namespace tercel {
namespace {

constexpr size_t kPseudonymBytes = 6;

const unsigned char* as_bytes(std::string_view text) { return reinterpret_cast<const unsigned char*>(text.data()); }

std::string environment(const char* name) {
  const char* const value = std::getenv(name);
  return value == nullptr ? "" : value;
}

void make_key(const std::filesystem::path& path) {
  const OutputFolder made(path.parent_path());
  std::filesystem::permissions(path.parent_path(), std::filesystem::perms::owner_all);
  std::array<unsigned char, 32> key{};
  randombytes_buf(key.data(), key.size());
  OutputFile file(path);
  file.write(fmt::format("{:02x}\n", fmt::join(key, "")));
  file.commit();
  fmt::print(stderr, "Made the key {}. Keep it secret, and keep it: another key gives other pseudonyms.\n",
             path.string());
}

Pseudonyms with_users_key() {
  if (sodium_init() < 0) throw std::runtime_error("libsodium cannot start");
  if (const std::string key = environment("TERCEL_KEY"); !key.empty()) return Pseudonyms(key);
  std::filesystem::path folder = environment("XDG_CONFIG_HOME");
  if (folder.empty() && environment("HOME").empty()) throw InputError("anonymising needs a key; set TERCEL_KEY");
  if (folder.empty()) folder = environment("HOME") + "/.config";
  const std::filesystem::path path = folder / "tercel/key";
  if (!std::filesystem::exists(path)) make_key(path);
  return Pseudonyms(trim(read_small_file(path)));
}

}  // namespace

Pseudonyms::Pseudonyms(std::string_view key) {
  if (key.size() < 16) throw InputError("a key for anonymising has at least 16 characters, or it could be guessed");
  crypto_generichash(key_.data(), key_.size(), as_bytes(key), key.size(), nullptr, 0);
}

std::string Pseudonyms::hash_of(std::string_view text) const {
  std::array<unsigned char, crypto_generichash_BYTES_MIN> hash{};
  crypto_generichash(hash.data(), hash.size(), as_bytes(text), text.size(), key_.data(), key_.size());
  return fmt::format("{:02x}", fmt::join(hash.begin(), hash.begin() + kPseudonymBytes, ""));
}

std::string Pseudonyms::of(Kind kind, std::string_view name) const {
  const std::string prefix{kind, '-'};
  const bool is_pseudonym = name.size() == 2 + 2 * kPseudonymBytes && name.starts_with(prefix) &&
                            name.find_first_not_of("0123456789abcdef", 2) == std::string_view::npos;
  // The root of the accounts is told by its name.
  if (name.empty() || is_pseudonym || (kind == kAccount && lower(name) == "root")) return std::string(name);
  return prefix + hash_of(prefix + lower(name));
}

const Pseudonyms& UserKey::pseudonyms() const {
  std::optional<Pseudonyms>& read = *read_;
  return read ? *read : read.emplace(with_users_key());
}

}  // namespace tercel
