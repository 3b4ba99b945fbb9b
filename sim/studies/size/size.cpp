#include "sim/studies/size/size.h"

#include <fmt/core.h>

#include <boost/math/distributions/students_t.hpp>

#include "base/protobuf_lists.h"
#include "base/text.h"
#include "sim/studies/costs.h"
#include "sim/studies/evidence.h"
#include "sim/studies/partition_edits.h"
#include "sim/studies/size/count_search.h"
#include "sim/studies/size/missed_target.h"
#include "sim/studies/workload_defaults.h"

namespace tercel {
namespace {

/// That one more value is above zero.
double chance_of_another(const Sample& margins) {
  if (margins.count() < 2) return NAN;
  const double deviation = margins.standard_error() * std::sqrt(margins.count() + 1.0);
  if (deviation == 0) return margins.mean() >= 0 ? 1 : 0;
  return cdf(boost::math::students_t(margins.count() - 1), margins.mean() / deviation);
}

/// In nodes of the type that is sized, if no job that could use them waited.
struct NodesWanted {
  double mean = 0;
  double peak = 0;
};

NodesWanted nodes_wanted(const Prepared& prepared, const std::string& name) {
  const Platform& site = prepared.platform;
  const Totals node = totals_of(site.node_types[find_named(site.node_types, name)].capacity, 1);
  config::Target its_jobs;
  if (find_named(prepared.site_of_record().node_types, name) >= 0) its_jobs.set_node_type(name);
  const std::vector<double> weights = weights_in(its_jobs, prepared);
  NodesWanted wanted;
  std::vector<std::pair<Time, double>> changes;
  for (JobId id = 0; id < weights.size(); ++id) {
    const Job& job = prepared.trace.jobs[id];
    const Projected::AsRecorded& held = prepared.projected.as_recorded[id];
    const double nodes = weights[id] * (site.is_pool ? held.cores
                                                     : std::max({1.0 * held.weight, held.cores / node[kCores],
                                                                 held.gpus / std::max(node[kGpus], 1.0)}));
    changes.insert(changes.end(), {{job.submit, nodes}, {job.submit + job.runtime + Duration(1), -nodes}});
    wanted.mean += nodes * in_seconds(job.runtime) / std::max(1.0, in_seconds(prepared.window.value().length()));
  }
  std::ranges::sort(changes);
  double now = 0;
  for (const auto& [time, nodes] : changes) wanted.peak = std::max(wanted.peak, now += nodes);
  return wanted;
}

class NodeSearch {
 public:
  NodeSearch(const config::Study& study, Runner& runner, bool is_quick)
      : study_(study),
        runner_(runner),
        site_(runner.unedited().message.platform()),
        type_(*find_element(site_.node_types(), study.size().node_type())),
        is_quick_(is_quick),
        search_(is_quick ? 0.03 : 0.01, is_quick),
        result_{type_.name(), type_.accelerators().empty() ? 0 : static_cast<int>(type_.accelerators(0).count()),
                site_.pool() ? NAN : price_of(type_, site_, study.costs())} {}

  Sizing run() && {
    add(nodes_in(site_, type_), 1, is_quick_);
    wanted_ = nodes_wanted(runner_.prepared(runner_.variants()[0]), type_.name());
    add(ample_at(1), 1, true);
    result_.today = point_at(nodes_in(site_, type_), 1, is_quick_);
    result_.baseline = compare(runner_, result_.today.variant);
    const bool has_gpus = result_.accelerators > 0;
    result_.findings = judge_evidence(
        runner_, runner_.unedited(), result_.baseline,
        {.turns_on_waits = true, .buys_gpus = has_gpus, .is_about_gpus = has_gpus, .meets_targets = true});
    if (result_.findings.has(Finding::Code::kTargetEmpty) || !size_first_year()) return std::move(result_);
    draw_curve();
    if (study_.size().growth() > 0) size_later_years();
    if (is_quick_) result_.findings.note(Finding::Code::kSizedThriftily);
    const Comparison first = compare(runner_, result_.years.front().fewest.variant);
    const Comparison last = compare(runner_, result_.years.back().fewest.variant);
    result_.findings.add(
        judge_replays(runner_, first.id != last.id ? std::vector{&first, &last} : std::vector{&first}));
    return std::move(result_);
  }

 private:
  /// More than the jobs could use at once.
  [[nodiscard]] int ample_at(double load) const {
    const double most = site_.pool() ? 1e8 : 1e5;
    return static_cast<int>(std::min(most, 2 * load * wanted_.peak + nodes_in(site_, type_)));
  }

