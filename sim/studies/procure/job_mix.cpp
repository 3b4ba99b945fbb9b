#include "sim/studies/procure/job_mix.h"

#include "base/text.h"

namespace tercel {
namespace {

/// By node type and speed-up: the nodes that work of that speed-up would keep busy there.
using BusyNodes = std::map<std::pair<int, const Speedup*>, double>;

void add_errors(const BusyNodes& busy_nodes, const Projected& projected, std::span<const Bid::Nodes> nodes,
                JobMix& mix) {
  for (int index = 0; index < std::ssize(nodes); ++index) {
    Uncertain sum;
    double all = 0;
    // In this order, which no address decides.
    for (const auto& [key, speedup] : projected.speedups) {
      const auto busy = busy_nodes.find({index, &speedup});
      if (busy == busy_nodes.end()) continue;
      all += busy->second;
      if (speedup.error) sum.add(*speedup.error, busy->second);
    }
    if (all > 0) mix.errors[nodes[index].item].add(sum, 1 / all);
  }
}

/// Where one job can run. `nodes` is in the order of the platform's types.
std::vector<JobMix::Choice> choices_of(const Prepared& prepared, JobId id, std::span<const Bid::Nodes> nodes,
                                       BusyNodes& busy_nodes) {
  const Projected& projected = prepared.projected;
  const Request& request = projected.jobs.requests.jobs[id];
  std::vector<JobMix::Choice> choices;
  for (int index = 0; index < std::ssize(nodes); ++index) {
    const NodeType& type = prepared.platform.node_types[index];
    for (OptionId option = request.first_option; option < request.end_option; ++option) {
      const Shape& shape = projected.jobs.requests.shape_of(option);
      if (!type.has_node_in(shape.eligible)) continue;
      const Record& record = projected.jobs.records[option];
      const double busy = largest_share(totals_of(shape.held_on(type.capacity), shape.nodes), type.capacity) *
                          in_hours(record.runtime) / in_hours(prepared.window->length());
      const Item* item = nodes[index].item;
      if (record.is_projected && item->offer != nullptr) {
        choices.push_back({item, 0, busy});
        busy_nodes[{index, prepared.speedup_of(option)}] += busy;
      } else {
        choices.push_back({item, busy});
      }
      break;
    }
  }
  return choices;
}

void add_to(JobMix::Class& sum, const JobMix::Class& one) {
  sum.work += one.work;
  for (size_t i = 0; i < one.choices.size(); ++i) {
    for (const auto part : {&JobMix::Choice::as_recorded, &JobMix::Choice::projected})
      sum.choices[i].*part += one.choices[i].*part;
  }
}

}  // namespace

double JobMix::spread_on(const Item& item) const {
  const auto error = errors.find(&item);
  return error != errors.end() ? error->second.spread() : 0;
}

JobMix job_mix_of(const Market& market, const Bid& bid, const Prepared& prepared) {
  // A share that is smaller is not worth replaying both ways.
  constexpr double kLeastShare = 0.01;
  if (prepared.window.value().length() == Duration())
    throw InputError("the jobs are all submitted at once, so they tell no yearly demand");
  const std::vector<Bid::Nodes> nodes = bid.all();
  const Jobs& jobs = prepared.projected.jobs;
  JobMix mix;
  BusyNodes busy_nodes;
  std::map<std::pair<int, std::vector<size_t>>, JobMix::Class> classes;
  double all = 0;
  double projected_timeouts = 0;
  for (JobId id = 0; id < jobs.requests.jobs.size(); ++id) {
    const Request& request = jobs.requests.jobs[id];
    if (!request.has_options() || !prepared.window->contains(request.submit) ||
        jobs.records[request.first_option].never_starts)
      continue;
    const Job& job = prepared.trace.jobs[id];
    const Projected::AsRecorded& recorded = prepared.projected.as_recorded[id];
    const JobMix::Class one{recorded.node_type, prepared.work_of(id) / in_hours(prepared.window->length()),
                            choices_of(prepared, id, nodes, busy_nodes)};
    std::vector<size_t> items;
    for (const JobMix::Choice& choice : one.choices) items.push_back(choice.item->index);
    if (const auto [found, is_new] = classes.try_emplace({one.recorded_type, items}, one); !is_new)
      add_to(found->second, one);
    mix.applications.insert(prepared.trace.names[job.app]);

    const double worth = one.work * market.weights()[one.recorded_type].second;
    all += worth;
    if (jobs.records[request.first_option].keeps_length) mix.fixed_share += worth;
    if (!items.empty() && items.back() >= market.owned().size()) mix.reach += worth;
    if (lower(prepared.trace.names[job.state]) != "timeout") continue;
    mix.timed_out_share += worth;
    bool is_projected = false;
    for (OptionId option = request.first_option; option < request.end_option; ++option)
      is_projected = is_projected || jobs.records[option].is_projected;
    if (is_projected) projected_timeouts += worth;
  }
  for (const auto share : {&JobMix::fixed_share, &JobMix::timed_out_share, &JobMix::reach}) mix.*share /= all;
  mix.projects_timeouts = projected_timeouts > kLeastShare * all;
  add_errors(busy_nodes, prepared.projected, nodes, mix);
  mix.projects_unknown_work = std::ranges::any_of(prepared.projected.speedups, [](const auto& one) {
    return (one.first.app == kNoName || one.first.is_leaning) && one.second.spread > 0;
  });
  for (auto& [key, one] : classes) mix.classes.push_back(std::move(one));
  return mix;
}

}  // namespace tercel
