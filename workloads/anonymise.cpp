#include "workloads/anonymise.h"

#include "base/error.h"

namespace tercel {

void anonymise(Trace& trace, const Pseudonyms& pseudonyms) {
  if (trace.anonymised_with == pseudonyms.fingerprint()) return;
  if (!trace.anonymised_with.empty())
    throw InputError("the trace was anonymised with another key; set TERCEL_KEY to that one, or leave out --anonymise");
  trace.anonymised_with = pseudonyms.fingerprint();
  const size_t real_count = trace.names.size();
  for (const auto& [kind, member] : {std::pair(Pseudonyms::kUser, &Job::user),
                                     {Pseudonyms::kAccount, &Job::account},
                                     {Pseudonyms::kJob, &Job::name}}) {
    std::vector<NameId> replaced(real_count);
    for (Job& job : trace.jobs) {
      const NameId real = job.*member;
      if (real != kNoName && replaced[real] == kNoName) {
        replaced[real] = trace.names.intern(pseudonyms.of(kind, trace.names[real]));
        trace.real_names.resize(trace.names.size());
        trace.real_names[replaced[real]] = real;
      }
      job.*member = replaced[real];
    }
  }
  // `CANCELLED by 1001` names the user too.
  for (Job& job : trace.jobs) {
    if (const size_t by = trace.names[job.state].find(" by "); by != std::string::npos)
      job.state = trace.names.intern(trace.names[job.state].substr(0, by));
  }
}

}  // namespace tercel
