#include "sim/scheduling/limit_gate.h"

#include "base/text.h"

namespace tercel {
namespace {

NameId holder_of(const Limit& limit, const Request& job) { return limit.per_account ? job.account : job.user; }

}  // namespace

LimitGate::LimitGate(const Platform& platform, const Requests& requests)
    : requests_(requests), tallies_by_partition_(platform.partitions.size()) {
  for (const Shape& shape : requests.shapes) use_by_shape_.push_back(use_of(platform, shape));
  NameId last_holder = 0;
  for (const Request& job : requests.jobs) last_holder = std::max({last_holder, job.user, job.account});
  for (const Limit& limit : platform.limits) {
    for (size_t partition = 0; partition < limit.partitions.size(); ++partition) {
      if (limit.partitions[partition]) tallies_by_partition_[partition].push_back(tallies_.size());
    }
    tallies_.push_back({&limit, "the limit " + in_quotes(limit.name), std::vector<Use>(last_holder + 1)});
  }
}

LimitGate::Use LimitGate::use_of(const Platform& platform, const Shape& shape) {
  const Resources& capacity = platform.type_of(shape.eligible.first()).capacity;
  const Resources& held = shape.held_on(capacity);
  return {static_cast<int64_t>(largest_share(totals_of(held, shape.nodes), capacity) * kSharesPerDevice),
          int64_t{held[kGpus]} * shape.nodes, 1};
}

bool LimitGate::allows(const Limit& limit, const Use& running, const Use& added) {
  return static_cast<double>(running.nodes + added.nodes) <= limit.nodes * kSharesPerDevice &&
         static_cast<double>(running.gpus + added.gpus) <= limit.gpus * kSharesPerDevice &&
         static_cast<double>(running.jobs + added.jobs) <= limit.jobs;
}

const Limit* LimitGate::limit_passed_alone(const Platform& platform, const Shape& shape, NameId user, NameId account) {
  for (const Limit& limit : platform.limits) {
    if (!limit.partitions[shape.partition] || (limit.per_account ? account : user) == kNoName) continue;
    if (!allows(limit, {}, use_of(platform, shape))) return &limit;
  }
  return nullptr;
}

std::optional<std::string_view> LimitGate::objection(OptionId option) const {
  const Use& use = use_by_shape_[requests_.options[option].shape];
  for (const size_t index : tallies_by_partition_[requests_.shape_of(option).partition]) {
    const Tally& tally = tallies_[index];
    const NameId holder = holder_of(*tally.limit, requests_.request_of(option));
    if (holder != kNoName && !allows(*tally.limit, tally.by_holder[holder], use)) return tally.reason;
  }
  return std::nullopt;
}

uint64_t LimitGate::group_of(OptionId option) const {
  uint64_t group = 0;
  for (const size_t index : tallies_by_partition_[requests_.shape_of(option).partition]) {
    const Limit& limit = *tallies_[index].limit;
    group |= uint64_t{holder_of(limit, requests_.request_of(option))} << (limit.per_account ? 32 : 0);
  }
  return group;
}

void LimitGate::count(OptionId option, int sign) {
  const Use& use = use_by_shape_[requests_.options[option].shape];
  for (const size_t index : tallies_by_partition_[requests_.shape_of(option).partition]) {
    Tally& tally = tallies_[index];
    Use& total = tally.by_holder[holder_of(*tally.limit, requests_.request_of(option))];
    total = {total.nodes + sign * use.nodes, total.gpus + sign * use.gpus, total.jobs + sign * use.jobs};
  }
}

}  // namespace tercel
