#include "workloads/formats/table_reader.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/csv.h"
#include "base/text.h"
#include "workloads/formats/surplus_fields.h"

namespace tercel {
namespace {

using Fields = std::vector<std::string_view>;

bool is_blank(std::string_view field) { return trim(field).empty(); }
bool is_rule(std::string_view line) {
  return line.starts_with("--") && line.find_first_not_of("- ") == std::string_view::npos;
}

/// Whether two neighbours may be the halves of `1,234`.
bool has_group_of_thousands(const Fields& fields) {
  const auto are_halves = [](std::string_view head, std::string_view tail) {
    return head.size() <= 3 && to_digits(head) > 0 && std::min(tail.find_first_not_of("0123456789"), tail.size()) == 3;
  };
  return std::ranges::adjacent_find(fields, are_halves) != fields.end();
}

/// Reads the rows under a layout, in one of three ways.
class TableReader {
 public:
  TableReader(InputFile& file, const TableLayout& layout, ColumnMap map, const Mappings& mappings, JobBuilder& builder)
      : file_(file),
        layout_(layout),
        mappings_(mappings),
        builder_(builder),
        map_(with_decimal_mark(std::move(map))),
        surplus_(map_, layout.delimiter, layout.is_csv()),
        csv_(file, layout.is_csv() ? layout.delimiter[0] : ',') {
    RowSource source{.name = file.name(),
                     .is_slurm = map_.is_slurm,
                     .may_have_steps = true,
                     .has_attempts = map_.is_slurm,
                     .has = map_.columns()};
    if (map_.is_slurm) source.zero = Duration::zero();
    for (const ColumnMap::Link& link : map_.links) source.headings[link.column] = map_.headings[link.field];
    if (layout.has_keys) {
      source.has.values.fill(true);
      source.has[Column::kAllocatedTres] = map_.columns()[Column::kAllocatedTres];
    }
    builder.begin(source);
    const std::string links = map_.name == "sacct" ? "" : map_.description();
    builder.describe(
        fmt::format("{}{}{}{}", map_.name.empty() ? "table" : map_.name,
                    layout.has_header || layout.has_keys ? "" : " without a header", links.empty() ? "" : ": ", links),
        map_.name == "sacct" ? std::vector<std::string>() : map_.unused);
  }

  void read_delimited(std::optional<std::string_view> line) {
    for (; line; line = file_.next_line()) {
      line_number_ = file_.line_number();
      split_line(*line);
      if (file_.line_number() > line_number_) {
        drop_rows_inside();
        // Reading on has voided the line.
        line = fields_[0];
      }
      if (std::ranges::all_of(fields_, is_blank)) continue;
      const bool is_regular = fields_.size() == width() + layout_.trailing;
      if ((fields_.size() != width() && !mend(*line)) || repeats_header()) continue;
      if (is_regular) surplus_.learn(fields_);
      if (map_.is_slurm && !layout_.is_csv() && !file_.has_line_ending())
        repairs_.emplace_back("it has no line ending, so its last value may be cut short");
      add(map_);
    }
  }

  /// sacct's default: values padded to the dashes of `rule`, and cut with a `+` where they are longer.
  void read_fixed_width(const std::string& rule) {
    const Fields spans = words_of(rule);
    if (spans.size() != width()) throw InputError(file_.where(), "the dashes do not match the header's columns");
    fields_.resize(width());
    while (const auto line = file_.next_line()) {
      if (is_blank(*line) || is_rule(*line)) continue;
      line_number_ = file_.line_number();
      for (size_t i = 0; i < width(); ++i) {
        const std::string_view rest = line->substr(std::min<size_t>(spans[i].data() - rule.data(), line->size()));
        if (rest.size() > spans[i].size() && rest[spans[i].size()] != ' ')
          throw InputError(file_.where(), "its values do not line up with the dashes under the header");
        fields_[i] = rest.substr(0, spans[i].size());
      }
      if (repeats_header()) continue;
      for (const ColumnMap::Link& link : map_.links) mend_cut_value(link, spans[link.field].size());
      add(map_);
    }
  }

