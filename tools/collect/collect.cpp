#include <fmt/chrono.h>
#include <fmt/format.h>
#include <unistd.h>

#include <set>

#include "base/child_process.h"
#include "base/config_file.h"
#include "base/input_file.h"
#include "base/output_file.h"
#include "base/text.h"
#include "base/timestamp.h"
#include "platforms/slurm/import.h"
#include "sim/scenario/site_folder.h"
#include "tools/cli/commands.h"
#include "tools/cli/terminal.h"
#include "tools/collect/history.h"
#include "tools/collect/slurm_command.h"
#include "tools/summary/json.h"

namespace tercel {
namespace {

constexpr std::string_view kLimitFields =
    "Priority,GrpJobs,GrpJobsAccrue,GrpSubmit,GrpTRES,GrpTRESMins,GrpTRESRunMins,GrpWall,MaxTRES,MaxTRESPerNode,"
    "MaxTRESMins,MaxWall,MinPrioThreshold";
constexpr std::string_view kAssociationFields =
    "Cluster,Account,User,Partition,ParentName,Share,MaxJobs,MaxJobsAccrue,MaxSubmit,QOS,DefaultQOS";
constexpr std::string_view kQosFields =
    "Name,GraceTime,Preempt,PreemptExemptTime,PreemptMode,Flags,UsageThreshold,UsageFactor,LimitFactor,MinTRES,"
    "MaxTRESPerUser,MaxJobsPerUser,MaxJobsAccruePerUser,MaxSubmitJobsPerUser,MaxTRESPerAccount,MaxJobsPerAccount,"
    "MaxJobsAccruePerAccount,MaxSubmitJobsPerAccount";

std::time_t local_time_of(const std::string& date) {
  return at_place([] { return "--from"; },
                  [&] {
                    if (!is_date(date)) throw InputError(in_quotes(date) + " is not a date such as 2025-01-31");
                    std::tm time = fmt::gmtime(parse_timestamp(date).since_zero.count() / 1000);
                    time.tm_isdst = -1;
                    return std::mktime(&time);
                  });
}

class Collector {
 public:
  explicit Collector(const CollectOptions& options)
      : folder_(options.out), pseudonyms_(options.anonymise ? &key_.pseudonyms() : nullptr) {
    collected_.set_base(site_files::kScontrol);
    if (pseudonyms_ != nullptr) collected_.mutable_imported()->set_key_fingerprint(pseudonyms_->fingerprint());
  }

  /// Saves everything but the history.
  void save_settings() {
    std::string scontrol = run_scontrol();
    refuse_other_site();
    OutputFolder folder(folder_);
    folder.add(site_files::kScontrol).write(scontrol);
    const std::string of_cluster = "sacctmgr -P show {} Clusters=" + shell_word(value_of("ClusterName")) + " format={}";
    const auto show = [&](std::string_view what, const std::string& fields) {
      return fmt::format(fmt::runtime(of_cluster), what, fields);
    };
    save(folder, site_files::kAssociations, "associations",
         {show("assoc", fmt::format("{},{}", kAssociationFields, kLimitFields))});
    const std::string qos = fmt::format("sacctmgr -P show qos format={},{}", kQosFields, kLimitFields);
    // Releases before 24.05 lack these two.
    save(folder, site_files::kQos, "QOS", {qos + ",MaxTRESRunMinsPerUser,MaxTRESRunMinsPerAccount", qos});
    save(folder, site_files::kEvents, "events",
         {show("event All_Time Event=Node", "NodeName,TimeStart%24,TimeEnd%24,State")}, true);
    save(folder, site_files::kReservations, "reservations",
         {show("reservation Start=1971-01-01", "Name,Start%24,End%24,NodeName,TRES,Flags")}, true);
    note_private_data();
    for (const std::string& what : unseen_) collected_.mutable_imported()->add_unseen(what);
    folder.add(site_files::kCollected).write(std::string(kMark) + to_text(collected_));
    folder.commit();
    if (lacks_gpu_accounting(import_slurm_conf(folder_ / site_files::kScontrol)))
      findings.warn(Finding::Code::kGpusNotRecorded);
  }

  size_t save_history(std::optional<std::time_t> from) {
    SavedHistory history(folder_, pseudonyms_);
    const std::vector<Stretch> stretches = history.missing(from, std::time(nullptr));
    ProgressBar bar("Reading the history", stretches.size());
    size_t rows = 0;
    try {
      for (const Stretch& stretch : stretches) {
        rows += history.fetch(stretch);
        bar.advance();
      }
    } catch (const CommandError& error) {
      findings.warn(Finding::Code::kNotCollected, {}, {"all of the history", error.what()});
    }
    return rows;
  }

  Findings findings;
  std::vector<std::string> saved{"configuration", "nodes", "partitions"};

 private:
  static constexpr std::string_view kMark = "# Written by tercel collect, which replaces it. Edit a site.textproto.\n";

  std::string run_scontrol() {
    std::string text;
    const auto show = [&](const char* what) {
      read_slurm(std::string("scontrol --all show ") + what, [&](std::string_view line) {
        text += (pseudonyms_ != nullptr ? anonymised_scontrol(line, *pseudonyms_) : std::string(line)) + '\n';
      });
    };
    try {
      show("config");
      config_ = text;
      show("nodes");
      show("partitions");
      if (value_of("TopologyPlugin") == "topology/tree") show("topology");
    } catch (const CommandError& error) {
      throw InputError(fmt::format("`scontrol` failed, and collect needs it; is this a login node? {}", error.what()));
    }
    collected_.set_name(value_of("ClusterName"));
    return text;
  }