  VariantId add(int nodes, double load, bool once = false) {
    const auto edit = [type = type_.name(), nodes, load](LoadedScenario& scenario) {
      resize_nodes(type, nodes, *scenario.message.mutable_platform());
      // Today's count must be projected as every other is.
      scenario.message.mutable_projection()->set_within_site(true);
      config::Workload& workload = *scenario.message.mutable_workload();
      workload.set_load(workload.load() * load);
    };
    return runner_.add({.name = fmt::format("{} nodes, load {}{}", nodes, load, once ? ", once" : ""),
                        .values = {{"nodes", std::to_string(nodes)}, {"load", fmt::format("{}", load)}},
                        .edit = edit,
                        .replicates = once ? std::optional(1) : std::nullopt});
  }

  SizePoint point_at(int nodes, double load, bool once = false) {
    SizePoint point{nodes, add(nodes, load, once)};
    runner_.run(fmt::format("Trying {}", counted(nodes, "node")));
    runner_.require(point.variant);
    const Comparison comparison = compare(runner_, point.variant);
    point.queued_seconds = comparison["mean_queued_s"].own.estimate();
    point.meets_targets = true;
    for (const config::Target& target : study_.targets()) {
      Estimate& share = point.shares.emplace_back(comparison[key_of(target)].own.estimate());
      share.high = std::min(share.high, 1.0);
      point.meets_targets = point.meets_targets && reaches(share.value, target.share());
    }
    Sample margins(Replicates::kGenerated, Sample::Kind::kDifference);
    for (int replicate = 0; replicate < comparison.replays; ++replicate) {
      const StudyRow row = runner_.row(point.variant, replicate).value();
      double least = NAN;
      for (const config::Target& target : study_.targets())
        least = std::fmin(least, figure_of(row, key_of(target)) - target.share());
      margins.add(least);
    }
    point.chance = chance_of_another(margins);
    if (!site_.pool()) add_costs(point);
    if (load == 1 && !once) curve_[nodes] = point;
    return point;
  }

  void add_costs(SizePoint& point) const {
    const double price = result_.node_price;
    point.capital = price * std::max(0, point.nodes - nodes_in(site_, type_));
    point.yearly_cost = point.nodes * yearly_idle_cost(type_, price, idle_watts_of(type_, site_), study_.costs());
  }

  [[nodiscard]] double work_not_run(const SizePoint& point) const {
    return figure_of(runner_.row(point.variant, 0).value(), "rejected_share");
  }

  void explain_missed_targets(const SizePoint& ample, int year) {
    for (int i = 0; i < study_.targets_size(); ++i) {
      if (!reaches(ample.shares[i].value, study_.targets(i).share()))
        result_.findings.add(why_target_is_missed(study_.targets(i),
                                                  runner_.prepared(runner_.variants()[ample.variant]), ample.nodes,
                                                  year, ample.shares[i].value));
    }
  }

  /// By how much its worst target is passed, in log-odds.
  [[nodiscard]] double margin_of(const SizePoint& point) const {
    double margin = kUnlimited;
    for (int i = 0; i < study_.targets_size(); ++i)
      margin = std::fmin(margin, log_odds(point.shares[i].value) - log_odds(study_.targets(i).share()));
    return point.meets_targets ? std::max(0.0, margin) : margin;
  }

  bool size_first_year() {
    const int most = ample_at(1);
    const SizePoint ample = point_at(most, 1, true);
    const auto margin_at = [&](int nodes) {
      const SizePoint point = point_at(nodes, 1);
      // A share of the jobs could be in time while the widest never run.
      return work_not_run(point) > work_not_run(ample) + kLeastLostShare ? -kUnlimited : margin_of(point);
    };
    // Queues that grow are slow to replay, so the search begins above the mean demand.
    const std::optional<int> fewest =
        search_.least(margin_at, 1, ample.meets_targets ? 1.4 * wanted_.mean : most, most);
    if (!fewest) {
      explain_missed_targets(point_at(most, 1), 1);
      return false;
    }
    result_.years.push_back({1, curve_.at(*fewest)});
    if (const auto at = curve_.find(*fewest); at != curve_.begin() && std::prev(at)->second.meets_targets)
      result_.findings.note(Finding::Code::kWidestJobsBind);
    return true;
  }

