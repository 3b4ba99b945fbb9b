#include "tools/summary/json.h"

#include "tools/report/finding_words.h"

namespace tercel {

Json json_of(const Findings& findings) {
  Json list = Json::array();
  for (const auto& [severity, name] :
       {std::pair(Severity::kStop, "stop"), {Severity::kWarning, "warning"}, {Severity::kNote, "note"}}) {
    for (const Finding& finding : findings) {
      if (finding.severity == severity)
        list.push_back({{"code", key_of(finding)}, {"severity", name}, {"text", text_of(finding)}});
    }
  }
  return list;
}

std::string json_text(Json answer, const Findings& findings) {
  answer["findings"] = json_of(findings);
  return answer.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace tercel