  /// In what `show config` has printed.
  [[nodiscard]] std::string value_of(std::string_view key) const {
    std::vector<std::string_view> values;
    for (const std::string_view line : split(config_, '\n')) {
      if (trim(line.substr(0, line.find('='))) == key) values.push_back(trim(line.substr(line.find('=') + 1)));
    }
    return fmt::format("{}", fmt::join(values, ","));
  }

  void refuse_other_site() const {
    const std::filesystem::path path = folder_ / site_files::kCollected;
    if (!exists(path)) {
      if (exists(folder_) && !is_empty(folder_))
        throw InputError(folder_, "has files that collect did not write; choose another folder");
      return;
    }
    config::Platform earlier;
    parse_config({path, read_small_file(path)}, earlier, FieldPath());
    if (earlier.name() != collected_.name())
      throw InputError(folder_, "is of another cluster, " + in_quotes(earlier.name()) + "; choose another folder");
    if (earlier.imported().key_fingerprint() == collected_.imported().key_fingerprint()) return;
    throw InputError(folder_, !earlier.imported().has_key_fingerprint() ? "has real names; choose another folder"
                              : pseudonyms_ == nullptr                  ? "is anonymised; add --anonymise"
                                                       : "was anonymised with another key; set TERCEL_KEY to that one");
  }

  /// From the first command that works. A log keeps the rows that the database has since purged.
  void save(OutputFolder& folder, const char* name, const char* what, const std::vector<std::string>& commands,
            bool is_log = false) {
    std::string refusal;
    for (const std::string& command : commands) {
      std::vector<std::string> lines;
      try {
        TableAnonymiser anonymised(pseudonyms_);
        read_slurm(command, [&](std::string_view line) { lines.push_back(anonymised(line)); });
      } catch (const CommandError& error) {
        refusal = error.what();
        continue;
      }
      saved.emplace_back(what);
      if (is_log && exists(folder_ / name)) keep_purged(folder_ / name, lines);
      if (lines.size() > 1) folder.add(name).write(fmt::format("{}\n", fmt::join(lines, "\n")));
      return;
    }
    findings.warn(Finding::Code::kNotCollected, {}, {fmt::format("the {}", what), refusal});
    unseen_.push_back((exists(folder_ / name) ? "any recent change to the " : "") + std::string(what));
  }

  /// A row is known by its name and start.
  static void keep_purged(const std::filesystem::path& path, std::vector<std::string>& lines) {
    const auto key_of = [](std::string_view row) {
      return std::string(row.substr(0, row.find('|', row.find('|') + 1)));
    };
    std::set<std::string> known;
    for (const std::string& line : lines) known.insert(key_of(line));
    InputFile file(path);
    while (const auto line = file.next_line()) {
      if (!known.contains(key_of(*line))) lines.emplace_back(*line);
    }
  }

  /// Under `PrivateData` the commands succeed, and show an ordinary user only what is their own.
  void note_private_data() {
    if (getuid() == 0) return;
    // The archive's own C library may not know this machine's directory of users, so `id` is asked.
    const auto [user, is_known] = output_of("id -un");
    if (!is_known) return;
    try {
      read_slurm("sacctmgr show config", [&](std::string_view line) { config_.append(line).push_back('\n'); });
      std::string level;
      read_slurm("sacctmgr -n -P show user " + shell_word(trim(user)) + " format=AdminLevel",
                 [&](std::string_view line) { level = line; });
      if (level == "Administrator" || level == "Operator") return;
    } catch (const CommandError&) {
      // The controller's own setting is then all that is known.
    }
    const std::string hidden = value_of("PrivateData");
    std::vector<std::string> kinds;
    for (const auto& [word, what] : {std::pair("jobs", "other users' jobs"),
                                     {"users", "other users' associations"},
                                     {"events", "events"},
                                     {"reservations", "reservations"}}) {
      if (std::ranges::count(split(hidden, ','), word) > 0 && std::ranges::count(unseen_, what) == 0)
        kinds.emplace_back(what);
    }
    if (!kinds.empty()) findings.warn(Finding::Code::kPrivateData, {}, kinds);
    unseen_.insert(unseen_.end(), kinds.begin(), kinds.end());
  }

  std::filesystem::path folder_;
  UserKey key_;
  const Pseudonyms* pseudonyms_;
  std::string config_;
  config::Platform collected_;
  std::vector<std::string> unseen_;
};

}  // namespace

void collect_command(const CollectOptions& options) {
  const std::optional<std::time_t> from =
      options.from.empty() ? std::nullopt : std::optional(local_time_of(options.from));
  if (from > std::time(nullptr)) throw InputError("--from", "is in the future");
  Collector collector(options);
  collector.save_settings();
  const size_t rows = collector.save_history(from);
  if (history_in(options.out).empty()) collector.findings.warn(Finding::Code::kNoHistory);
  if (options.json) {
    fmt::print("{}", json_text({{"folder", as_utf8(options.out)}, {"saved", collector.saved}, {"new_rows", rows}},
                               collector.findings));
  } else {
    print_paragraph(fmt::format("Saved in {}: {}, and {} of the history.", printable(options.out),
                                fmt::join(collector.saved, ", "), counted(static_cast<double>(rows), "new row")));
    print_findings(collector.findings, Severity::kWarning);
    fmt::print("Next: tercel backtest --site {}\n", printable(options.out));
  }
  end_with(collector.findings, options.is_strict);
}

}  // namespace tercel