  void size_later_years() {
    std::vector<Sizing::Year>& years = result_.years;
    const auto load_in = [&](size_t year) { return significant(std::pow(1 + study_.size().growth(), year), 4); };
    // Nodes for each further unit of load.
    double slope = years[0].fewest.nodes;
    for (size_t year = 1; year < study_.size().years(); ++year) {
      if (is_quick_ && year + 1 < study_.size().years() && load_in(year + 1) < 1.6 * years.back().load) continue;
      const auto [last_load, last] = Sizing::Year(years.back());
      const double load = load_in(year);
      const int most = std::max(ample_at(load), last.nodes);
      const std::optional<int> fewest = search_.least([&](int nodes) { return margin_of(point_at(nodes, load)); },
                                                      last.nodes, last.nodes + slope * (load - last_load), most);
      if (!fewest) return explain_missed_targets(point_at(most, load), static_cast<int>(year + 1));
      if (load > last_load) slope = (*fewest - last.nodes) / (load - last_load);
      while (years.size() < year) {
        SizePoint between{
            .nodes = static_cast<int>(std::ceil(last.nodes + slope * (load_in(years.size()) - last_load))),
            .shares = std::vector<Estimate>(study_.targets_size()),
            .meets_targets = true,
            .is_interpolated = true};
        if (!site_.pool()) add_costs(between);
        years.push_back({load_in(years.size()), between});
      }
      years.push_back({load, point_at(*fewest, load)});
    }
  }

  void draw_curve() {
    const int fewest = result_.years[0].fewest.nodes;
    std::vector<int> counts;
    for (const double factor : is_quick_ ? std::vector{1.1, 1.3} : std::vector{0.9, 1.05, 1.12, 1.25, 1.5})
      counts.push_back(
          std::max(1, static_cast<int>(factor < 1 ? std::floor(factor * fewest) : std::ceil(factor * fewest))));
    for (const int nodes : counts) add(nodes, 1);
    for (const int nodes : counts) point_at(nodes, 1);
    for (const auto& [nodes, point] : curve_) result_.curve.push_back(point);
  }

  const config::Study& study_;
  Runner& runner_;
  const config::Platform& site_;
  const config::NodeType& type_;
  bool is_quick_;
  CountSearch search_;
  Sizing result_;
  NodesWanted wanted_;
  /// By their number of nodes, the points of the first year that have every replicate.
  std::map<int, SizePoint> curve_;
};

void complete_question(config::Study& study, const config::Platform& site) {
  const FieldPath path("size");
  config::Size& size = *study.mutable_size();
  complete(*study.mutable_costs(), site);
  if (!size.has_node_type() && site.node_types_size() == 1) size.set_node_type(site.node_types(0).name());
  if (!size.has_node_type()) {
    std::string names;
    for (const config::NodeType& type : site.node_types())
      names += (names.empty() ? "" : ", ") + in_quotes(type.name());
    throw InputError("say which nodes to size, with --node-type: " + names);
  }
  (path / "node_type").blame([&] { element_named(site.node_types(), size.node_type(), "node type"); });
  if (study.targets().empty()) throw InputError("there is no target to size for; give one, as --share 0.9 --wait 4h");
  for (config::Target& target : *study.mutable_targets()) {
    if (!target.has_jobs() && !target.has_node_type()) target.set_node_type(size.node_type());
  }
  if (!size.has_years()) size.set_years(study.costs().life_years());
  if (size.years() < 1 || size.years() > 30) (path / "years").fail("`years` must be from 1 to 30");
  if (std::pow(1 + size.growth(), size.years() - 1) > kMostLoad)
    (path / "growth").fail("demand would grow over 1,000 times. Growth is a share, such as 0.1");
}

}  // namespace

const SizePoint* Sizing::safe() const {
  const auto found = std::ranges::find_if(curve, [&](const SizePoint& point) {
    return point.nodes >= years[0].fewest.nodes && point.chance >= kSafeChance;
  });
  return found != curve.end() ? &*found : nullptr;
}

Sizing run_size(LoadedStudy& study, Runner& runner) {
  return study.locations.explain([&] {
    const config::Scheduler::Kind kind = runner.unedited().message.platform().scheduler().kind();
    const bool is_quick = !study.message.size().thorough() && has_large_workload(runner) &&
                          kind != config::Scheduler::FCFS && kind != config::Scheduler::EASY;
    choose_replicates(runner, study.message, is_quick ? 3 : 5);
    const std::optional<Growth> growth = complete_growth(runner, *study.message.mutable_size(), FieldPath("size"));
    complete_question(study.message, runner.unedited().message.platform());
    Sizing sizing = NodeSearch(study.message, runner, is_quick).run();
    if (growth) sizing.findings.add(growth->finding());
    return sizing;
  });
}

}  // namespace tercel
