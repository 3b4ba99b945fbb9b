#include "base/text.h"

#include <fast_float/fast_float.h>
#include <fmt/format.h>

#include <algorithm>
#include <boost/nowide/utf/convert.hpp>
#include <cmath>
#include <regex>

#include "base/error.h"

namespace tercel {

std::string lower(std::string_view text) {
  std::string result(text);
  for (char& c : result) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return result;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  split_into(text, {&separator, 1}, parts);
  return parts;
}

void split_into(std::string_view text, std::string_view separator, std::vector<std::string_view>& parts) {
  parts.clear();
  for (size_t end = 0; (end = separator.size() == 1 ? text.find(separator[0]) : text.find(separator)) != text.npos;
       text.remove_prefix(end + separator.size())) {
    parts.emplace_back(text.data(), end);
  }
  parts.push_back(text);
}

std::vector<std::string_view> words_of(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> words;
  for (size_t begin = 0, end = 0; (begin = text.find_first_not_of(separators, end)) != text.npos;) {
    end = text.find_first_of(separators, begin);
    words.push_back(text.substr(begin, end - begin));
  }
  return words;
}

std::string as_utf8(std::string_view text) {
  return boost::nowide::utf::convert_string<char>(text.data(), text.data() + text.size());
}

std::string printable(std::string_view text) {
  std::string result = as_utf8(text);
  std::ranges::replace_if(
      result, [](unsigned char c) { return std::iscntrl(c) != 0; }, '?');
  return result;
}

std::string in_quotes(std::string_view text) {
  constexpr size_t kLongest = 60;
  return fmt::format("\"{}{}\"", printable(text.substr(0, kLongest)), text.size() > kLongest ? "..." : "");
}

std::optional<double> to_number(std::string_view text) {
  const char* const end = text.data() + text.size();
  if (const int64_t whole = to_digits(text); whole >= 0) return static_cast<double>(whole);
  double value = 0;
  const auto [stop, error] = fast_float::from_chars(text.data(), end, value);
  if (error != std::errc() || stop != end || !std::isfinite(value)) return std::nullopt;
  return value;
}

void refuse_thousands_separator(std::string_view text) {
  static const std::regex kGrouped(
      "[1-9]\\d{0,2}((,|'| |\u00a0|\u202f|\u2019)\\d{2,3})*(,|'| |\u00a0|\u202f|\u2019)\\d{3}([.,]\\d+)? ?[A-Za-z]*");
  static const std::regex kGroupedByPoints(R"([1-9]\d{0,2}(\.\d{3})+(\.\d{3}|,\d+) ?[A-Za-z]*)");
  const std::string start(text.substr(0, 100));
  if (!std::regex_match(start, kGrouped) && !std::regex_match(start, kGroupedByPoints)) return;
  throw InputError(in_quotes(text) + " seems to have a thousands separator; write numbers without one, as 1234.5");
}

double parse_number(std::string_view text) {
  if (const auto value = to_number(text)) return *value;
  refuse_thousands_separator(text);
  throw InputError(in_quotes(text) + " is not a plain number");
}

double parse_share(std::string_view text) {
  return text.ends_with('%') ? parse_number(trim(text.substr(0, text.size() - 1))) / 100 : parse_number(text);
}

double parse_written_number(std::string_view text) {
  static const std::regex kSpaces("[ ']|\u00a0|\u202f|\u2019");
  static const std::regex kCommasGroup(R"(-?[1-9]\d{0,2}(,\d{2,3})*,\d{3}(\.\d*)?)");
  static const std::regex kPointsGroup(R"(-?\d{1,3}((\.\d{3})+,\d*|(\.\d{3}){2,}))");
  std::string digits = std::regex_replace(std::string(text.substr(0, 100)), kSpaces, "");
  if (std::regex_match(digits, kCommasGroup)) std::erase(digits, ',');
  if (std::regex_match(digits, kPointsGroup)) std::erase(digits, '.');
  std::ranges::replace(digits, ',', '.');
  const std::optional<double> number = to_number(digits);
  if (!number || text.size() > 100) throw InputError(in_quotes(text) + " is not a number");
  return *number;
}

double parse_money(std::string_view text) {
  static const std::regex kCurrency(R"(usd|eur|gbp|chf|cad|aud|(us)?\$|€|£|¥)");
  static const std::regex kAmount(R"((\(?)(.*?) *(k|m|million|)\)?)");
  static const std::regex kAmbiguous(R"(-?[1-9]\d{0,2}\.\d{3})");
  const std::string bare(trim(std::regex_replace(lower(text.substr(0, 101)), kCurrency, "")));
  std::smatch parts;
  if (!std::regex_match(bare, parts, kAmount) || std::regex_match(bare, kAmbiguous))
    throw InputError(in_quotes(text) + " is ambiguous; write it without a separator for thousands");
  try {
    return (parts.length(1) > 0 ? -1 : 1) * parse_written_number(parts.str(2)) *
           (parts.length(3) == 0 ? 1
            : parts[3] == "k"    ? 1e3
                                 : 1e6);
  } catch (const InputError&) {
    throw InputError(in_quotes(text) + " is not an amount of money; write it as 165000, $165,000 or 165k");
  }
}

std::string readable(double value) {
  if (value < 0) return "-" + readable(-value);
  if (value < 99.95 || value >= 1e15) return fmt::format("{:.3g}", value);
  std::string digits = fmt::format("{:.0f}", value);
  for (int at = static_cast<int>(digits.size()) - 3; at > 0; at -= 3) digits.insert(at, 1, ',');
  return digits;
}

double significant(double value, int digits) {
  return to_number(fmt::format("{:.{}g}", value, digits)).value_or(value);
}

std::string counted(double count, std::string_view noun) {
  return fmt::format("{} {}{}", readable(count), noun, count == 1 ? "" : "s");
}

std::string percent(double share) {
  const double value = 100 * share;
  if (std::abs(value - std::round(value)) < 1e-9) return fmt::format("{:.0f}%", std::round(value) + 0.0);
  // What is nearly nothing, or nearly all, must not read as nothing or all.
  if (std::abs(value) < 0.001) return value > 0 ? "<0.001%" : ">-0.001%";
  if (std::abs(value) < 0.05) return fmt::format("{:.1g}%", value);
  return value >= 99.95 && value < 100 ? ">99.9%" : fmt::format("{:.1f}%", value);
}

std::string dollars(double amount) {
  if (amount < 0) return "-" + dollars(-amount);
  if (amount >= 1e6) return fmt::format("${:.{}f}M", amount / 1e6, amount < 1e7 ? 2 : 1);
  return "$" + (amount >= 0.1 && amount < 100 ? fmt::format("{:.2f}", amount) : readable(amount));
}

}  // namespace tercel