  void read_keyed(std::optional<std::string_view> line) {
    constexpr size_t kMostRemembered = 1000;
    std::map<std::vector<std::string>, ColumnMap> maps;
    for (; line; line = file_.next_line()) {
      line_number_ = file_.line_number();
      split_line(*line);
      std::erase_if(fields_, is_blank);
      if (fields_.empty()) continue;
      std::vector<std::string> keys;
      for (std::string_view& field : fields_) {
        const size_t equals = field.find('=');
        if (equals == std::string_view::npos) throw InputError(file_.where(), in_quotes(field) + " is not KEY=VALUE");
        keys.emplace_back(trim(field.substr(0, equals)));
        field.remove_prefix(equals + 1);
      }
      if (maps.size() == kMostRemembered) maps.clear();
      if (!maps.contains(keys)) maps.emplace(keys, map_of(keys));
      row_ = {};
      add(maps.at(keys));
    }
  }

 private:
  [[nodiscard]] size_t width() const { return layout_.headings.size(); }
  [[nodiscard]] std::string where() const { return fmt::format("{}:{}", file_.name(), line_number_); }

  [[nodiscard]] ColumnMap map_of(const std::vector<std::string>& headings) const {
    return with_decimal_mark(at_place([&] { return file_.where(); }, [&] { return mappings_.map(headings); }));
  }

  [[nodiscard]] ColumnMap with_decimal_mark(ColumnMap map) const {
    map.has_decimal_commas = layout_.delimiter == ";";
    return map;
  }

  void split_line(std::string_view line) {
    if (layout_.is_csv()) {
      csv_.split(line, fields_);
    } else if (layout_.delimiter.empty()) {
      fields_ = words_of(line);
    } else {
      split_into(line, layout_.delimiter, fields_);
    }
  }

  void drop_rows_inside() {
    for (size_t row = 1, rows = rows_inside(fields_, layout_.delimiter[0]); row <= rows; ++row)
      builder_.drop("it is inside a quoted value of an earlier row, which may have a stray quotation mark",
                    line_number_ + row);
  }

  /// Dumps that were joined do.
  [[nodiscard]] bool repeats_header() const {
    return std::ranges::equal(fields_, layout_.headings,
                              [](auto field, const auto& heading) { return unquoted(field) == heading; });
  }

  /// Gives the row one field for each column. False if the line is no row.
  bool mend(std::string_view line) {
    const size_t count = fields_.size();
    if (count < width()) {
      if (line.starts_with('#')) return false;
      if (has_rows_ && surplus_.is_free_text(width() - 1) && (count == 1 || !surplus_.fits(0, fields_[0])) &&
          !to_number(line)) {
        builder_.pass_over("the rest of the text that ends the row before it", line_number_);
        return false;
      }
      if (!layout_.is_csv()) join_lines(line);
    }
    for (size_t i = 0; i < layout_.trailing && fields_.size() > width() && is_blank(fields_.back()); ++i)
      fields_.pop_back();
    if (fields_.size() == width()) return true;
    if (fields_.size() > width()) {
      if (at_place([&] { return where(); }, [&] { return surplus_.absorb(fields_); })) return true;
      const bool is_padded = std::all_of(fields_.begin() + std::ssize(layout_.headings), fields_.end(), is_blank);
      if (is_padded) fields_.resize(width());
      if (is_padded) return true;
    }
    const bool may_be_grouped = count > width() && layout_.delimiter == "," && has_group_of_thousands(fields_);
    throw InputError(where(),
                     fmt::format("{}, where {} {}{}", counted(count, "field"),
                                 layout_.has_header ? "the header has" : "the columns are", width(),
                                 may_be_grouped ? "; if a number has a thousands separator, write it without" : ""));
  }

  /// sacct does not escape a line break in a command or comment either.
  void join_lines(std::string_view first) {
    joined_ = first;
    split_line(joined_);
    for (size_t count = fields_.size(); count < width() && surplus_.is_free_text(count - 1);) {
      const auto line = file_.next_line();
      if (!line || joined_.size() > InputFile::kLongestLine) break;
      split_line(*line);
      // That is the next row, so this one was cut short.
      if (fields_.size() >= width() && surplus_.fits(0, fields_[0])) break;
      joined_.append("\n").append(*line);
      count += fields_.size() - 1;
    }
    split_line(joined_);
  }

