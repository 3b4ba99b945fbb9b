#pragma once

#include <array>
#include <bit>
#include <boost/endian/conversion.hpp>
#include <charconv>
#include <cmath>
#include <cstring>

#include "base/units.h"

namespace tercel {

// Numbers as text, through integers, which measures 2.7 to 4 times as fast as fmt and to_chars. Each returns its end,
// and may write on any of kRoomForNumber bytes.
inline constexpr size_t kRoomForNumber = 48;

/// "0000" to "9999".
inline constexpr auto kFourDigits = [] {
  std::array<std::array<char, 4>, 10'000> texts{};
  for (int i = 0; i < 10'000; ++i) {
    for (int place = 3, rest = i; place >= 0; --place, rest /= 10) texts[i][place] = static_cast<char>('0' + rest % 10);
  }
  return texts;
}();

inline char* put_four_digits(char* at, uint64_t value) {
  std::memcpy(at, kFourDigits[value].data(), 4);
  return at + 4;
}

/// Of a value below 100,000,000. A loop would mispredict each number's length.
inline char* put_leading_digits(char* at, uint32_t value) {
  const auto load = [](uint32_t four) -> uint64_t {
    return boost::endian::load_little_u32(reinterpret_cast<const unsigned char*>(kFourDigits[four].data()));
  };
  const uint64_t digits = load(value / 10'000) | load(value % 10'000) << 32;
  const int zeros = std::countr_zero((digits & 0x0F0F'0F0F'0F0F'0F0F) | uint64_t{1} << 56) / 8;
  boost::endian::store_little_u64(reinterpret_cast<unsigned char*>(at), digits >> 8 * zeros);
  return at + 8 - zeros;
}

inline char* put_digits(char* at, uint64_t value) {
  constexpr uint64_t kEight = 100'000'000;
  if (value < kEight) return put_leading_digits(at, value);
  at =
      value < kEight * kEight ? put_leading_digits(at, value / kEight) : std::to_chars(at, at + 12, value / kEight).ptr;
  return put_four_digits(put_four_digits(at, value % kEight / 10'000), value % 10'000);
}

/// `whole` and `part` / `scale`, a power of ten, with no zeros at the end.
inline char* put_decimals(char* at, uint64_t whole, uint64_t part, uint64_t scale) {
  char* const point = put_digits(at, whole);
  if (part == 0) return point;
  // Adding the scale keeps the leading zeros, and its own digit becomes the point.
  at = put_digits(point, scale + part);
  *point = '.';
  while (at[-1] == '0') --at;
  return at;
}

inline char* put_seconds(char* at, Duration length) {
  if (length < Duration::zero()) *at++ = '-';
  const uint64_t ticks = std::abs(length.count());
  return put_decimals(at, ticks / 1000, ticks % 1000, 1000);
}

/// `scale` is ten to the power of the most decimals wanted. Requires a value of 0 or more.
inline char* put_rounded(char* at, double value, int64_t scale) {
  if (value >= 1e18) return std::to_chars(at, at + kRoomForNumber, value).ptr;
  const auto whole = static_cast<int64_t>(value);
  const auto part = static_cast<int64_t>(std::rint((value - static_cast<double>(whole)) * static_cast<double>(scale)));
  return put_decimals(at, whole + (part == scale ? 1 : 0), part == scale ? 0 : part, scale);
}

}  // namespace tercel
