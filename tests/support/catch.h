#pragma once

// Debian 12 has Catch2 2 and Debian 13 has Catch2 3. The tests are written with the names of 2.
#if __has_include(<catch2/catch_all.hpp>)

#include <catch2/catch_all.hpp>

using Catch::Approx;

namespace tercel::test {

inline auto Contains(const std::string& part) {  // NOLINT(readability-identifier-naming): Catch2's own name.
  return Catch::Matchers::ContainsSubstring(part);
}

}  // namespace tercel::test

#else

#include <catch2/catch.hpp>

namespace tercel::test {

using Catch::Matchers::Contains;

}  // namespace tercel::test

#endif
