#include "sim/scheduling/gates/budget_gate.h"

#include <cmath>
#include <numbers>

#include "base/text.h"
#include "sim/accounting/tariff.h"

namespace tercel {
namespace {

/// As a share of a budget: less than this is rounding.
constexpr double kRoundingError = 1e-9;

}  // namespace

BudgetGate::BudgetGate(const Platform& platform, const Requests& requests)
    : platform_(platform),
      requests_(requests),
      tallies_(platform.budgets, requests.associations),
      groups_(tallies_.groups_of(requests)),
      has_fallen_back_(requests.jobs.size()) {
  for (const uint32_t rule : tallies_.rules()) {
    const Budget& budget = platform.budgets[rule];
    const double amount = budget.of_use > 0
                              ? budget.of_use * requests.use_by_account.at(tallies_.accounts()[balances_.size()])
                              : budget.amount;
    balances_.push_back({amount, budget.spent});
  }
  for (const Budget& budget : platform.budgets) reasons_.push_back("the budget " + in_quotes(budget.name));
}

double BudgetGate::hourly(const Budget& budget, const Usage& usage) const {
  const bool is_charge = platform_.measures[budget.measure].kind == Measure::Kind::kCharge;
  return amount_of(platform_, budget.measure, usage) * (is_charge ? 1 : multiplier_of(platform_, usage));
}

std::pair<double, double> BudgetGate::fading(const Budget& budget, Duration length) const {
  if (!can_decay(budget)) return {in_hours(length), 1};
  const double mean_life = in_hours(platform_.priority.half_life) / std::numbers::ln2;
  const double left = std::exp(-in_hours(length) / mean_life);
  return {mean_life * (1 - left), left};
}

double BudgetGate::spent_now(uint32_t tally) const {
  const Balance& balance = balances_[tally];
  const Budget& budget = platform_.budgets[tallies_.rules()[tally]];
  const Time reset = budget.resets ? resets_.last(cluster_->now) : balance.since;
  if (reset > balance.since) return balance.rate * fading(budget, cluster_->now - reset).first;
  const auto [hours, left] = fading(budget, cluster_->now - balance.since);
  return balance.spent * left + balance.rate * hours;
}

void BudgetGate::on_past(const Attempt& attempt, Time end) {
  const Usage usage = usage_of(platform_, requests_.shape_of(attempt.option), attempt);
  for (const Tallies::Entry& entry : tallies_[groups_[attempt.option]]) {
    const Budget& budget = platform_.budgets[entry.rule];
    const Time start = budget.resets ? std::min(std::max(attempt.start, resets_.last(Time())), end) : attempt.start;
    balances_[entry.tally].spent +=
        hourly(budget, usage) * fading(budget, end - start).first * fading(budget, Time() - end).second;
  }
}

void BudgetGate::count(const Attempt& attempt, int sign) {
  const Usage usage = usage_of(platform_, requests_.shape_of(attempt.option), attempt);
  for (const Tallies::Entry& entry : tallies_[groups_[attempt.option]]) {
    const Budget& budget = platform_.budgets[entry.rule];
    const double rate = sign * hourly(budget, usage);
    Balance& balance = balances_[entry.tally];
    const double spent = spent_now(entry.tally);
    if (balance.exhausted == kNever && spent > balance.amount * (1 + kRoundingError)) {
      const double share =
          balance.spent >= balance.amount ? 0 : (balance.amount - balance.spent) / (spent - balance.spent);
      balance.exhausted = balance.since + from_seconds(share * in_seconds(cluster_->now - balance.since));
    }
    balance.spent = spent;
    balance.since = cluster_->now;
    balance.rate += rate;
    balance.rate_times_end += rate * in_hours(attempt.expected_end - Time());
    balance.running_jobs += sign;
    is_decaying_ = is_decaying_ || can_decay(budget);
    if (budget.resets) last_spending_ = cluster_->now;
    if (balance.running_jobs == 0) balance.rate = balance.rate_times_end = 0;
    // A short job pays for the tariff's least time.
    const Duration length = cluster_->now - attempt.start;
    if (sign < 0 && platform_.measures[budget.measure].kind == Measure::Kind::kCharge)
      balance.spent += charge_for(platform_, usage, {length}) + rate * in_hours(length);
  }
}

void BudgetGate::on_start(const Attempt& attempt) {
  if (attempt.start < Time()) on_past(attempt, Time());
  count(attempt, 1);
}

void BudgetGate::on_end(const Attempt& attempt, Time /*now*/, Ending /*ending*/) { count(attempt, -1); }

bool BudgetGate::is_short(const Tallies::Entry& entry, OptionId option) const {
  const Budget& budget = platform_.budgets[entry.rule];
  const auto [least, is_new] = least_hourly_.try_emplace({requests_.options[option].shape, entry.rule}, kUnlimited);
  if (is_new) {
    // Slurm leaves a usage factor out of what a job may yet spend, unless its QOS is safe.
    const Shape& shape = requests_.shape_of(option);
    const bool is_plain = platform_.is_imported && !platform_.qos[shape.qos].is_safe;
    for (const Usage& usage : possible_usages(platform_, shape))
      least->second =
          std::min(least->second, is_plain ? amount_of(platform_, budget.measure, usage) : hourly(budget, usage));
  }
  if (least->second == 0) return false;
  const double spent = spent_now(entry.tally);
  const Balance& balance = balances_[entry.tally];
  const double amount = entry.most_of(balance.amount);
  if (!is_safe(budget, option)) return spent >= amount * (1 - kRoundingError);
  const double committed = std::max(0.0, balance.rate_times_end - balance.rate * in_hours(cluster_->now - Time()));
  return spent + committed + least->second * in_hours(requests_.limit_of(option)) > amount * (1 + kRoundingError);
}

void BudgetGate::on_queued(JobId job, Time /*since*/) {
  const Request& request = requests_.jobs[job];
  has_fallen_back_[job] = false;
  for (const Tallies::Entry& entry : tallies_[groups_[request.first_option]]) {
    if (!is_short(entry, request.first_option)) continue;
    const Budget& budget = platform_.budgets[entry.rule];
    Balance& balance = balances_[entry.tally];
    if (is_safe(budget, request.first_option) || balance.rate == 0)
      balance.exhausted = std::min(balance.exhausted, cluster_->now);
    if (budget.then_qos >= 0 && requests_.shape_of(request.end_option - 1).is_fallback) has_fallen_back_[job] = true;
  }
}

std::map<std::string, Time> BudgetGate::exhausted() const {
  std::map<std::string, Time> times;
  for (size_t tally = 0; tally < balances_.size(); ++tally) {
    if (balances_[tally].exhausted == kNever) continue;
    Time& first = times.try_emplace(tallies_.accounts()[tally], kNever).first->second;
    first = std::min(first, balances_[tally].exhausted);
  }
  return times;
}

bool BudgetGate::is_passed_over(OptionId option) const {
  return requests_.shape_of(option).is_fallback != has_fallen_back_[requests_.options[option].job];
}

std::optional<std::string_view> BudgetGate::objection(OptionId option) const {
  if (is_passed_over(option)) return kAnotherOption;
  for (const Tallies::Entry& entry : tallies_[groups_[option]]) {
    const Budget& budget = platform_.budgets[entry.rule];
    if (budget.then_qos < 0 && is_short(entry, option)) return reasons_[entry.rule];
  }
  return std::nullopt;
}

uint64_t BudgetGate::group_of(OptionId option) const {
  const auto goes_by_limit = [&](const Tallies::Entry& entry) {
    return is_safe(platform_.budgets[entry.rule], option);
  };
  const int64_t limit =
      std::ranges::any_of(tallies_[groups_[option]], goes_by_limit) ? requests_.limit_of(option).count() : 0;
  return is_passed_over(option) ? UINT64_MAX : static_cast<uint64_t>(limit) << 24 | groups_[option];
}

Time BudgetGate::next_opening() {
  if (opening_ <= cluster_->now) {
    opening_ = cluster_->now + std::max(platform_.priority.period, platform_.priority.half_life / 200);
    is_decaying_ = false;
    for (uint32_t tally = 0; tally < balances_.size() && !is_decaying_; ++tally) {
      const Budget& budget = platform_.budgets[tallies_.rules()[tally]];
      is_decaying_ = can_decay(budget) && spent_now(tally) > 1e-3 * balances_[tally].amount;
    }
  }
  const Time reset = resets_.next(cluster_->running.empty() ? last_spending_ : cluster_->now);
  return std::min(is_decaying_ ? opening_ : kNever, reset > cluster_->now ? reset : kNever);
}

}  // namespace tercel
