#include <fmt/format.h>

#include <filesystem>

#include "base/output_file.h"
#include "base/text.h"
#include "sim/scenario/load.h"
#include "sim/scenario/prepare.h"
#include "tools/cli/commands.h"
#include "tools/cli/terminal.h"
#include "tools/report/finding_words.h"
#include "tools/summary/json.h"
#include "workloads/attempts.h"
#include "workloads/calendar.h"
#include "workloads/formats/stored_trace.h"
#include "workloads/overview.h"

namespace tercel {
namespace {

constexpr std::array kResourceKeys{"node", "core", "gpu"};
constexpr std::array kResourceWords{"node", "core", "GPU"};

/// What the numbers rest on, beside the repairs of single rows.
Findings findings_on(const Trace& trace) {
  Findings findings = trace.findings;
  if (trace.is_synthetic) findings.note(Finding::Code::kSynthetic);
  if (trace.origin && trace.time_zone.empty()) findings.note(Finding::Code::kNoTimeZone);
  return findings;
}

void add_entries(Json& list, const Ledger& ledger, const Json& more = Json::object()) {
  for (const Ledger::Entry& entry : ledger.entries()) {
    list.push_back({{"reason", entry.reason}, {"rows", entry.count}, {"examples", entry.examples}});
    list.back().update(more);
  }
}

Json ledger_json(const Trace& trace) {
  const RowLedger& rows = trace.rows;
  Json json{{"rows_read", rows.read},
            {"rows_used", rows.used},
            {"rows_dropped", rows.dropped.total() + rows.passed_over.total()},
            {"dropped", Json::array()},
            {"repairs", Json::array()},
            {"assumptions", texts_of(findings_on(trace))},
            {"formats", rows.formats},
            {"unused_columns", rows.ignored_columns}};
  add_entries(json["dropped"], rows.dropped, {{"is_job", true}});
  add_entries(json["dropped"], rows.passed_over, {{"is_job", false}});
  add_entries(json["repairs"], rows.repaired);
  return json;
}

void print_ledger(const Trace& trace) {
  const RowLedger& rows = trace.rows;
  fmt::print("{} read: {} used, {} dropped\n", counted(rows.read, "row"), readable(rows.used),
             readable(rows.read - rows.used));
  for (const auto& [ledger, verb] : {std::pair(&rows.dropped, "dropped: "),
                                     {&rows.passed_over, "dropped, as no job of its own: "},
                                     {&rows.repaired, "used, though "}}) {
    for (const Ledger::Entry& entry : ledger->entries())
      print_paragraph(
          printable(fmt::format("{} {}{} [{}]", readable(entry.count), verb, entry.reason, entry.examples_text())),
          "  ");
  }
  if (!rows.ignored_columns.empty())
    print_paragraph(printable(fmt::format("Columns not used: {}.", fmt::join(rows.ignored_columns, ", "))));
  for (const std::string& note : texts_of(findings_on(trace))) print_paragraph(note);
}

void add_hours(Json& json, const TraceOverview::Amounts& hours) {
  for (size_t i = 0; i < hours.size(); ++i) json[fmt::format("{}_hours", kResourceKeys.at(i))] = hours.at(i);
}

Json overview_json(const Trace& trace, const TraceOverview& overview) {
  Json json{{"jobs_read", trace.jobs_read()},
            {"jobs_dropped", trace.rows.dropped.total()},
            {"jobs_started", overview.jobs_started}};
  add_hours(json, overview.hours);
  json["jobs_running"] = overview.running.jobs;
  add_hours(json["running_so_far"], overview.running.hours);
  json["mean_wait_s"] = overview.mean_wait ? Json(*overview.mean_wait) : Json();
  json["median_wait_s"] = overview.median_wait ? Json(*overview.median_wait) : Json();
  json["first_submit"] = trace.origin ? Json(date_in(trace, Time())) : Json();
  json["last_submit"] = trace.origin ? Json(date_in(trace, trace.jobs.back().submit)) : Json();
  json["timezone"] = trace.time_zone.empty() ? Json() : Json(trace.time_zone);
  json["period_s"] = in_seconds(trace.jobs.back().submit);
  for (size_t i = 0; i < kResourceKeys.size(); ++i)
    json["load"][fmt::format("{}s", kResourceKeys.at(i))] = {{"mean", overview.mean_load.at(i)},
                                                             {"peak", overview.peak_load.at(i)}};
  json["users"] = overview.users;
  json["sizes_in"] = fmt::format("{}s", kResourceKeys.at(overview.measure));
  for (const auto& [key, shares] :
       {std::pair("top_users", &overview.top_users), {"sizes", &overview.sizes}, {"lengths", &overview.lengths}}) {
    Json& list = json[key] = Json::array();
    for (const TraceOverview::Share& share : *shares)
      add_hours(list.emplace_back(Json{{"name", share.name}, {"jobs", share.jobs}}), share.hours);
  }
  json["synthetic"] = trace.is_synthetic;
  json.update(ledger_json(trace));
  return json;
}

void print_totals(const Trace& trace, const TraceOverview& overview) {
  const Time last = trace.jobs.back().submit;
  const std::string period = readable_seconds(in_seconds(last));
  std::vector<std::vector<std::string>> rows{
      {"Jobs", fmt::format("{} read, {} dropped, {} started", readable(trace.jobs_read()),
                           readable(trace.rows.dropped.total()), readable(overview.jobs_started))},
      {"Submitted", trace.origin ? fmt::format("{} to {}{}{} ({})", date_in(trace, Time()), date_in(trace, last),
                                               trace.time_zone.empty() ? "" : " ", trace.time_zone, period)
                                 : "over " + period},
      {"Wait", overview.mean_wait ? fmt::format("mean {}, median {}", readable_seconds(*overview.mean_wait),
                                                readable_seconds(overview.median_wait.value_or(0)))
                                  : "not recorded"}};
  for (size_t i = 0; i < kResourceWords.size(); ++i) {
    const double running = overview.running.hours.at(i);
    if (overview.hours.at(i) + running == 0) continue;
    rows.push_back({std::array{"Node-hours", "Core-hours", "GPU-hours"}.at(i),
                    fmt::format("{}{}; {}s in use{}: {}{} at most", readable(overview.hours.at(i)),
                                running > 0 ? ", and " + readable(running) + " so far by running jobs" : "",
                                kResourceWords.at(i), overview.has_all_starts ? "" : " if no job waited",
                                last > Time() ? readable(overview.mean_load.at(i)) + " on average, " : "",
                                readable(overview.peak_load.at(i)))});
  }
  print_table(rows);
  if (overview.hours[TraceOverview::kNodeCount] > 0 && overview.hours[TraceOverview::kCoreCount] > 0)
    fmt::print("  A node that jobs share counts once for each of them.\n");
}

void print_shares(const std::string& title, const std::vector<TraceOverview::Share>& shares,
                  const TraceOverview& overview) {
  if (shares.empty()) return;
  const double whole = overview.hours.at(overview.measure);
  std::vector<std::vector<std::string>> rows{
      {title, "jobs", fmt::format("{}-hours", kResourceWords.at(overview.measure))}};
  for (const TraceOverview::Share& share : shares)
    rows.push_back(
        {share.name, readable(share.jobs), percent(whole > 0 ? share.hours.at(overview.measure) / whole : 0)});
  fmt::print("\n");
  print_table(rows);
}

void print_overview(const Trace& trace, const TraceOverview& overview) {
  for (const std::string& format : trace.rows.formats) print_paragraph("Format: " + printable(format));
  fmt::print("\n");
  print_totals(trace, overview);
  print_shares(fmt::format("Top users of {}", readable(overview.users)), overview.top_users, overview);
  print_shares(fmt::format("Size in {}s", kResourceWords.at(overview.measure)), overview.sizes, overview);
  print_shares("Run time", overview.lengths, overview);
  fmt::print("\n");
  print_ledger(trace);
}

}  // namespace

void inspect_command(const RunOptions& options) {
  const Trace trace = load_trace(load_workload(options.sources), Purpose::kBill);
  const TraceOverview overview = overview_of(trace);
  if (options.json) {
    fmt::print("{}", json_text(overview_json(trace, overview), findings_on(trace)));
  } else {
    print_overview(trace, overview);
  }
  end_with(trace.findings, options.is_strict);
}

void import_command(const RunOptions& options) {
  if (options.out == "-") throw InputError("-o", "name the file to write");
  refuse_to_replace(options.out, kStoredTraceMark);
  for (const std::string& path : options.sources.traces) {
    if (std::error_code absent; std::filesystem::equivalent(path, options.out, absent))
      throw InputError(options.out, "is the trace that is being read; name a new file");
  }
  const History history = load_history(load_workload(options.sources));
  OutputFile file(options.out);
  write_stored_trace(history, [&](std::string_view bytes) { file.write(bytes); });
  file.commit();
  if (options.json) {
    fmt::print("{}", json_text(ledger_json(history.trace), findings_on(history.trace)));
  } else {
    print_ledger(history.trace);
    fmt::print("Wrote {}\n", options.out);
  }
  end_with(history.trace.findings, options.is_strict);
}

}  // namespace tercel
