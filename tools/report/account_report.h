#pragma once

#include "base/output_file.h"
#include "tools/report/change_blocks.h"

namespace tercel {

/// How one kind of study words its accounts' pages.
struct AccountPages {
  /// `a new price on kestrel`
  std::string subject;
  /// The sentence under the headline, on what the change is.
  std::string cause;
  /// The headline is on the charge, and not on the waits.
  bool leads_with_charge = false;
  /// The study's. Their texts may name other accounts, so a page says only what they mean for it.
  Findings findings;
  /// What was assumed of users, as a sentence.
  std::string assumption;
  /// Adds whatever else there is to tell one account.
  std::function<void(const std::string& account, Report&)> add_more = [](const std::string&, Report&) {};
};

/// A page for each account in `accounts/`, which names no other.
void write_account_pages(const Change& change, const AccountPages& pages, OutputFolder& folder);

}  // namespace tercel
