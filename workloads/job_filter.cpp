#include "workloads/job_filter.h"

#include "base/random.h"
#include "workloads/tagging.pb.h"

namespace tercel {

JobFilter::JobFilter(const config::JobFilter& description, const FieldPath& path, const Trace& trace, uint64_t seed)
    : trace_(trace),
      seed_(seed),
      max_nodes_(description.has_max_nodes() ? description.max_nodes() : UINT32_MAX),
      share_(description.share()),
      is_by_user_(description.by_user()) {
  for (const std::string& patterns : {description.job_name(), description.user(), description.account(),
                                      description.partition(), description.qos(), description.app()})
    patterns_.emplace_back(trace.names, patterns);
  if (description.has_max_cores()) max_cores_ = description.max_cores();
  if (description.has_max_gpus()) max_gpus_ = description.max_gpus();
  if (description.has_max_time()) max_time_ = length_at(path / "max_time", description.max_time());
  if (share_ > 1) (path / "share").fail("`share` is at most 1");
}

bool JobFilter::is_small_enough(const Job& job) const {
  const Ask& ask = trace_.ask_of(job);
  const double gpus = trace_.gpus_of(ask);
  return ask.nodes <= max_nodes_ && (!max_cores_ || (ask.cores <= *max_cores_ && (ask.cores > 0 || gpus > 0))) &&
         gpus <= max_gpus_.value_or(gpus) && (job.limit != kForever ? job.limit : job.runtime) <= max_time_;
}

bool JobFilter::picks(const Job& job) {
  const Ask& ask = trace_.ask_of(job);
  const std::array names{
      trace_.real(job.name), trace_.real(job.user), trace_.real(job.account), ask.partition, ask.qos, job.app};
  for (size_t i = 0; i < names.size(); ++i) {
    if (patterns_[i].has_patterns() && !patterns_[i].matches(names.at(i))) return false;
  }
  if (!is_small_enough(job)) return false;
  has_matched_ = true;
  return share_ == 1 || stable_uniform(seed_, is_by_user_ ? trace_.owner_of(job) : trace_.id_of(job)) < share_;
}

}  // namespace tercel
