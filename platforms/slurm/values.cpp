#include "platforms/slurm/values.h"

#include <fmt/core.h>
#include <fnmatch.h>

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "base/units.h"

namespace tercel::slurm {
namespace {

bool is_unlimited(std::string_view text) {
  const std::string word = lower(text);
  return word == "unlimited" || word == "infinite" || word == "-1";
}

std::string parse_length(std::string_view text, std::string_view bare_unit) {
  if (is_unlimited(text)) return {};
  const int64_t seconds =
      parse_duration(std::string(text) + std::string(to_number(text) ? bare_unit : "")).count() / 1000;
  for (const auto& [unit, size] : {std::pair('d', 86400), {'h', 3600}, {'m', 60}}) {
    if (seconds > 0 && seconds % size == 0) return fmt::format("{}{}", seconds / size, unit);
  }
  return fmt::format("{}s", seconds);
}

}  // namespace

uint32_t parse_count(std::string_view text) {
  if (is_unlimited(text)) return UINT32_MAX;
  const Amount amount = parse_amount(text, "");
  const double count = amount.number * amount.unit;
  if (count > UINT32_MAX || count != std::floor(count))
    throw InputError(in_quotes(text) + " is not a whole number below 4,294,967,296");
  return static_cast<uint32_t>(count);
}

std::string parse_minutes(std::string_view text) { return parse_length(text, "m"); }

std::string parse_seconds(std::string_view text) { return parse_length(text, "s"); }

bool parse_yes(std::string_view text) {
  const std::string word = lower(text);
  if (word == "yes" || word == "up" || word == "true" || word == "1") return true;
  if (word == "no" || word == "down" || word == "false" || word == "0") return false;
  throw InputError(in_quotes(text) + " is neither YES nor NO");
}

std::vector<std::string> parse_names(std::string_view text) {
  std::vector<std::string> names;
  for (const std::string_view name : split(text, ',')) {
    if (!trim(name).empty()) names.push_back(lower(trim(name)));
  }
  return names;
}

Amount parse_amount(std::string_view text, std::string_view resource) {
  // Slurm reads only the first letter of GB.
  if (text.size() > 2 && lower(text).back() == 'b' && !is_digit(text[text.size() - 2])) text.remove_suffix(1);
  const size_t suffix = text.empty() ? std::string_view::npos : std::string_view("kmgtp").find(lower(text).back());
  const bool has_suffix = suffix != std::string_view::npos;
  const auto number = to_number(text.substr(0, text.size() - (has_suffix ? 1 : 0)));
  if (!number || *number < 0) throw InputError(in_quotes(text) + " is not a number of 0 or more");
  return {*number, has_suffix ? std::ldexp(1, 10 * (static_cast<int>(suffix) + (resource == "mem" ? -1 : 1))) : 1};
}

std::optional<config::Preemptible::Mode> read_preempt_mode(const Setting& setting, config::Platform& platform) {
  std::optional<config::Preemptible::Mode> mode;
  for (const std::string& word : parse_names(setting.value)) {
    if (word == "requeue") {
      mode = config::Preemptible::REQUEUE;
    } else if (word == "cancel") {
      mode = config::Preemptible::CANCEL;
    } else if (word != "cluster") {
      mode = mode.value_or(config::Preemptible::OFF);
      if (word != "off") note_unmodelled(platform, "PreemptMode=" + word);
    }
  }
  return mode;
}

void note_unmodelled(config::Platform& platform, const std::string& text) {
  auto& listed = *platform.mutable_imported()->mutable_unmodelled();
  if (std::ranges::count(listed, printable(text)) == 0) *listed.Add() = printable(text);
}

void note_rest(config::Platform& platform, const Settings& settings, std::string_view harmless,
               std::string_view context) {
  for (const Setting& setting : settings.rest()) {
    const auto matches = [&](std::string_view pattern) {
      const std::string subject = pattern.find('=') == std::string_view::npos ? setting.key : setting.text();
      return fnmatch(std::string(pattern).c_str(), subject.c_str(), FNM_CASEFOLD) == 0;
    };
    if (std::ranges::none_of(split(harmless, ' '), matches))
      note_unmodelled(platform, std::string(context) + setting.text());
  }
}

}  // namespace tercel::slurm
