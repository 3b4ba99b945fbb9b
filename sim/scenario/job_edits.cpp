#include "sim/scenario/job_edits.h"

#include <fmt/format.h>

#include "base/text.h"

namespace tercel {

void scale_accelerators(Trace& trace, Ask& ask, double factor) {
  if (ask.accelerators == 0 || factor == 1) return;
  const auto scaled = [&](double count) { return std::ceil(count * factor - 1e-9); };
  std::vector<AcceleratorAsk> accelerators = trace.accelerator_lists[ask.accelerators];
  for (AcceleratorAsk& some : accelerators) some.count = std::min(some.count, scaled(some.count));
  ask.accelerators = static_cast<uint32_t>(trace.accelerator_lists.size());
  trace.accelerator_lists.push_back(std::move(accelerators));
  if (ask.counted == kNoName) return;
  std::vector<std::string> items;
  for (const std::string_view item : split(trace.names[ask.counted], ',')) {
    const size_t equals = item.find('=');
    const auto count = item.starts_with("gres/") ? to_number(item.substr(equals + 1)) : std::nullopt;
    items.push_back(count ? fmt::format("{}={}", item.substr(0, equals), scaled(*count)) : std::string(item));
  }
  ask.counted = trace.names.intern(fmt::format("{}", fmt::join(items, ",")));
}

void keep_recorded_work(Trace& trace, Job& job, const Platform& recorded_on, const Shape& shape) {
  if (trace.details_of(job).recorded_work.node_hours >= 0) return;
  const NodeType& type = recorded_on.type_of(shape.eligible.first());
  const Totals held = shape.total_on(type.capacity);
  const double hours = in_hours(job.runtime);
  trace.own_details(job).recorded_work = {static_cast<float>(largest_share(held, type.capacity) * hours),
                                          static_cast<float>(held[kCores] * hours)};
}

}  // namespace tercel