  void mend_cut_value(const ColumnMap::Link& link, size_t room) {
    std::string_view& value = fields_[link.field];
    if (value.size() < room || !value.ends_with('+') || quantity_of(link.column) != Quantity::kText) return;
    if (link.column == Column::kJobId && value.find('.') != std::string_view::npos) return;
    if (link.column == Column::kState) return value.remove_suffix(1);
    const bool is_label = link.column == Column::kName || link.column == Column::kUser ||
                          link.column == Column::kAccount || link.column == Column::kPartition ||
                          link.column == Column::kQos || link.column == Column::kCluster;
    const bool is_tres = link.column == Column::kRequestedTres || link.column == Column::kAllocatedTres;
    if (!is_label) value = {};
    repairs_.push_back(fmt::format("its {} is cut short, {}; `sacct -P` cuts nothing", map_.headings[link.field],
                                   is_label  ? "and may be taken for another"
                                   : is_tres ? "so any GPUs are missed"
                                             : "and is not used"));
  }

  /// A spreadsheet's, which has sums under the numbers and nothing under other text.
  [[nodiscard]] bool is_total(const ColumnMap& map) const {
    const std::string_view label = unquoted(fields_[0]);
    if (label != "Total" && label != "Totals" && label != "Total:" && label != "TOTAL" && label != "Grand Total")
      return false;
    return std::ranges::all_of(map.links, [&](const ColumnMap::Link& link) {
      return link.field == 0 || quantity_of(link.column) != Quantity::kText || to_number(row_[link.column]) ||
             row_[link.column].empty();
    });
  }

  void add(ColumnMap& map) {
    at_place([&] { return where(); }, [&] { map.fill(fields_, row_); });
    if (is_total(map)) {
      builder_.pass_over("a row of totals", line_number_);
    } else {
      builder_.add(row_, line_number_, repairs_);
    }
    repairs_.clear();
    has_rows_ = true;
  }

  InputFile& file_;
  const TableLayout& layout_;
  const Mappings& mappings_;
  JobBuilder& builder_;
  ColumnMap map_;
  SurplusFields surplus_;
  CsvSplitter csv_;
  Fields fields_;
  Row row_;
  std::vector<std::string> repairs_;
  /// Of the row's first line.
  size_t line_number_ = 0;
  std::string joined_;
  bool has_rows_ = false;
};

}  // namespace

std::string what_is_lacking(const TableLayout& layout, const ColumnMap& map) {
  using enum Column;
  const ByColumn<bool> has = map.columns();
  const auto has_any = [&](std::initializer_list<Column> columns) {
    return std::ranges::any_of(columns, [&](Column column) { return has[column]; });
  };
  std::vector<std::string_view> lacks;
  if (!has[kSubmit]) lacks.emplace_back(map.is_slurm ? "no `Submit`" : "no `submit` column");
  if (!has[kRuntime] && !(has[kEnd] && has_any({kStart, kWait})))
    lacks.emplace_back(map.is_slurm ? "no `Elapsed`, nor `Start` and `End`"
                                    : "no `runtime` column (or `elapsed`), nor `start` and `end`");
  if (!has_any({kNodes, kCores, kGpus, kGres, kAllocatedNodes, kAllocatedCores, kAllocatedGpus, kAllocatedGres,
                kRequestedTres, kAllocatedTres}))
    lacks.emplace_back(map.is_slurm ? "no `ReqTRES`, `AllocTRES` or `NCPUS`" : "no `nodes`, `cores` or `gpus` column");
  if (lacks.empty() && layout.delimiter.size() == 1 && layout.delimiter.find_first_of(":-.") == 0)
    return "its delimiter is also in its times; write the table with another, as `sacct -P` does";
  if (lacks.empty()) return {};
  return fmt::format("{} {}. {}From Slurm, this gives all that is used:\n  {}",
                     layout.has_header ? "the header has" : "the columns have", fmt::join(lacks, "; "),
                     map.is_slurm ? "" : "If it has them under other names, give those with --mapping. ",
                     kSacctCommand);
}

void read_table(InputFile& file, std::string_view first, const TableLayout& layout, ColumnMap map,
                const Mappings& mappings, JobBuilder& builder) {
  TableReader reader(file, layout, std::move(map), mappings, builder);
  if (layout.has_keys) return reader.read_keyed(first);
  std::optional line = first;
  if (layout.has_header) {
    while ((line = file.next_line()) && is_blank(*line)) {
    }
  }
  if (line && layout.delimiter.empty() && is_rule(*line)) return reader.read_fixed_width(std::string(*line));
  reader.read_delimited(line);
}

}  // namespace tercel
