#include "platforms/slurm/tables.h"

#include <fmt/format.h>

#include "base/csv.h"
#include "base/input_file.h"
#include "base/text.h"

namespace tercel::slurm {
namespace {

/// Splitting drops the spaces before a field that has no quotes.
size_t indent_of(std::string_view field, size_t column, std::string_view line, char delimiter) {
  const std::vector<std::string_view> parts = split(line, delimiter);
  return (column < parts.size() && trim(parts[column]) == field ? parts[column] : field).find_first_not_of(' ');
}

/// `'name':Key=Value:...`. A colon is also part of a time, of a GRES type, and of any text in quotes.
Settings dumped_fields(std::string_view text, const std::string& where) {
  std::vector<std::string> fields;
  for (const std::string_view piece : split(text, ':')) {
    const std::string_view last = fields.empty() ? std::string_view() : fields.back();
    const bool goes_on = std::ranges::count(last, '\'') % 2 == 1 || piece.find('=') == std::string_view::npos ||
                         lower(last.substr(last.find_last_of("=,") + 1)).starts_with("gres/");
    if (goes_on && !fields.empty()) {
      fields.back().append(":").append(piece);
    } else {
      fields.emplace_back(piece);
    }
  }
  Settings row;
  for (std::string& field : fields) {
    std::erase_if(field, [](char c) { return c == '\'' || c == '"'; });
    const size_t equals = &field == fields.data() ? std::string::npos : field.find('=');
    row.set({equals == std::string::npos ? "Name" : field.substr(0, equals),
             std::string(trim(field.substr(equals + 1))), where});
  }
  return row;
}

/// The kind of a dump's line, such as `user`, and the rest of it; empty if it is no such line.
std::pair<std::string, std::string_view> dumped_line(std::string_view line) {
  const size_t dash = line.find(" - ");
  const std::string kind = dash == std::string_view::npos ? "" : lower(trim(line.substr(0, dash)));
  if (kind != "cluster" && kind != "parent" && kind != "account" && kind != "user" && kind != "qos") return {};
  return {kind, trim(line.substr(dash + 3))};
}

}  // namespace

SacctmgrTable read_table(const std::string& path, std::string_view key, std::string_view what) {
  InputFile file(path);
  auto line = file.next_line();
  // A warning or a prompt may have been saved above it.
  while (line && lower(*line).find(lower(key)) == std::string::npos) line = file.next_line();
  const char delimiter = *std::ranges::max_element(std::string_view("|\t;,"), {},
                                                   [&](char c) { return std::ranges::count(line.value_or(""), c); });
  CsvSplitter splitter(file, delimiter);
  std::vector<std::string_view> fields;
  if (line) splitter.split(*line, fields);
  SacctmgrTable table;
  for (const std::string_view field : fields) std::erase(table.headings.emplace_back(trim(field)), ' ');
  if (std::ranges::count(table.headings, lower(key), lower) == 0)
    throw InputError(
        file.name(),
        fmt::format("is not what `sacctmgr -P show {}` prints: rows under a header with `{}`, parted by |", what, key));
  const std::vector<std::string> header(fields.begin(), fields.end());
  while ((line = file.next_line())) {
    const std::string raw(*line);
    splitter.split(raw, fields);
    if (std::ranges::all_of(fields, &std::string_view::empty, trim) || std::ranges::equal(fields, header)) continue;
    if (fields.size() != header.size())
      throw InputError(file.where(),
                       fmt::format("{}, where the header has {}{}", counted(fields.size(), "field"), header.size(),
                                   delimiter == ',' ? "; a field with commas needs quotes" : ""));
    Settings& row = table.rows.emplace_back();
    for (size_t i = 0; i < fields.size(); ++i) {
      // pandas heads its index with nothing.
      if (trim(fields[i]).empty() || table.headings[i].empty()) continue;
      std::string with_point(trim(fields[i]));
      std::ranges::replace(with_point, ',', '.');
      const bool has_decimal_comma = delimiter == ';' && to_number(with_point);
      row.set({table.headings[i], has_decimal_comma ? with_point : std::string(trim(fields[i])), file.where()});
      if (lower(table.headings[i]) == lower(key))
        row.set({std::string(kIndent), std::to_string(indent_of(fields[i], i, raw, delimiter))});
    }
  }
  return table;
}

Dump read_dump(const std::string& path) {
  InputFile file(path);
  Dump dump;
  std::string cluster;
  std::string parent = "root";
  while (const auto line = file.next_line()) {
    if (trim(*line).empty() || trim(*line).starts_with('#')) continue;
    const auto [kind, rest] = dumped_line(*line);
    if (kind.empty() && dump.associations.rows.empty()) break;
    if (kind.empty())
      throw InputError(file.where(), "a line of a dump begins with Cluster, Parent, Account or User, and then ` - `");
    Settings row = dumped_fields(rest, file.where());
    if (kind == "qos") dump.qos.rows.push_back(row);
    const std::string name = row.take_text("Name");
    if (kind == "cluster") cluster = name;
    if (kind == "parent") parent = name;
    if (kind == "parent" || kind == "qos") continue;
    const auto set = [&](const char* heading, const std::string& value) { row.set({heading, value, file.where()}); };
    set("Cluster", cluster);
    set("Account", kind == "cluster" ? "root" : kind == "user" ? parent : name);
    if (kind != "cluster") set(kind == "user" ? "User" : "ParentName", kind == "user" ? name : parent);
    dump.associations.rows.push_back(std::move(row));
  }
  return dump;
}

}  // namespace tercel::slurm
