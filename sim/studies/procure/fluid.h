#pragma once

#include <set>

#include "sim/studies/procure/work_meter.h"
#include "sim/studies/procure/world.h"

namespace tercel {

/// A cheap stand-in for a replay: work flows evenly to whichever nodes can take it, until they are full. It knows
/// nothing of queues, job sizes or limits. With c classes of job and t node types, an answer is O(c t^2).
class Fluid {
 public:
  /// `prepared` is of `bid` at today's demand, with every user ported and the models' own speeds.
  Fluid(const Market& market, const Bid& bid, const Prepared& prepared);

  /// The bid may have any counts of the items that the first had. Its wait is only for comparing with another of its
  /// own.
  [[nodiscard]] Yearly yearly(const Bid& bid, const World& world, double load) const;
  /// The load past which it does little more.
  [[nodiscard]] double saturating_load(const Bid& bid, const World& world) const;
  /// The models' spread for the work that an item would run; 0 if all of it was recorded on its like.
  [[nodiscard]] double spread_of(size_t item) const;
  /// The share of the work that could run on the bid's new nodes.
  [[nodiscard]] double reach_of(const Bid& bid) const;
  /// The share of the work that a clock or a person ended, and that is therefore no shorter on faster nodes.
  [[nodiscard]] double fixed_share() const;
  [[nodiscard]] bool projects_unknown_work() const { return projects_unknown_work_; }
  [[nodiscard]] bool has_application(const std::string& name) const { return applications_.contains(name); }

 private:
  /// Nodes that a class would keep busy at today's demand, if all of it ran on one item.
  struct Place {
    size_t item = 0;
    double as_recorded = 0;
    double projected = 0;
    double spread = 0;
  };
  struct Class {
    int recorded_type = 0;
    /// Recorded hours x nodes' worth, for each hour.
    double work = 0;
    double fixed_work = 0;
    std::vector<Place> places;
  };
  struct Flow {
    /// By recorded type, and by item.
    std::vector<double> work;
    std::vector<double> busy;
    double asked = 0;
    double done = 0;
  };

  void add_job(const Prepared& prepared, JobId id, std::span<const size_t> items, Class& to) const;
  [[nodiscard]] double share_of(const std::function<double(const Class&)>& part) const;
  [[nodiscard]] Flow flow(const Bid& bid, const World& world, double load) const;

  const Market& market_;
  std::vector<Class> classes_;
  std::set<std::string> applications_;
  bool projects_unknown_work_ = false;
};

}  // namespace tercel
