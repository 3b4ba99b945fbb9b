#include "sim/engine/estimates.h"

namespace tercel {

using namespace std::chrono_literals;

Estimates::Estimates(const Jobs& jobs, const SchedulerSettings& settings)
    : jobs_(jobs), kind_(settings.estimate), correction_(settings.correction), requests_(jobs.requests) {
  requests_.limits.reserve(requests_.options.size());
  for (const Option& option : requests_.options) requests_.limits.push_back(option.estimate);
}

void Estimates::on_queued(JobId job) {
  // Feedback settles a job's submission only as it arrives.
  const Request& request = jobs_.requests.jobs[job];
  requests_.jobs.set(job, request);
  for (OptionId option = request.first_option; option < request.end_option; ++option) {
    Duration& estimate = requests_.options[option].estimate = requests_.limit_of(option);
    if (kind_ == SchedulerSettings::Estimate::kClairvoyant) {
      if (!jobs_.records[option].never_starts) estimate = std::max(jobs_.records[option].runtime, Duration(1));
    } else if (request.user < last_two_.size()) {
      const auto [older, newer] = last_two_[request.user];
      if (older && newer)
        estimate = std::min<Duration>(estimate, std::max(floor<std::chrono::seconds>((*older + *newer) / 2), 1s));
    }
  }
}

void Estimates::on_finished(const Attempt& attempt, Time now) {
  const NameId user = requests_.jobs[attempt.job].user;
  if (user == kNoName || jobs_.records[attempt.option].never_starts) return;
  if (user >= last_two_.size()) last_two_.resize(user + 1);
  last_two_[user] = {last_two_[user][1], now - attempt.start};
}

std::optional<Time> Estimates::corrected_end(const Attempt& attempt, int corrections) const {
  constexpr std::array<Duration, 11> kSteps{1min, 5min, 15min, 30min, 1h, 2h, 5h, 10h, 20h, 50h, 100h};
  const Time at_limit = attempt.start + requests_.limit_of(attempt.option);
  if (attempt.expected_end >= at_limit) return std::nullopt;
  if (correction_ == SchedulerSettings::Correction::kDoubling)
    return attempt.expected_end + (attempt.expected_end - attempt.start);
  if (correction_ == SchedulerSettings::Correction::kSteps && corrections < std::ssize(kSteps))
    return std::min(at_limit, attempt.start + requests_.options[attempt.option].estimate + kSteps.at(corrections));
  return at_limit;
}

}  // namespace tercel
