#include "sim/scheduling/gates/turnstile.h"

#include "base/text.h"

namespace tercel {

const std::vector<Tallies::Entry>& Turnstile::entries_of(JobId job) {
  const Request request = requests_.jobs[job];
  const uint32_t group = tallies_.group_of(requests_.shape_of(request.first_option), request.association);
  holders_.resize(tallies_.rules().size());
  return tallies_[group];
}

bool Turnstile::enter(JobId job, Time now, bool must) {
  if (inside_.contains(job)) return true;
  const std::vector<Tallies::Entry>& entries = entries_of(job);
  for (const Tallies::Entry& entry : entries) {
    const Limit& limit = platform_.limits[entry.rule];
    // A job that no submission was allowed for was not admitted, unless it was excused.
    const double most = std::max(entry.most_of(limit.most), kind_ == Limit::Kind::kSubmitted ? 1.0 : 0.0);
    if (must || limit.kind != kind_ || holders_[entry.tally].inside + 1 <= most || !applies(limit, now)) continue;
    holders_[outside_[job] = entry.tally].outside.insert(job);
    return false;
  }
  for (const Tallies::Entry& entry : entries) ++holders_[entry.tally].inside;
  outside_.erase(job);
  inside_.insert(job);
  return true;
}

std::vector<JobId> Turnstile::leave(JobId job, Time now) {
  if (const auto waiting = outside_.extract(job)) holders_[waiting.mapped()].outside.erase(job);
  std::vector<JobId> entered;
  if (inside_.erase(job) == 0) return entered;
  const std::vector<Tallies::Entry>& entries = entries_of(job);
  for (const Tallies::Entry& entry : entries) --holders_[entry.tally].inside;
  for (const Tallies::Entry& entry : entries) {
    // One that another limit holds goes to wait for that.
    for (std::set<JobId>& line = holders_[entry.tally].outside; !line.empty();) {
      const JobId next = line.extract(line.begin()).value();
      if (enter(next, now)) entered.push_back(next);
      if (line.contains(next)) break;
    }
  }
  return entered;
}

const Limit* Turnstile::limit_on(JobId job) const {
  const auto waiting = outside_.find(job);
  return waiting == outside_.end() ? nullptr : &platform_.limits[tallies_.rules()[waiting->second]];
}

SubmissionGate::SubmissionGate(const Platform& platform, const Requests& requests)
    : platform_(platform), requests_(requests), turnstile_(platform, requests, Limit::Kind::kSubmitted) {
  for (const Limit& limit : platform.limits) reasons_.push_back("the limit " + in_quotes(limit.name));
}

void SubmissionGate::on_end(const Attempt& attempt, Time now, Ending /*ending*/) {
  if (!attempt.is_followed) turnstile_.leave(attempt.job, now);
}

void SubmissionGate::on_withdrawn(JobId job, Time now) {
  if (!turnstile_.leave(job, now).empty()) opening_ = now + Duration(1);
}

std::optional<std::string_view> SubmissionGate::objection(OptionId option) const {
  const Limit* limit = turnstile_.limit_on(requests_.options[option].job);
  return limit == nullptr ? std::nullopt : std::optional<std::string_view>(reasons_[limit - platform_.limits.data()]);
}

}  // namespace tercel
