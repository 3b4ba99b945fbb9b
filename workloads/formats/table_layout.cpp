#include "workloads/formats/table_layout.h"

#include <algorithm>
#include <cctype>

#include "base/csv.h"
#include "base/text.h"

namespace tercel {
namespace {

constexpr size_t kMostColumns = 5000;
constexpr std::string_view kXdmodHeadings =
    "JobID JobIDRaw Cluster Partition QOS Account Group GID User UID Submit Eligible Start End Elapsed ExitCode State "
    "NNodes NCPUS ReqCPUS ReqMem ReqTRES AllocTRES Timelimit NodeList JobName";

/// The usual ones, whatever follows the first word, and last spaces.
std::vector<std::string> possible_delimiters(std::string_view line) {
  const auto is_in_word = [](unsigned char c) {
    return std::isalnum(c) != 0 || c >= 0x80 || c == '_' || c == ' ' || c == '"';
  };
  const auto* const begin = std::ranges::find_if_not(line, is_in_word);
  std::vector<std::string> delimiters{"|", ",", ";", "\t"};
  if (begin != line.end()) delimiters.emplace_back(begin, std::find_if(begin, line.end(), is_in_word));
  delimiters.emplace_back();
  return delimiters;
}

/// Quotes hide the delimiter.
std::vector<std::string_view> cells_of(std::string_view line, std::string_view delimiter) {
  if (delimiter.empty()) return words_of(line);
  std::vector<std::string_view> parts;
  split_into(line, delimiter, parts);
  std::vector<std::string_view> cells;
  bool is_in_quotes = false;
  for (const std::string_view part : parts) {
    if (is_in_quotes) {
      cells.back() = {cells.back().begin(), part.end()};
    } else {
      cells.push_back(part);
    }
    if (trim(cells.back()).starts_with('"') && std::ranges::count(part, '"') % 2 == 1) is_in_quotes = !is_in_quotes;
  }
  return cells;
}

TableLayout layout_with(std::string_view line, const std::string& delimiter, const Mappings& mappings) {
  TableLayout layout{.delimiter = delimiter};
  std::vector<std::string_view> cells = cells_of(line, delimiter);
  if (cells.size() > kMostColumns) return layout;
  for (; !cells.empty() && unquoted(cells.back()).empty(); cells.pop_back()) ++layout.trailing;
  layout.has_keys = layout.is_csv() && cells.size() >= 3 &&
                    std::ranges::all_of(cells, [](std::string_view cell) { return cell.find('=') != cell.npos; });
  layout.has_header = !layout.has_keys;
  for (std::string_view cell : cells) {
    cell = trim(unquoted(cell));
    layout.headings.emplace_back(layout.has_keys ? cell.substr(0, cell.find('=')) : cell);
    if (mappings.knows(layout.headings.back())) ++layout.known;
  }
  return layout;
}

}  // namespace

std::optional<TableLayout> layout_named_in(std::string_view line, const Mappings& mappings) {
  if (line.starts_with('#')) return std::nullopt;
  TableLayout best;
  for (const std::string& delimiter : possible_delimiters(line)) {
    // It is an SWF comment, unless it follows pandas's unnamed index.
    if (trim(line).starts_with(';') && delimiter != ";") continue;
    TableLayout layout = layout_with(line, delimiter, mappings);
    // `Run time (s)` is one heading, though spaces would make more of a line of them.
    if (layout.known > best.known && (!delimiter.empty() || best.known < 2)) best = std::move(layout);
  }
  return best.known >= 2 ? std::optional(best) : std::nullopt;
}

std::optional<TableLayout> layout_fitting(std::string_view line, std::span<const std::string> columns) {
  if (line.starts_with('#') || std::ranges::none_of(line, is_digit)) return std::nullopt;
  TableLayout layout{.headings = {columns.begin(), columns.end()}};
  if (columns.empty()) {
    for (const std::string_view heading : words_of(kXdmodHeadings)) layout.headings.emplace_back(heading);
    layout.delimiter = "|";
    const auto fields = split(line, '|');
    const auto is_time = [](std::string_view text) { return text.size() >= 10 && is_digit(text[0]); };
    const bool fits = fields.size() >= layout.headings.size() && is_time(fields[10]) &&
                      fields[14].find(':') != line.npos && fields[15].find(':') != line.npos && !fields[16].empty() &&
                      !is_digit(fields[16][0]);
    return fits ? std::optional(layout) : std::nullopt;
  }
  // A row may have more fields than columns, where its text holds the delimiter.
  for (const bool is_exact : {true, false}) {
    for (const std::string& delimiter : possible_delimiters(line)) {
      const size_t count = cells_of(line, delimiter).size();
      if (is_exact ? count != columns.size() : count < columns.size() || delimiter.empty()) continue;
      layout.delimiter = delimiter;
      if (count > columns.size() && line.ends_with(delimiter)) layout.trailing = 1;
      return layout;
    }
  }
  return std::nullopt;
}

size_t most_fields_in(std::string_view line) {
  size_t most = 1;
  for (const char* const delimiter : {"|", ",", ";", "\t"}) most = std::max(most, cells_of(line, delimiter).size());
  return most;
}

}  // namespace tercel
