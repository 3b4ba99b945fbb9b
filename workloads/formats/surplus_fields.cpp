#include "workloads/formats/surplus_fields.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/text.h"

namespace tercel {

namespace {

unsigned shape_of(std::string_view text) {
  if (text.empty()) return 1;
  if (!is_digit(text[0])) return 2;
  return 4U << std::min<std::ptrdiff_t>(std::ranges::count(text, ':'), 2) << (text.size() >= 19 ? 3 : 0);
}

}  // namespace

SurplusFields::SurplusFields(const ColumnMap& map, std::string delimiter, bool is_csv)
    : shapes_(map.headings.size()),
      delimiter_(std::move(delimiter)),
      forms_(map.headings.size()),
      matters_(map.headings.size()) {
  // Such as sacct's Flags.
  if (map.is_slurm) std::ranges::fill(forms_, Form::kWords);
  for (const ColumnMap::Link& link : map.links) {
    const Column column = link.column;
    Form& form = forms_[link.field] = Form::kAny;
    if (quantity_of(column) != Quantity::kText)
      form = quantity_of(column) == Quantity::kTime ? Form::kTime : Form::kNumber;
    if (link.scale != 1) form = Form::kPlainNumber;
    if (column == Column::kName && !is_csv) form = Form::kFreeText;
    matters_[link.field] = column != Column::kName && column != Column::kNodeList && column != Column::kFeatures;
    if (!map.is_slurm) continue;
    if (column == Column::kJobId) form = Form::kNumber;
    if (column == Column::kState) form = Form::kState;
    if (column == Column::kRequestedTres || column == Column::kAllocatedTres) form = Form::kTres;
    if (column == Column::kNodeList) form = Form::kHosts;
    if (column == Column::kPartition || column == Column::kGres || column == Column::kAllocatedGres) form = Form::kList;
  }
  for (size_t i = 0; i < forms_.size(); ++i) {
    if (map.is_free_text[i]) forms_[i] = Form::kFreeText;
  }
}

void SurplusFields::learn(std::span<const std::string_view> fields) {
  if (++rows_seen_ > 1000) return;
  for (size_t column = 0; column < fields.size(); ++column) shapes_[column] |= shape_of(fields[column]);
}

bool SurplusFields::fits(size_t column, std::string_view text) const {
  text = trim(text);
  if (is_absent(text)) return true;
  switch (forms_[column]) {
    case Form::kNumber:
      return is_digit(text[0]);
    case Form::kPlainNumber:
      return values_ == Values::kPossible || to_number(text);
    case Form::kTime:
      return (is_digit(text[0]) && (values_ == Values::kPossible || text.size() >= 9)) ||
             (text.size() >= 12 && text.find(':') != std::string_view::npos);
    case Form::kState:
      return text[0] >= 'A' && text[0] <= 'Z';
    case Form::kHosts:
      return text.find('=') == std::string_view::npos;
    case Form::kTres:
      return text.find('=') != std::string_view::npos;
    default:
      return true;
  }
}

size_t SurplusFields::most_for(size_t column, size_t begin) const {
  const size_t room = fields_.size() - begin - (forms_.size() - column - 1);
  const Form form = forms_[column];
  if (form == Form::kFreeText) return values_ != Values::kPossible && fields_[begin].empty() ? 1 : room;
  if (!fits(column, fields_[begin]) ||
      (values_ == Values::kAsSeen && (shapes_[column] & shape_of(fields_[begin])) == 0))
    return 0;
  if (delimiter_ != "," || form < Form::kTres) return 1;
  std::set<std::string_view> keys;
  size_t count = 0;
  for (; count < room; ++count) {
    const std::string_view item = fields_[begin + count];
    const size_t equals = item.find('=');
    const bool belongs = form == Form::kTres ? equals != item.npos && keys.insert(item.substr(0, equals)).second
                         : form == Form::kHosts
                             ? std::ranges::any_of(item, is_digit) && equals == item.npos
                             : !item.empty() && (form == Form::kList || std::ranges::none_of(item, is_digit));
    if (!belongs) break;
  }
  return std::max<size_t>(count, 1);
}

bool SurplusFields::assign_fields(size_t column, size_t begin, bool is_greedy, Ends& ends) {
  if (column == forms_.size()) return begin == fields_.size();
  const size_t state = column * (fields_.size() - forms_.size() + 1) + begin - column;
  if (dead_ends_[state]) return false;
  const size_t most = most_for(column, begin);
  for (size_t i = 0; i < most; ++i) {
    ends[column] = begin + (is_greedy ? most - i : i + 1);
    if (assign_fields(column + 1, ends[column], is_greedy, ends)) return true;
  }
  dead_ends_[state] = true;
  return false;
}

bool SurplusFields::absorb(std::vector<std::string_view>& fields) {
  constexpr size_t kLargestSurplus = 2000;
  if (fields.size() - forms_.size() > kLargestSurplus || delimiter_.empty()) return false;
  fields_ = fields;
  Ends late(forms_.size());
  Ends early(forms_.size());
  const auto can_assign = [&](Values values) {
    values_ = values;
    dead_ends_.assign(forms_.size() * (fields.size() - forms_.size() + 1), false);
    const bool found = assign_fields(0, 0, false, early) && assign_fields(0, 0, true, late);
    values_ = Values::kPossible;
    return found;
  };
  if (!can_assign(Values::kAsSeen) && !can_assign(Values::kLikely) && !can_assign(Values::kPossible)) return false;
  const auto text_of = [&](const Ends& ends, size_t column) {
    return fmt::to_string(
        fmt::join(fields.data() + (column == 0 ? 0 : ends[column - 1]), fields.data() + ends[column], delimiter_));
  };
  std::vector<std::string> joined;
  for (size_t column = 0; column < forms_.size(); ++column) {
    const std::string& text = joined.emplace_back(text_of(late, column));
    if (!matters_[column] || text == text_of(early, column)) continue;
    throw InputError(
        fmt::format("a value holds the delimiter, so one column may be {} or {}; write the table with another, "
                    "as by `sacct -P --delimiter='|#'`",
                    in_quotes(text), in_quotes(text_of(early, column))));
  }
  joined_ = std::move(joined);
  fields.assign(joined_.begin(), joined_.end());
  return true;
}

}  // namespace tercel
