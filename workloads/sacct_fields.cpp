#include "workloads/sacct_fields.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <map>

#include "base/error.h"
#include "base/text.h"
#include "workloads/columns.h"

namespace tercel::sacct {

Splitter::Column Splitter::column_headed(std::string_view heading) {
  using enum Form;
  static const std::map<std::string, Column> kColumns{
      {"jobid", {kJobId, kNumberOrAbsent}},
      {"jobidraw", {kJobIdRaw, kNumberOrAbsent}},
      {"jobname", {kJobName, kFreeText}},
      {"user", {kUser}},
      {"account", {kAccount}},
      {"partition", {kPartition}},
      {"qos", {kQos}},
      {"cluster", {kCluster}},
      {"submit", {kSubmit, kNumberOrAbsent}},
      {"eligible", {kEligible, kNumberOrAbsent}},
      {"start", {kStart, kNumberOrAbsent}},
      {"end", {kEnd, kNumberOrAbsent}},
      {"elapsed", {kElapsed, kNumberOrAbsent}},
      {"elapsedraw", {kElapsedRaw, kNumberOrAbsent}},
      {"timelimit", {kTimeLimit, kNumberOrAbsent}},
      {"timelimitraw", {kTimeLimitRaw, kNumberOrAbsent}},
      {"nnodes", {kNodes, kNumberOrAbsent}},
      {"allocnodes", {kNodes, kNumberOrAbsent}},
      {"ncpus", {kCpus, kNumberOrAbsent}},
      {"alloccpus", {kCpus, kNumberOrAbsent}},
      {"reqnodes", {kRequestedNodes, kNumberOrAbsent}},
      {"reqcpus", {kRequestedCpus, kNumberOrAbsent}},
      {"reqmem", {kRequestedMemory, kNumberOrAbsent}},
      {"reqtres", {kRequestedTres, kTres}},
      {"alloctres", {kAllocatedTres, kTres}},
      {"reqgres", {kRequestedGres}},
      {"allocgres", {kAllocatedGres}},
      {"state", {kState, kWord}},
      {"nodelist", {kNodeList}},
      {"constraints", {kConstraints, kFreeText}},
      {"reservation", {kReservation}},
      {"exitcode", {std::nullopt, kNumberOrAbsent}},
      {"cputime", {std::nullopt, kNumberOrAbsent}},
      {"submitline", {std::nullopt, kFreeText}},
      {"comment", {std::nullopt, kFreeText}},
      {"admincomment", {std::nullopt, kFreeText}},
      {"systemcomment", {std::nullopt, kFreeText}},
      {"extra", {std::nullopt, kFreeText}},
      {"workdir", {std::nullopt, kFreeText}},
  };
  const auto found = kColumns.find(folded_heading(heading));
  return found == kColumns.end() ? Column() : found->second;
}

Splitter::Splitter(std::string_view header) {
  for (const std::string_view heading : tercel::split(header, '|')) columns_.push_back(column_headed(heading));
}

bool Splitter::has(Field field) const { return std::ranges::count(columns_, field, &Column::field) > 0; }

size_t Splitter::known_fields() const {
  return columns_.size() - std::ranges::count(columns_, std::optional<Field>(), &Column::field);
}

bool Splitter::is_of_form(std::string_view text, Form form) {
  if (is_absent(text)) return true;
  const auto first = static_cast<unsigned char>(text[0]);
  return form == Form::kNumberOrAbsent ? std::isdigit(first) != 0
         : form == Form::kTres         ? text.find('=') != std::string_view::npos
                                       : form != Form::kWord || std::isupper(first) != 0;
}

bool Splitter::place(size_t column, size_t absorbed, Record& record) {
  const size_t extra = fields_.size() - columns_.size();
  if (column == columns_.size()) return absorbed == extra;
  if (dead_ends_[column * (extra + 1) + absorbed]) return false;
  const auto [field, form] = columns_[column];
  for (size_t total = absorbed; total <= (form == Form::kFreeText ? extra : absorbed); ++total) {
    const std::string_view text = trim({fields_[column + absorbed].begin(), fields_[column + total].end()});
    if (!is_of_form(text, form) || !place(column + 1, total, record)) continue;
    if (field) record[*field] = text;
    return true;
  }
  dead_ends_[column * (extra + 1) + absorbed] = true;
  return false;
}

Record Splitter::split(std::string_view line) {
  constexpr size_t kMostExtraFields = 1000;
  fields_ = tercel::split(line, '|');
  Record record;
  if (fields_.size() == columns_.size()) {
    for (size_t i = 0; i < columns_.size(); ++i) {
      if (const auto field = columns_[i].field) record[*field] = trim(fields_[i]);
    }
    return record;
  }
  if (fields_.size() > columns_.size() && fields_.size() <= kMostExtraFields) {
    dead_ends_.assign(columns_.size() * (fields_.size() - columns_.size() + 1), false);
    if (place(0, 0, record)) return record;
  }
  throw InputError(fmt::format("{}, where the header has {}", counted(static_cast<double>(fields_.size()), "field"),
                               columns_.size()));
}

}  // namespace tercel::sacct
