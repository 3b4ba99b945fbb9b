#include "base/host_list.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "base/error.h"
#include "base/text.h"

namespace tercel {
namespace {

constexpr std::string_view kDigits = "0123456789";
constexpr size_t kMostDigits = 18;

[[noreturn]] void refuse(std::string_view list) {
  throw InputError(in_quotes(list) + " is not a list of hosts such as c[01-08,12],g1");
}

void check_size(size_t hosts, std::string_view list) {
  if (hosts > kMostHosts) throw InputError(in_quotes(list) + " names more than 200,000 hosts");
}

uint64_t number_in(std::string_view digits, std::string_view list) {
  if (digits.empty() || digits.size() > kMostDigits || digits.find_first_not_of(kDigits) != std::string_view::npos)
    refuse(list);
  uint64_t number = 0;
  std::from_chars(digits.begin(), digits.end(), number);
  return number;
}

/// `01-03,7` gives 01, 02, 03 and 7.
std::vector<std::string> numbers_in(std::string_view ranges, std::string_view list) {
  std::vector<std::string> numbers;
  for (const std::string_view range : split(ranges, ',')) {
    const auto ends = split(trim(range), '-');
    const uint64_t first = number_in(ends.front(), list);
    const uint64_t last = number_in(ends.back(), list);
    if (ends.size() > 2 || last < first) refuse(list);
    check_size(numbers.size() + last - first + 1, list);
    for (uint64_t number = first; number <= last; ++number)
      numbers.push_back(fmt::format("{:0{}}", number, ends.front().size()));
  }
  return numbers;
}

/// A name's number, which keeps its leading zeros, and what comes before it.
std::pair<std::string_view, std::string_view> stem_and_number(std::string_view host) {
  const size_t stem = host.find_last_not_of(kDigits) + 1;
  if (host.size() - stem > kMostDigits) return {host, {}};
  return {host.substr(0, stem), host.substr(stem)};
}

}  // namespace

std::vector<std::string> expand_hosts(std::string_view list) {
  constexpr size_t kLongestName = 255;
  std::vector<std::string> hosts;
  std::vector<std::string> open{""};
  for (std::string_view rest = list;;) {
    const size_t mark = rest.find_first_of("[], ");
    if (open[0].size() + rest.substr(0, mark).size() > kLongestName) refuse(list);
    for (std::string& name : open) name += rest.substr(0, mark);
    if (mark == std::string_view::npos || rest[mark] == ',' || rest[mark] == ' ') {
      if (!open[0].empty()) std::ranges::move(open, std::back_inserter(hosts));
      check_size(hosts.size(), list);
      if (mark == std::string_view::npos) return hosts;
      open = {""};
      rest.remove_prefix(mark + 1);
      continue;
    }
    const size_t close = rest.find(']');
    if (close == std::string_view::npos || close == mark) refuse(list);
    const std::vector<std::string> numbers = numbers_in(rest.substr(mark + 1, close - mark - 1), list);
    check_size(open.size() * numbers.size(), list);
    std::vector<std::string> longer;
    for (const std::string& name : open) {
      for (const std::string& number : numbers) longer.push_back(name + number);
    }
    open = std::move(longer);
    rest.remove_prefix(close + 1);
  }
}

std::string compress_hosts(std::span<const std::string> hosts) {
  std::string list;
  for (size_t next = 0; next < hosts.size();) {
    const size_t begin = next;
    const std::string_view stem = stem_and_number(hosts[begin]).first;
    std::string ranges;
    while (next < hosts.size() && stem_and_number(hosts[next]).first == stem && hosts[next] != stem) {
      const std::string_view first = stem_and_number(hosts[next++]).second;
      std::string_view last = first;
      while (next < hosts.size() &&
             hosts[next] == fmt::format("{}{:0{}}", stem, number_in(last, last) + 1, first.size()))
        last = stem_and_number(hosts[next++]).second;
      ranges += first == last ? fmt::format(",{}", first) : fmt::format(",{}-{}", first, last);
    }
    next = std::max(next, begin + 1);
    list += list.empty() ? "" : ",";
    list += next == begin + 1 ? hosts[begin] : fmt::format("{}[{}]", stem, ranges.substr(1));
  }
  return list;
}

}  // namespace tercel
