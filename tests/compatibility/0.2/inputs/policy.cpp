#include <tercel/policy.h>

using namespace tercel::policy;

namespace {

/// Suspends a job for any that has had less service. It touches all that release 0.2 added to the interface.
class LeastServed : public Policy {
  void decide(Machine& machine) override {
    for (const Job* job : machine.waiting()) {
      if (machine.application_of(*job) != "gromacs" || machine.device_of(*job, 0).empty()) continue;
      for (const Running& running : machine.running()) {
        if (machine.attained_service(*running.job) > machine.attained_service(*job)) machine.suspend(*running.job);
      }
      if (machine.speed_of(*job, 0) > 0 && machine.can_start_on(*job, 0, {})) machine.start(*job);
    }
  }
};

}  // namespace

int main(int argc, char** argv) {
  return run_tercel(argc, argv, Factories{{"least-served", [] { return std::make_unique<LeastServed>(); }}});
}
