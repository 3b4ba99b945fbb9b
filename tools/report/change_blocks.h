#pragma once

#include "tools/report/study_blocks.h"

namespace tercel {

// What one change does to the site, its partitions and its accounts, as `compare`, `price` and `sweep` all show it.

/// A variant against its baseline.
struct Change {
  /// The runner and the comparison must outlive it.
  Change(const Runner& its_runner, const Comparison& comparison);

  const Runner& runner;
  const Comparison& site;
  Accounts accounts;
  std::string currency;
  /// `node-hours`, or on a pool `processor-hours`.
  std::string hours;
  /// Of time zero, if the trace has dates.
  std::optional<std::chrono::sys_time<Duration>> origin;
  /// What the two are called at the head of a column.
  std::string before = "Before";
  std::string after = "After";

  /// By account, what its whole history is billed before and after. If there are any, they stand for the replays'
  /// charges, so that each account has one figure.
  std::map<std::string, std::array<double, 2>> recorded_bills;

  /// Before and after: what an account is charged, and what all its jobs cost whether or not they ran.
  [[nodiscard]] std::array<double, 2> charges_of(const std::string& account) const;
  [[nodiscard]] std::array<double, 2> costs_of(const std::string& account) const;
  /// The change in those costs.
  [[nodiscard]] double rise_for(const std::string& account) const;
  /// Bills lead unless they hardly move.
  [[nodiscard]] bool is_about_bills() const;

  /// The change in an account's charge, and in its jobs that never ran.
  [[nodiscard]] std::string bill_change_text(const std::string& account) const;
  /// When a budget runs out: `2024-09-12, in 3 of 5`, or `never`.
  [[nodiscard]] std::string exhaustion_text(const Sample& seconds) const;
  /// Sentences on how many accounts would pay more, and on how many would run out of budget. Either may be empty.
  [[nodiscard]] std::string who_pays_text() const;
  [[nodiscard]] std::string budgets_text() const;
};

/// `Jobs would queue for 2 h on average, up from 1 h.` Empty if none would run.
std::string waits_text(const Compared& queued, const std::string& jobs = "Jobs");

/// Lost work first, and then waits, work done, bills and energy, and how users adapt.
void add_site_changes(Report& report, const Change& change);
void add_partition_changes(Report& report, const Change& change, const std::string& folded_title = {});
/// Those that are worst off come first.
void add_account_changes(Report& report, const Change& change, bool has_pages);

/// From the study's folder.
std::string page_of_account(const std::string& name);
/// `1,200 to 1,500`: what all its jobs cost in the first replicate.
std::string history_text(const GroupComparison& account);

}  // namespace tercel
