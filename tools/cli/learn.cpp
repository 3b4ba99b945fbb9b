#include <fmt/core.h>

#include "base/input_file.h"
#include "base/output_file.h"
#include "base/text.h"
#include "platforms/sources.h"
#include "sim/learning/learn.h"
#include "tools/cli/commands.h"
#include "tools/cli/terminal.h"
#include "tools/cli/workers.h"
#include "tools/report/backtest_report.h"
#include "tools/report/finding_words.h"
#include "tools/report/site_text.h"
#include "tools/summary/json.h"

namespace tercel {
namespace {

/// A forecast of the mean time queued of the jobs that were kept back.
struct HeldOutForecast {
  const char* key;
  const char* label;
  double seconds;
  double recorded;

  [[nodiscard]] std::optional<double> error() const {
    return recorded > 0 ? std::optional(seconds / recorded - 1) : std::nullopt;
  }
};

std::array<HeldOutForecast, 3> forecasts_of(const LearnedSite& learned) {
  return {{{"learned", "The learned site", learned.held_out.replayed, learned.held_out.recorded},
           {"easy", "Plain EASY on the same nodes", learned.plain_easy.replayed, learned.plain_easy.recorded},
           {"past_mean", "The mean of the jobs before", learned.past_mean_seconds, learned.held_out.recorded}}};
}

std::string held_out_text(const LearnedSite& learned) {
  return fmt::format(
      "The last {} of the log, with {}, were kept back. They queued for {} on average, and a site learned "
      "from the jobs before them gave {} ({}). {}",
      readable_seconds(in_seconds(learned.kept_back)), counted(learned.held_out.jobs, "job"),
      readable_seconds(learned.held_out.recorded), readable_seconds(learned.held_out.replayed),
      signed_percent(forecasts_of(learned)[0].error()), text_of(learned.findings.at(0)));
}

Json summary_of(const LearnedSite& learned, const std::string& file) {
  Json json{{"site", file},
            {"grade", name_of(learned.grade)},
            {"jobs", static_cast<int64_t>(learned.jobs)},
            {"fitted_jobs", static_cast<int64_t>(learned.fitted_jobs)},
            {"replays", learned.replays},
            {"held_out",
             {{"jobs", static_cast<int64_t>(learned.held_out.jobs)},
              {"length_s", in_seconds(learned.kept_back)},
              {"recorded_mean_queued_s", learned.held_out.recorded}}}};
  for (const HeldOutForecast& forecast : forecasts_of(learned)) {
    json["held_out"][fmt::format("{}_mean_queued_s", forecast.key)] = forecast.seconds;
    json["held_out"][fmt::format("{}_error", forecast.key)] = forecast.error().value_or(NAN);
  }
  for (size_t i = 0; i < learned.fits.size(); ++i)
    json["fits"].push_back(
        {{"name", learned.site.learned().fits(static_cast<int>(i)).name()}, {"loss", learned.fits[i].loss}});
  return json;
}

void print_layout(const config::Platform& site) {
  std::vector<std::vector<std::string>> rows{{"Nodes", "Count", "Cores", "Memory", "Accelerators", "In service"}};
  for (const config::NodeType& type : site.node_types()) {
    if (!type.has_hosts()) continue;
    const config::Accelerators& group =
        type.accelerators().empty() ? config::Accelerators::default_instance() : type.accelerators(0);
    const auto day = [](const char* word, const std::string& date) {
      return date.empty() ? "" : fmt::format("{} {} ", word, date.substr(0, date.find(' ')));
    };
    const std::string dates = day("from", type.from()) + day("until", type.until());
    rows.push_back({printable(type.name()), readable(type.count()), readable(type.cores()), type.memory(),
                    group.has_device() ? fmt::format("{} x {}", group.count(), printable(group.device())) : "",
                    dates.empty() ? "throughout" : std::string(trim(dates))});
  }
  if (rows.size() == 1) return;
  print_table(rows);
  rows = {{"Partition", "Longest time limit", "Most nodes"}};
  for (const config::Partition& partition : site.partitions()) {
    rows.push_back({printable(partition.name()), partition.has_max_time() ? partition.max_time() : "any",
                    partition.has_max_nodes() ? readable(partition.max_nodes()) : "any"});
  }
  fmt::print("\n");
  print_table(rows);
  fmt::print("\n");
}

void print_learned(const LearnedSite& learned) {
  fmt::print("Learned from {}, in {}\n\n", counted(learned.jobs, "job"),
             counted(static_cast<double>(learned.replays), "replay"));
  print_layout(learned.site);
  print_paragraph(held_out_text(learned));
  std::vector<std::vector<std::string>> rows{{"Forecast by", "Mean time queued", "Error"}};
  for (const HeldOutForecast& forecast : forecasts_of(learned))
    rows.push_back({forecast.label, readable_seconds(forecast.seconds), signed_percent(forecast.error())});
  fmt::print("\n");
  print_table(rows);
  fmt::print("\n");
  const Findings besides_grade(learned.findings.begin() + 1, learned.findings.end());
  print_findings(besides_grade, Severity::kWarning);
  print_findings(besides_grade, Severity::kNote);
}

/// As a site file in `folder` must name it.
std::string base_for(const std::string& platform, const std::filesystem::path& folder) {
  const bool is_built_in = platform.starts_with("pool:") || find_named(built_in_platforms(), platform) >= 0;
  return is_built_in ? platform : std::filesystem::proximate(platform, std::filesystem::absolute(folder)).string();
}

/// The user may have corrected the site that is there. Returns where a copy of it is, unless it is `text` already.
std::string keep_earlier(const std::string& path, const std::string& text) {
  if (!std::filesystem::is_regular_file(path) || std::filesystem::is_empty(path) || read_small_file(path) == text)
    return {};
  for (int number = 1;; ++number) {
    std::string copy = fmt::format("{}.~{}~", path, number);
    if (std::filesystem::copy_file(path, copy, std::filesystem::copy_options::skip_existing)) return copy;
  }
}

}  // namespace

void learn_command(const LearnOptions& options) {
  ScenarioSources sources = options.sources;
  if (sources.traces.empty()) throw InputError("`learn` needs a log with the jobs' starts: give --trace, or --site");
  const bool is_given = !sources.platform.empty();
  const bool has_tables = !(sources.associations + sources.qos + sources.events + sources.reservations).empty();
  if (has_tables && !is_given) throw InputError("sacctmgr's tables need the --platform that they belong to");
  if (!is_given) sources.platform = "pool:1000000000";
  refuse_to_replace(options.out, kLearnedSiteMark);
  if (std::error_code error; std::filesystem::equivalent(sources.platform, options.out, error))
    throw InputError(options.out, "is the --platform, which the learned site extends; choose another -o");
  OutputFile file(options.out);

  const std::filesystem::path replays = options.out + ".replays";
  Workers workers(options.workers);
  LearnedSite learned = learn_site(load_scenario(sources), is_given, replays, workers);
  if (is_given) learned.site.set_base(base_for(sources.platform, std::filesystem::absolute(options.out).parent_path()));
  if (!is_given) learned.site.set_name(std::filesystem::path(options.out).stem());
  std::vector<std::string> remarks{held_out_text(learned)};
  if (has_tables)
    remarks.emplace_back(
        "It was fitted with sacctmgr's tables, so give every command the same ones, or the same --site.");
  for (const std::string& remark : texts_of({learned.findings.begin() + 1, learned.findings.end()}, Severity::kWarning))
    remarks.push_back(remark);
  const std::string text = site_text(learned.site, remarks);
  file.write(text);
  if (const std::string copy = keep_earlier(options.out, text); !copy.empty())
    fmt::print(stderr, "The site that was in {} is kept as {}.\n", options.out, copy);
  file.commit();
  std::filesystem::remove_all(replays / "replays");
  std::error_code holds_other_files;
  std::filesystem::remove(replays, holds_other_files);

  if (options.json) {
    fmt::print("{}", json_text(summary_of(learned, options.out), learned.findings));
  } else {
    print_learned(learned);
    fmt::print("Wrote {}, which is learned from the whole log. Give it to any command as --platform.\n", options.out);
  }
  end_with(learned.findings, options.is_strict);
}

}  // namespace tercel
