#pragma once

#include "sim/studies/runner.h"
#include "sim/studies/tariff/tariff_form.h"

namespace tercel {

/// Node types that are priced as one: those of one partition with one model of GPU, or with none and one model of CPU.
struct PriceClass {
  /// Its device's, with its partition's unless it is the leader.
  std::string name;
  std::string device;
  bool has_gpus = false;
  /// Among the classes with the same device, the one on which most is paid today.
  int leader = 0;
  /// Where most is paid for it today, and on which type.
  int partition = -1;
  int node_type = 0;
  /// Over the history: the hours of GPUs, or else of cores, that there were and that jobs held.
  double offered_hours = 0;
  double held_hours = 0;
  /// With its idle time.
  double joules = 0;

  [[nodiscard]] double units_in(const Usage& usage) const {
    return has_gpus ? usage.held(kGpus) * usage.parts[0].gpu_size : usage.held(kCores);
  }
};

/// The site's jobs as they ran, gathered by shape, so that any weights can bill them all in a moment.
class BilledHistory {
 public:
  struct JobShape {  // NOLINT(bugprone-exception-escape): as for Usage
    Usage usage;
    int price_class = 0;
    double hours = 0;
    double jobs = 0;
    double charge_today = 0;
    /// By account.
    std::map<int, double> hours_of;
  };

  /// `site` is completed.
  BilledHistory(const LoadedScenario& site, const TariffForm& form, Runner& runner);
  BilledHistory(const BilledHistory&) = delete;
  BilledHistory& operator=(const BilledHistory&) = delete;

  [[nodiscard]] const Platform& today() const { return *prepared_.platform.former; }
  /// The site under these weights, until the next call.
  const Platform& under(const TariffWeights& weights);
  /// By shape, what its jobs are billed there. Slurm drops the fraction of each job's units, unless `is_exact`.
  [[nodiscard]] std::vector<double> bills(const Platform& platform, bool is_exact = false) const;
  [[nodiscard]] std::vector<double> by_account(const std::vector<double>& bills) const;
  [[nodiscard]] std::vector<double> by_class(const std::vector<double>& bills) const;
  /// What the site charges today for an hour of each resource alone, on that type of node in that partition.
  [[nodiscard]] UnitRates rates_today(int partition, int node_type) const;
  /// The trace, with the node type that each job is taken to have run on.
  [[nodiscard]] const Trace& trace() const { return prepared_.trace; }

  /// A node type on which nothing ran has a made-up shape of no hours.
  std::vector<JobShape> shapes;
  std::vector<PriceClass> classes;
  /// By node type.
  std::vector<int> class_of;
  std::vector<std::string> accounts;
  /// By account.
  std::vector<double> charges_today;
  double hours = 0;
  /// Jobs whose node type the trace does not tell.
  size_t drawn_jobs = 0;

 private:
  /// Returns the power above idle of each shape's jobs, in joules.
  std::vector<double> gather_jobs();
  void add_unused_types();
  void find_classes();
  void add_up_classes(const std::vector<double>& joules);

  const TariffForm& form_;
  Prepared prepared_;
  Window window_;
};

}  // namespace tercel
