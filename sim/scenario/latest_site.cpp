#include "sim/scenario/latest_site.h"

#include <numeric>

#include "base/protobuf_lists.h"
#include "base/text.h"
#include "platforms/platform.pb.h"
#include "workloads/calendar.h"

namespace tercel {
namespace {

/// When its cores or its GPUs were last over a tenth from what they have become.
Time last_resized(const config::Platform& description, const Platform& platform, const Trace& trace) {
  std::map<Time, std::array<double, 2>, std::greater<>> gains;
  std::array<double, 2> latest{};
  for (const NodeType& type : platform.node_types) {
    const config::NodeType& dated = element_named(description.node_types(), type.name, "node type");
    const bool has_come = has_learned_from(dated);
    const bool has_left = has_learned_until(dated);
    for (const size_t i : {0, 1}) {
      const double amount = 1.0 * type.count * type.capacity[i == 0 ? kCores : kGpus];
      if (has_come) gains[time_in(trace, dated.from())].at(i) += amount;
      if (has_left) gains[time_in(trace, dated.until())].at(i) -= amount;
      latest.at(i) += has_left ? 0 : amount;
    }
  }
  std::array<double, 2> gained{};
  for (const auto& [time, gain] : gains) {
    for (const size_t i : {0, 1}) {
      if (std::abs(gained.at(i) += gain.at(i)) > latest.at(i) / 10) return time;
    }
  }
  return Time::min();
}

}  // namespace

void take_latest_site(const config::Platform& description, Platform& platform, Findings& findings) {
  std::vector<std::string> retired;
  for (NodeType& type : platform.node_types) {
    const config::NodeType& dated = element_named(description.node_types(), type.name, "node type");
    if (has_learned_from(dated)) type.dates.from = Dates().from;
    if (!has_learned_until(dated)) continue;
    type.dates.until = {-kForever / 2};
    retired.push_back(type.name);
  }
  for (const config::Limit& dated : description.limits()) {
    if (!has_learned_from(dated)) continue;
    for (Limit& limit : platform.limits) {
      if (limit.name == dated.name()) limit.dates.from = Dates().from;
    }
  }
  if (!retired.empty()) findings.warn(Finding::Code::kNodesRetired, {}, retired);
}

void keep_jobs_of_latest_site(const config::Platform& description, const Platform& platform, Trace& trace) {
  const Time resized = last_resized(description, platform, trace);
  const Time last = trace.jobs.back().submit;
  const auto first =
      std::ranges::lower_bound(trace.jobs, std::min(resized, last - std::chrono::days(28)), {}, &Job::submit) -
      trace.jobs.begin();
  if (first == 0 || resized > last) return;
  std::vector<uint32_t> kept(trace.jobs.size() - first);
  std::iota(kept.begin(), kept.end(), first);
  trace.keep_jobs(kept);
  trace.move_zero_to(trace.jobs.front().submit);
  trace.findings.warn(Finding::Code::kEarlierJobsLeftOut, {static_cast<double>(first)}, {date_in(trace, Time())});
}

}  // namespace tercel
