#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tercel {

inline constexpr size_t kMostHosts = 200'000;

/// The names in one of Slurm's host lists, such as `c[01-08,12],r2i[4-7]n[0-8]`, in its order.
/// A malformed list, or one of more than kMostHosts, is an InputError.
std::vector<std::string> expand_hosts(std::string_view list);

/// The inverse. It keeps their order.
std::string compress_hosts(std::span<const std::string> hosts);

}  // namespace tercel
