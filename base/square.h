#pragma once

namespace tercel {

/// In place of `std::pow(x, 2)`, whose last digit depends on whether the compiler turns it into this.
constexpr double square(double x) { return x * x; }

}  // namespace tercel
