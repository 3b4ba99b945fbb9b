#include "workloads/owners.h"

#include <fmt/core.h>

#include <unordered_map>

namespace tercel {

void key_owners(Trace& trace) {
  struct Use {
    Time first;
    size_t jobs = 0;
    Duration runtime{};
  };
  std::vector<Use> uses(trace.names.size());
  std::vector<NameId> owners;
  for (const Job& job : trace.jobs) {
    const NameId owner = job.user != kNoName ? job.user : job.account;
    Use& use = uses[owner];
    if (use.jobs++ == 0 && owner != kNoName) {
      use.first = job.submit;
      owners.push_back(owner);
    }
    use.runtime += job.runtime;
  }
  trace.owner_keys.assign(trace.names.size(), {});
  std::unordered_map<std::string, int> alike;
  for (const NameId owner : owners) {
    const Use& use = uses[owner];
    const std::string key =
        fmt::format("{} {} {}", use.first.time_since_epoch().count(), use.jobs, use.runtime.count());
    trace.owner_keys[owner] = fmt::format("{} {}", key, alike[key]++);
  }
}

}  // namespace tercel
