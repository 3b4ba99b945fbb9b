#include "workloads/columns.h"

#include <algorithm>

#include "base/text.h"

namespace tercel {
namespace {

struct Definition {
  std::string_view heading;
  bool is_numeric = false;
  std::string_view other_heading;
};

constexpr ByColumn<Definition> kColumns{{{
    {"job_id"},
    {"user"},
    {"account"},
    {"partition"},
    {"qos"},
    {"name"},
    {"app"},
    {"size", true},
    {"node_type"},
    {"submit", true, "submit_time"},
    {"start", true, "start_time"},
    {"end", true, "end_time"},
    {"wait", true},
    {"runtime", true},
    {"time_limit", true},
    {"nodes", true},
    {"cores", true, "cpus"},
    {"gpus", true},
    {"gres"},
    {"memory", true, "mem"},
    {"memory_per_core", true, "mem_per_cpu"},
    {"exclusive"},
    {"state"},
    {"watts_per_node", true, "avg_power_per_node"},
    {"alternative"},
    {"synthetic"},
    {"eligible", true, "eligible_time"},
    {"dependency"},
    {"array_throttle", true},
    {"features", false, "constraint"},
    {"reservation"},
    {"licences", false, "licenses"},
    {"node_list"},
}}};

}  // namespace

std::string folded_heading(std::string_view heading) {
  std::string text = lower(heading);
  std::erase_if(text, [](char c) { return c == ' ' || c == '_' || c == '-' || c == '\t'; });
  return text;
}

bool is_absent(std::string_view text) {
  if (text.empty()) return true;
  if (text[0] >= '0' && text[0] <= '9') return false;
  if (text[0] == '-') return text == "-" || text == "-1" || text == "-1.0";
  constexpr std::array<std::string_view, 12> kWords{"(null)", "unknown",   "none",     "null",
                                                    "nan",    "nat",       "na",       "n/a",
                                                    "#n/a",   "unlimited", "infinite", "partition_limit"};
  return std::ranges::count(kWords, lower(text)) > 0;
}

std::string_view heading_of(Column column) { return kColumns[column].heading; }

bool is_numeric(Column column) { return kColumns[column].is_numeric; }

std::optional<Column> column_headed(std::string_view heading) {
  const std::string wanted = folded_heading(heading);
  for (size_t i = 0; i < kColumnCount && !wanted.empty(); ++i) {
    const Definition& column = kColumns.values[i];
    if (wanted == folded_heading(column.heading) || wanted == folded_heading(column.other_heading))
      return static_cast<Column>(i);
  }
  return std::nullopt;
}

}  // namespace tercel
