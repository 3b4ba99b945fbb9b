#include <tercel/policy.h>

using namespace tercel::policy;

namespace {

/// Starts jobs in order of arrival. It touches the whole interface, so that a change to any of it fails to compile.
class InOrder : public Policy {
  void decide(Machine& machine) override {
    for (const Job* job : machine.waiting()) {
      if (machine.is_held(*job)) continue;
      if (!machine.can_start(*job)) break;
      job->id % 2 == 0 ? machine.start(*job) : machine.start(*job, 0, {});
    }
    for (const Running& running : machine.running()) {
      if (running.expected_end + machine.expected_start(*running.job) < 0) machine.preempt(*running.job);
      if (machine.eligible_nodes(*running.job, running.option).empty()) machine.wake_at(machine.now() + 1);
    }
    const Node last = machine.node_count() - 1;
    seen_ += machine.capacity_of(last).cores + machine.free_on(last).memory_mib + machine.free().gpus;
    seen_ += static_cast<double>(machine.seed());
  }
  void on_queued(const Job& job) override {
    const Option& first = job.options[0];
    const Amounts size = first.size;
    seen_ += job.user + job.account + job.submit + first.limit + first.estimate + size.cores;
    seen_ += first.whole_nodes && !first.partition.empty() ? first.nodes : 0;
  }
  void on_withdrawn(const Job& /*job*/) override {}
  void on_started(const Running& running) override { seen_ += running.start + running.nodes[0]; }
  void on_extended(const Running& /*running*/) override {}
  void on_ended(const Job& /*job*/, double ran_for) override { seen_ += ran_for; }

  double seen_ = 0;
};

}  // namespace

int main(int argc, char** argv) {
  return run_tercel(argc, argv, Factories{{"in-order", [] { return std::make_unique<InOrder>(); }}});
}
