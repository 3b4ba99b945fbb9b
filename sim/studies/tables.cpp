#include "sim/studies/tables.h"

#include <fmt/core.h>

#include <cmath>

#include "base/csv.h"
#include "base/text.h"

namespace tercel {
namespace {

void add_text(std::string& line, std::string_view text) {
  line += ',';
  if (!to_number(text)) return append_csv_text(line, text);
  line += text;
}

void add_number(std::string& line, double value) { line += std::isfinite(value) ? fmt::format(",{}", value) : ","; }

std::vector<std::string> varied_columns(const Runner& runner) {
  std::vector<std::string> columns;
  for (const Variant& variant : runner.variants()) {
    for (const auto& [column, value] : variant.values) {
      if (std::ranges::count(columns, column) == 0) columns.push_back(column);
    }
  }
  return columns;
}

class GroupTable {
 public:
  GroupTable(OutputFile& file, bool of_accounts, bool has_prices, const config::Scenario& scenario)
      : file_(file), of_accounts_(of_accounts) {
    std::string header = of_accounts ? "variant,replicate,account" : "variant,replicate,kind,name";
    for (int figure = 0; figure < kGroupFigureCount; ++figure) {
      using enum GroupMetric::Of;
      const GroupMetric::Of of = kGroupMetrics.at(figure).of;
      if (of != kAnyJobs && of != (of_accounts ? kAccounts : kPartitions) && !(of == kPricedAccounts && has_prices))
        continue;
      figures_.push_back(figure);
      add_text(header, kGroupMetrics.at(figure).key);
    }
    for (int i = 0; i < scenario.percentiles_size(); ++i) {
      const std::string key = key_of_percentile(scenario.percentiles(i));
      if (std::ranges::count(split(header, ','), key) > 0) continue;
      percentiles_.push_back(i);
      add_text(header, key);
    }
    file.write(header + '\n');
  }

  void add(const std::string& opening, const StudyRow& row) {
    for (const StudyRow::Group& group : row.groups()) {
      if ((group.kind() == StudyRow::Group::ACCOUNT) != of_accounts_) continue;
      std::string line = opening;
      if (!of_accounts_) add_text(line, group.kind() == StudyRow::Group::PARTITION ? "partition" : "group");
      add_text(line, group.name());
      for (const int figure : figures_) add_number(line, figure < group.values_size() ? group.values(figure) : NAN);
      for (const int i : percentiles_)
        add_number(line, i < group.queued_percentiles_size() ? group.queued_percentiles(i) : NAN);
      file_.write(line + '\n');
    }
  }

 private:
  OutputFile& file_;
  bool of_accounts_;
  std::vector<int> figures_;
  std::vector<int> percentiles_;
};

}  // namespace

void write_designs(const Search& search, OutputFile& file) {
  file.write("rank,design,feasible,capital_cost,lifetime_cost,work,added_work\n");
  size_t rank = 0;
  for (const Search::Design& design : search.designs()) {
    std::string line = std::to_string(++rank);
    add_text(line, search.bid_of(design).name);
    add_text(line, design.is_feasible ? "true" : "false");
    for (const double figure : {design.capital, design.lifetime_cost, design.work, design.added_work})
      add_number(line, figure);
    file.write(line + '\n');
  }
}

void write_tables(const Runner& runner, OutputFolder& folder,
                  const std::function<void(VariantId, int, StudyRow&)>& amend) {
  const auto row_of = [&](VariantId id, int replicate) {
    std::optional<StudyRow> row = runner.row(id, replicate);
    if (row && amend) amend(id, replicate, *row);
    return row;
  };
  std::optional<StudyRow> first;
  for (VariantId id = 0; id < runner.variants().size() && !first; ++id) {
    for (int replicate = 0; replicate < runner.replicates_of(id) && !first; ++replicate) first = row_of(id, replicate);
  }
  const std::vector<std::string> columns = varied_columns(runner);
  std::string header = "variant,replicate,seed";
  for (const std::string& column : columns) add_text(header, column == "seed" ? "varied_seed" : column);
  for (const StudyRow::Figure& figure : first.value().figures()) add_text(header, figure.key());
  OutputFile& results = folder.add("results.csv");
  const bool has_jobs = !runner.jobs_file_of(0, 0).empty();
  results.write(header + ",currency,synthetic,error" + (has_jobs ? ",jobs_file\n" : "\n"));
  GroupTable accounts(folder.add("accounts.csv"), true, runner.study().message.has_price(), runner.unedited().message);
  GroupTable groups(folder.add("groups.csv"), false, false, runner.unedited().message);

  for (VariantId id = 0; id < runner.variants().size(); ++id) {
    const Variant& variant = runner.variants()[id];
    for (int replicate = 0; replicate < runner.replicates_of(id) && !variant.is_check; ++replicate) {
      const std::optional<StudyRow> row = row_of(id, replicate);
      std::string opening;
      append_csv_text(opening, variant.name);
      opening += fmt::format(",{}", replicate + 1);
      std::string line = fmt::format("{},{}", opening, runner.seed_of(variant, replicate));
      for (const std::string& column : columns) {
        const auto value = std::ranges::find(variant.values, column, &std::pair<std::string, std::string>::first);
        add_text(line, value != variant.values.end() ? value->second : "");
      }
      for (const StudyRow::Figure& figure : first->figures())
        add_number(line, row ? figure_of(*row, figure.key()) : NAN);
      add_text(line, row ? row->currency() : "");
      add_text(line, !row ? "" : row->synthetic() ? "true" : "false");
      add_text(line, row ? "" : variant.error);
      if (has_jobs) add_text(line, row ? runner.jobs_file_of(id, replicate) : "");
      results.write(line + '\n');
      if (!row) continue;
      accounts.add(opening, *row);
      groups.add(opening, *row);
    }
  }
}

}  // namespace tercel
