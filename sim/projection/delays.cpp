#include "sim/projection/delays.h"

#include "base/random.h"
#include "base/text.h"
#include "workloads/resampling.h"

namespace tercel {
namespace {

struct Habits {
  bool is_known = false;
  std::span<const Friction::Hold> holds;
  double chain_share = 0;
  std::optional<JobId> last;
};

Habits habits_of(const Friction& friction, const std::string& name) {
  std::string user = lower(name);
  if (!friction.holds.contains(user) && !friction.chains.contains(user)) user = original_user(user);
  Habits habits{true};
  if (!friction.holds.empty()) habits.holds = friction.holds.at(friction.holds.contains(user) ? user : "");
  if (friction.chains.contains(user)) habits.chain_share = friction.chains.at(user);
  return habits;
}

}  // namespace

void draw_delays(const Trace& trace, const Friction& friction, uint64_t seed, Projected& projected) {
  if (!friction.delays_jobs()) return;
  const uint64_t for_holds = stable_hash(seed, "holds");
  const uint64_t for_lengths = stable_hash(seed, "lengths of holds");
  const uint64_t for_chains = stable_hash(seed, "chains");
  std::vector<Habits> by_user(trace.names.size());
  projected.jobs.delays.reserve(trace.jobs.size());
  for (JobId id = 0; id < trace.jobs.size(); ++id) {
    const Job& job = trace.jobs[id];
    Delay& delay = projected.jobs.delays.emplace_back(Delay{.after = id});
    if (trace.details_of(job).withdrawn_after) continue;
    Habits& habits = by_user[job.user];
    if (!habits.is_known) habits = habits_of(friction, trace.names[job.user]);
    const std::string_view key = trace.id_of(job);
    const auto hold = std::ranges::find_if(habits.holds, [&](const Friction::Hold& one) {
      return one.covers(projected.as_recorded[id].cores, job.limit);
    });
    if (hold != habits.holds.end() && stable_uniform(for_holds, key) < hold->share)
      delay.hold = hold->lengths[static_cast<size_t>(stable_uniform(for_lengths, key) * std::ssize(hold->lengths))];
    const std::optional<JobId> last = std::exchange(habits.last, id);
    if (last && habits.chain_share > 0 && job.submit - trace.jobs[*last].submit <= Friction::kChainGap &&
        stable_uniform(for_chains, key) < habits.chain_share)
      delay.after = *last;
  }
}

}  // namespace tercel
