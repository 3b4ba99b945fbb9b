#include "tools/studies/compare/summary.h"

#include "tools/studies/sweep/summary.h"

namespace tercel {

Json summary_of(const Runner& runner, const SiteChange& change) {
  Json json{{"differences", Json::array()}};
  for (const Difference& one : change.differences) {
    const auto value = [](const std::string& text) { return text.empty() ? Json() : Json(text); };
    json["differences"].push_back({{"field", value(one.field)},
                                   {"old", value(one.before)},
                                   {"new", value(one.after)},
                                   {"modelled", one.is_modelled}});
  }
  json.update(summary_of(runner, change.sweep));
  add_groups(runner, change.effect(), change.sweep.incomparable.empty(), json);
  return json;
}

}  // namespace tercel
