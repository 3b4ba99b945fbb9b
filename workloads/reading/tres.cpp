#include "workloads/reading/tres.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/text.h"
#include "workloads/reading/columns.h"
#include "workloads/reading/values.h"

namespace tercel {

Tres::Tres(std::string_view list, Wording wording) {
  if (is_absent(list)) return;
  for (const std::string_view item : split(list, ',')) {
    const size_t equals = item.find('=');
    if (equals == std::string_view::npos)
      throw InputError(in_quotes(list) + " is not a list of TRES such as cpu=4,mem=8G");
    if (equals > 0 && is_digit(item[0]))
      throw InputError(in_quotes(list) +
                       " has the numbers of Slurm's database for names, and only that database says what they are; "
                       "`sacct` prints the names");
    add(item.substr(0, equals), item.substr(equals + 1), wording);
  }
}

void Tres::add(std::string_view name, std::string_view amount, Wording wording) {
  for (const auto& [known, value] :
       {std::pair("cpu", &cpus), {"mem", &memory}, {"node", &nodes}, {"billing", &billing}}) {
    if (name == known) *value = amount;
  }
  if (name.find('/') == std::string_view::npos) return;
  const size_t colon = name.find(':');
  const std::string_view family = name.substr(0, colon);
  const bool is_accelerator = family == "gres/gpu" || family == "gres/fpga";
  const bool is_typed = colon != std::string_view::npos;
  if (!is_accelerator || (is_typed && wording == Wording::kAllocation))
    counted += fmt::format("{}{}={}", counted.empty() ? "" : ",", lower(name), amount);
  if (!is_accelerator) return;
  const std::string_view kind_name = family.substr(family.find('/') + 1);
  const int index = find_named(kinds, kind_name);
  Kind& kind = index >= 0 ? kinds[index] : kinds.emplace_back(Kind{kind_name});
  (is_typed ? kind.typed : kind.total) += parse_amount(amount);
  if (is_typed) kind.models.push_back(name.substr(colon + 1));
}

bool Tres::raise_to(const Tres& given) {
  bool has_risen = !memory.empty() && !given.memory.empty() && memory != given.memory &&
                   parse_mebibytes(given.memory) > parse_mebibytes(memory);
  if (has_risen) memory = given.memory;
  for (Kind& kind : kinds) {
    const int index = find_named(given.kinds, kind.name);
    if (index < 0 || given.kinds[index].total <= std::max(kind.total, kind.typed)) continue;
    if (!kind.only_model().empty()) kind.typed = given.kinds[index].total;
    kind.total = given.kinds[index].total;
    has_risen = true;
  }
  return has_risen || (!cpus.empty() && given.kinds.size() > kinds.size());
}

std::string Tres::gres() const {
  std::string text;
  for (const Kind& kind : kinds) {
    text += fmt::format("{}{}{}{}:{}", text.empty() ? "" : ",", kind.name, kind.only_model().empty() ? "" : ":",
                        kind.only_model(), std::max(kind.total, kind.typed));
  }
  return text;
}

}  // namespace tercel
