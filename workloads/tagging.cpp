#include "workloads/tagging.h"

#include <fmt/core.h>
#include <fnmatch.h>

#include <algorithm>
#include <map>

#include "base/random.h"
#include "base/text.h"
#include "workloads/tagging.pb.h"

namespace tercel {
namespace {

bool matches(const std::string& pattern, const std::string& text) {
  return pattern.empty() || fnmatch(pattern.c_str(), text.c_str(), 0) == 0;
}

void check(const config::Tagging& tagging, const FieldPath& path, const std::vector<std::string>& known) {
  const auto check_app = [&](const std::string& app, const FieldPath& at) {
    if (std::ranges::count(known, app) == 0) (at / "app").fail(unknown_name("application", app, known));
  };
  for (int i = 0; i < tagging.rules_size(); ++i) check_app(tagging.rules(i).app(), (path / "rules").element("", i));
  double total = 0;
  for (int i = 0; i < tagging.mixture_size(); ++i) {
    check_app(tagging.mixture(i).app(), (path / "mixture").element("", i));
    total += tagging.mixture(i).share();
  }
  if (total > 1 + 1e-9) (path / "mixture").fail("the shares add to more than 1");
}

class Tagger {
 public:
  Tagger(Trace& trace, const config::Tagging& tagging, uint64_t seed)
      : trace_(trace), tagging_(tagging), seed_(seed), is_used_(tagging.rules_size()) {}

  void tag(Job& job) {
    if (tagging_.rules().empty() && tagging_.mixture().empty()) return;
    const NameId user = tagging_.mixture().empty() ? kNoName : job.user;
    const auto [entry, is_new] = tags_.try_emplace({job.name, job.account, trace_.ask_of(job).partition, user});
    // A job without a user is a draw of its own.
    if (is_new || (!tagging_.mixture().empty() && user == kNoName)) entry->second = tag_of(job);
    job.app = entry->second.first;
    job.app_source = entry->second.second;
  }

  void note_unused_rules() {
    for (int i = 0; i < tagging_.rules_size(); ++i) {
      if (!is_used_[i]) trace_.findings.warn(Finding::Code::kTagRuleUnused, {}, {tagging_.rules(i).ShortDebugString()});
    }
  }

 private:
  std::pair<NameId, AppSource> tag_of(const Job& job) {
    Names& names = trace_.names;
    for (int i = 0; i < tagging_.rules_size(); ++i) {
      const config::Tagging::Rule& rule = tagging_.rules(i);
      if (matches(rule.job_name(), names[trace_.real(job.name)]) &&
          matches(rule.account(), names[trace_.real(job.account)]) &&
          matches(rule.partition(), names[trace_.ask_of(job).partition])) {
        is_used_[i] = true;
        return {names.intern(rule.app()), AppSource::kRule};
      }
    }
    double draw = stable_uniform(
        seed_, fmt::format("mixture {}", job.user != kNoName ? trace_.owner_of(job) : trace_.id_of(job)));
    for (const config::Tagging::Share& part : tagging_.mixture()) {
      if ((draw -= part.share()) < 0) return {names.intern(part.app()), AppSource::kMixture};
    }
    return {kNoName, AppSource::kNone};
  }

  Trace& trace_;
  const config::Tagging& tagging_;
  uint64_t seed_;
  std::vector<bool> is_used_;
  std::map<std::array<NameId, 4>, std::pair<NameId, AppSource>> tags_;
};

}  // namespace

void tag_jobs(Trace& trace, const config::Tagging& tagging, const FieldPath& path,
              const std::vector<std::string>& known, uint64_t seed) {
  check(tagging, path, known);
  const auto names_app = [](const Ask& ask) { return ask.app != kNoName; };
  if (tagging.rules().empty() && tagging.mixture().empty() && std::ranges::none_of(trace.asks, names_app)) return;
  // What each name in the column stands for: a known application in any letter case, or none.
  std::map<NameId, NameId> known_as;
  std::vector<std::string> unknown;
  Tagger tagger(trace, tagging, seed);
  for (Job& job : trace.jobs) {
    const NameId written = trace.ask_of(job).app;
    if (written != kNoName) {
      const auto [entry, is_new] = known_as.try_emplace(written);
      if (is_new) {
        const auto found = std::ranges::find(known, lower(trace.names[written]), lower);
        if (found != known.end()) entry->second = trace.names.intern(*found);
        if (found == known.end()) unknown.push_back(trace.names[written]);
      }
      job.app = entry->second;
      job.app_source = job.app != kNoName ? AppSource::kColumn : AppSource::kNone;
    }
    if (job.app == kNoName) tagger.tag(job);
  }
  if (!unknown.empty()) trace.findings.note(Finding::Code::kApplicationsUnknown, {}, unknown);
  tagger.note_unused_rules();
}

}  // namespace tercel
