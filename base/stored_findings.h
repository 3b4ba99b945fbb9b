#pragma once

#include "base/finding.h"
#include "base/finding.pb.h"

namespace tercel {

/// For a stored message that has `findings`.
template <class Message>
void store_findings(const Findings& findings, Message& message) {
  for (const Finding& finding : findings) {
    stored::Finding& kept = *message.add_findings();
    kept.set_code(static_cast<uint32_t>(finding.code));
    kept.set_severity(static_cast<uint32_t>(finding.severity));
    kept.mutable_figures()->Add(finding.figures.begin(), finding.figures.end());
    kept.mutable_names()->Add(finding.names.begin(), finding.names.end());
  }
}

/// With its `notes`, which is where release 0.1 stored sentences.
template <class Message>
Findings findings_in(const Message& message) {
  Findings findings;
  for (const std::string& note : message.notes()) findings.note(Finding::Code::kStoredNote, {}, {note});
  for (const stored::Finding& kept : message.findings()) {
    findings.push_back({static_cast<Finding::Code>(kept.code()),
                        static_cast<Severity>(std::min(kept.severity(), static_cast<uint32_t>(Severity::kStop))),
                        {kept.figures().begin(), kept.figures().end()},
                        {kept.names().begin(), kept.names().end()}});
  }
  return findings;
}

}  // namespace tercel
