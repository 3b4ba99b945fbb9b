#pragma once

#include <string>
#include <vector>

#include "sim/engine/gate.h"
#include "sim/engine/scheduler.h"
#include "sim/scheduling/gates/tallies.h"

namespace tercel {

/// Which of a platform's limits count a job, and by how much.
class Limits {
 public:
  /// Shapes and associations may be added to `requests` later.
  Limits(const Platform& platform, const Requests& requests)
      : platform_(platform), requests_(requests), tallies_(platform.limits, requests.associations) {}

  /// A limit that a job of this shape and time limit would exceed even alone, if it is submitted then; null if there is
  /// none.
  const Limit* passed_alone(ShapeId shape, AssociationId association, Duration length, Time submit);
  /// The limit that allows such a job the shortest time; null if there is none.
  const Limit* on_time(ShapeId shape, AssociationId association, Time submit);

 protected:
  [[nodiscard]] bool applies(const Limit& limit, Time time) const {
    return !limit.dates.are_given() || requests_.span_of(limit.dates).contains(time);
  }
  /// The first time after `now` at which a limit begins or ceases to apply.
  [[nodiscard]] Time next_date(Time now) const;
  /// Amounts are in integer shares, so adding and removing jobs leaves no rounding behind.
  /// By measure: the least that the shape comes to, on any nodes that it could get.
  const std::vector<int64_t>& shares_of(ShapeId shape);

  const Platform& platform_;
  const Requests& requests_;
  Tallies tallies_;
  std::vector<std::vector<int64_t>> shares_by_shape_;
};

/// Holds a job that would take its user, account or QOS past one of the platform's limits on what runs at once.
class LimitGate : public Gate, Limits {
 public:
  LimitGate(const Platform& platform, const Requests& requests);

  [[nodiscard]] std::optional<std::string_view> objection(OptionId option) const override;
  [[nodiscard]] uint64_t group_of(OptionId option) const override { return kinds_[option]; }
  [[nodiscard]] bool goes_by_shape(OptionId /*option*/) const override { return false; }
  [[nodiscard]] bool may_close(OptionId option) const override;
  /// A latch is a tally.
  [[nodiscard]] uint32_t latch_on(OptionId option) const final;
  void list_latches(OptionId ended, std::vector<uint32_t>& latches) const override;
  void on_open(const Cluster& cluster) override { cluster_ = &cluster; }
  Time next_opening() override { return has_dates_ ? next_date(cluster_->now) : kNever; }
  void on_start(const Attempt& attempt) override { count(attempt.option, 1); }
  void on_end(const Attempt& attempt, Time /*now*/, Ending /*ending*/) override { count(attempt.option, -1); }

 private:
  /// What an option adds to a tally, and the most that the tally may be for it to start.
  struct Claim {
    uint32_t tally;
    int64_t shares;
    int64_t room;

    bool operator==(const Claim&) const = default;
    friend size_t hash_value(const Claim& claim) { return hash_of_fields(claim.tally, claim.shares, claim.room); }
  };
  using Claims = std::vector<Claim>;
  Claims claims_of(ShapeId shape, uint32_t group);
  void count(OptionId option, int sign);

  const Cluster* cluster_ = nullptr;
  bool has_dates_ = next_date(Time::min()) != kNever;
  /// By option, an index into `claims_`. Options with the same claims share one.
  std::vector<uint32_t> kinds_;
  std::vector<Claims> claims_;
  /// By tally, with the least room of any claim on it.
  std::vector<int64_t> running_;
  std::vector<int64_t> least_room_;
  /// How many tallies are past their least room. While none is, no job is held.
  int tight_ = 0;
  /// By limit.
  std::vector<std::string> reasons_;
};

}  // namespace tercel
