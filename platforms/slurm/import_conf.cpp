#include <fmt/core.h>

#include "base/host_list.h"
#include "base/input_file.h"
#include "base/text.h"
#include "base/units.h"
#include "platforms/slurm/import.h"
#include "platforms/slurm/scontrol.h"
#include "platforms/slurm/steps.h"

namespace tercel::slurm {
namespace {

/// Settings that cannot change when or where a job starts, and defaults that do not. All others are used or listed.
constexpr std::string_view kHarmless =
    "Slurm* Accounting* AcctGather* JobAcct* JobComp* Auth* Cred* Crypto* JobCredential* Control* Backup* Comm* Debug* "
    "Log* Mail* Mpi* Proctrack* Task* Switch* Route* Launch* Plug* Propagate* Private* StateSave* TmpFS Health* "
    "*Timeout Unkillable* Srun* Prolog* Epilog* Resv*log Reboot* ReturnToService MinJobAge FirstJobId MaxJobId "
    "MaxArraySize MaxStepCount MaxTasksPerNode MaxDBDMsgs MaxNodeCount InactiveLimit WaitTime KillOnBadExit UsePAM "
    "VSizeFactor GresTypes CacheGroups CheckpointType FastSchedule CpuFreq* TreeWidth X11* Group* DisableRootJobs "
    "JobContainer* Namespace* Scron* TLS* Hash* Cert* Interactive* Salloc* Bcast* JobFileAppend EnforcePartLimits "
    "DependencyParameters ExtSensors* SchedulerPort DefaultStorage* FrontendName GpuFreqDef "
    "Resume* Suspend* PrEp* DataParser* Reconfig* TrackWCKey MaxJobCount MaxBatchRequeue SchedulerTimeSlice "
    "AllowSpecResourcesUsage ResvOverRun=0 CompleteWait=0 *=(null) *=*/none";
constexpr std::string_view kHarmlessParameters =
    "bf_continue bf_yield_* kill_invalid_depend max_script_size max_submit_line_size nohold_on_prolog_fail "
    "max_depend_depth enable_user_top salloc_wait_nodes sbatch_wait_nodes max_array_tasks";

/// Slurm logs an error for such a value, and takes its default.
bool is_out_of_range(const Setting& setting) {
  constexpr std::array<std::pair<std::string_view, double>, 4> kMost{
      {{"bf_interval", 10'800}, {"bf_resolution", 3600}, {"bf_window", 43'200}, {"bf_max_job_test", 1'000'000}}};
  const double value = to_number(setting.value).value_or(1);
  const auto* const bound = std::ranges::find(kMost, lower(setting.key), [](const auto& one) { return one.first; });
  return bound != kMost.end() && (value == 0 || value > bound->second);
}

void read_timers(Settings& globals, config::Platform& platform) {
  config::Slurm& slurm = *platform.mutable_scheduler()->mutable_slurm();
  Settings parameters = globals.take_list("SchedulerParameters");
  if (const auto old = parameters.take("max_job_bf")) parameters.set({"bf_max_job_test", old->value, old->where});
  const auto& reflection = *config::Slurm::GetReflection();
  for (int number = 1; number <= config::Slurm::kBfMaxJobArrayResvFieldNumber; ++number) {
    const auto* field = config::Slurm::descriptor()->FindFieldByNumber(number);
    const auto setting = parameters.take(field->name());
    if (!setting || is_out_of_range(*setting)) continue;
    if (field->type() == google::protobuf::FieldDescriptor::TYPE_UINT32) {
      reflection.SetUInt32(&slurm, field, setting->read(parse_count));
    } else if (const std::string length = setting->read(field->name() == "bf_window" ? parse_minutes : parse_seconds);
               !length.empty()) {
      reflection.SetString(&slurm, field, length);
    } else if (field->name() == "bf_interval") {
      slurm.set_backfill(false);
    } else {
      note_unmodelled(platform, "SchedulerParameters=" + setting->text());
    }
  }
  note_rest(platform, parameters, kHarmlessParameters, "SchedulerParameters=");
  if (const auto type = globals.take("SchedulerType"); type && lower(type->value) != "sched/backfill")
    slurm.set_backfill(false);

  const auto seconds = [&](std::string_view key, auto parse, const char* otherwise) {
    const std::string length = globals.take(key).value_or(Setting{.value = otherwise}).read(parse);
    if (length.empty()) note_unmodelled(platform, std::string(key) + "=UNLIMITED");
    return length.empty() ? 0 : in_seconds(parse_duration(length));
  };
  slurm.set_overrun(
      fmt::format("{}s", seconds("KillWait", parse_seconds, "30") + seconds("OverTimeLimit", parse_minutes, "0")));
}

void read_weights(Settings& globals, Settings& flags, config::Priority& priority) {
  const auto weight = [&](const std::string& factor) {
    return globals.take("PriorityWeight" + factor).value_or(Setting{.value = "0"}).read(parse_count);
  };
  priority.set_age(weight("Age"));
  priority.set_fair_share(weight("Fairshare"));
  priority.set_job_size(weight("JobSize"));
  priority.set_partition(weight("Partition"));
  priority.set_qos(weight("QOS"));
  priority.set_association(weight("Assoc"));
  const Settings resources = globals.take_list("PriorityWeightTRES");
  for (const Setting& setting : resources.rest()) {
    config::Priority::Resource& weighed = *priority.add_resources();
    weighed.set_resource(lower(setting.key));
    if (setting.value.starts_with('-')) weighed.set_lowers(true);
    const Amount amount = setting.read([&](const std::string& text) {
      return parse_amount(text.substr(weighed.lowers() ? 1 : 0), weighed.resource());
    });
    weighed.set_weight(amount.number / amount.unit);
  }
  if (const auto small = globals.take("PriorityFavorSmall")) priority.set_favour_small(small->read(parse_yes));
  const bool normalises_none = flags.take("NO_NORMAL_ALL").has_value();
  for (const auto& [flag, factor] : {std::pair("NO_NORMAL_PART", "partition"),
                                     {"NO_NORMAL_QOS", "qos"},
                                     {"NO_NORMAL_ASSOC", "association"},
                                     {"NO_NORMAL_TRES", "resources"}}) {
    if (flags.take(flag) || normalises_none) priority.add_unnormalised(factor);
  }
}

void read_fair_share(Settings& globals, Settings& flags, config::Priority& priority) {
  if (flags.take("NO_FAIR_TREE")) priority.set_algorithm(config::Priority::CLASSIC);
  const uint32_t dampening = globals.take("FairShareDampeningFactor").value_or(Setting{.value = "1"}).read(parse_count);
  if (dampening > 1) priority.set_dampening(dampening);
  const std::string period = lower(globals.take_text("PriorityUsageResetPeriod"));
  for (int resets = config::Priority::DAILY; resets <= config::Priority::Resets_MAX; ++resets) {
    if (period == lower(config::Priority::Resets_Name(resets)))
      priority.set_resets(static_cast<config::Priority::Resets>(resets));
  }
}

void read_priority(Settings& globals, PartitionDefaults& defaults, config::Platform& platform) {
  config::Priority& priority = *platform.mutable_priority();
  if (const std::string text = Settings(globals).take_text("PriorityFlags"); !text.empty())
    platform.mutable_imported()->set_priority_flags(text);
  Settings flags = globals.take_list("PriorityFlags");
  read_weights(globals, flags, priority);
  read_fair_share(globals, flags, priority);
  if (lower(globals.take_text("PriorityType")) == "priority/basic") priority.Clear();
  const auto length = [&](std::string_view key, const std::string& otherwise) {
    const std::string text = globals.take(key).value_or(Setting{.value = otherwise}).read(parse_minutes);
    return text.empty() ? otherwise : text;
  };
  priority.set_max_age(length("PriorityMaxAge", priority.max_age()));
  priority.set_half_life(length("PriorityDecayHalfLife", priority.half_life()));
  priority.set_period(length("PriorityCalcPeriod", priority.period()));
  if (priority.max_age() == "0s") priority.set_max_age("1s");
  if (flags.take("MAX_TRES")) defaults.billing = PartitionDefaults::Billing::kMax;
  if (flags.take("MAX_TRES_GRES")) defaults.billing = PartitionDefaults::Billing::kMaxPlusGres;
  note_rest(platform, flags, "FAIR_TREE CALCULATE_RUNNING", "PriorityFlags=");
}

void read_selection(Settings& globals, PartitionDefaults& defaults, config::Platform& platform) {
  defaults.whole_nodes = lower(globals.take_text("SelectType")) == "select/linear";
  Settings parameters = globals.take_list("SelectTypeParameters");
  for (const char* const without_memory : {"CR_CPU", "CR_Core", "CR_Socket"}) {
    if (Settings(parameters).take(without_memory)) defaults.counts_memory = false;
  }
  if (parameters.take("CR_LLN")) defaults.takes_least_loaded = true;
  note_rest(platform, parameters, "CR_CPU CR_Core CR_Memory CR_CPU_Memory CR_Core_Memory CR_CORE_DEFAULT_DIST_BLOCK",
            "SelectTypeParameters=");
  for (const char* const key :
       {"DefMemPerCPU", "DefMemPerNode", "DefMemPerGPU", "DefCpuPerGPU", "MaxMemPerCPU", "MaxMemPerNode"}) {
    if (const auto size = globals.take(key)) defaults.settings.set(*size);
  }
}

void read_preemption(Settings& globals, config::Platform& platform) {
  const std::string type = lower(globals.take_text("PreemptType"));
  const Setting mode = globals.take("PreemptMode").value_or(Setting());
  const auto exempt = globals.take("PreemptExemptTime");
  if (const auto requeues = globals.take("JobRequeue"))
    platform.mutable_imported()->set_requeues(requeues->read(parse_yes));
  if (type != "preempt/partition_prio" && type != "preempt/qos") {
    if (!type.empty() && type != "preempt/none") note_unmodelled(platform, "PreemptType=" + type);
    return;
  }
  platform.mutable_scheduler()->mutable_slurm()->set_preempt_by(type == "preempt/qos" ? config::Slurm::QOS
                                                                                      : config::Slurm::PARTITION);
  config::Preemptible& preemptible = *platform.mutable_imported()->mutable_preemptible();
  preemptible.set_mode(read_preempt_mode(mode, platform).value_or(config::Preemptible::OFF));
  if (exempt && !exempt->read(parse_minutes).empty()) preemptible.set_exempt_time(exempt->read(parse_minutes));
  if (platform.imported().requeues()) return;
  note_unmodelled(platform, "jobs that ask for --requeue: under JobRequeue=0 victims are cancelled");
}

void read_enforcement(Settings& globals, config::Platform& platform) {
  Settings enforced = globals.take_list("AccountingStorageEnforce");
  config::Imported& imported = *platform.mutable_imported();
  imported.set_safe(enforced.take("safe") || enforced.take("all"));
  imported.set_enforces_limits(imported.safe() || enforced.take("limits") || enforced.take("2"));

  imported.set_tracked_tres(globals.take_text("AccountingStorageTRES"));
  const Settings licences = globals.take_list("Licenses");
  for (const Setting& licence : licences.rest()) {
    const size_t mark = licence.key.find_first_of(":*");
    const Setting count{"Licenses", mark != std::string::npos ? licence.key.substr(mark + 1) : licence.value,
                        licence.where};
    config::Limit& limit = *platform.add_limits();
    limit.set_name("license/" + lower(licence.key.substr(0, mark)));
    limit.set_per(config::ALL);
    limit.add_amounts()->set_resource(limit.name());
    limit.mutable_amounts(0)->set_most(count.value.empty() ? 1 : count.read(parse_count));
  }
}

void read_topology(Settings& globals, std::vector<Settings> switches, const std::filesystem::path& folder,
                   config::Platform& platform) {
  const std::string plugin = lower(globals.take_text("TopologyPlugin"));
  if (std::filesystem::exists(folder / "topology.yaml"))
    return note_unmodelled(platform,
                           "topology.yaml; `scontrol show topology` gives its switches in a form that is read");
  if (plugin.empty() || plugin == "topology/none" || plugin == "topology/default" || plugin == "topology/flat") return;
  if (plugin != "topology/tree") return note_unmodelled(platform, "TopologyPlugin=" + plugin);
  if (switches.empty() && std::filesystem::exists(folder / "topology.conf"))
    switches = lines_about("SwitchName", read_conf(folder / "topology.conf"));
  if (switches.empty())
    return note_unmodelled(platform, "TopologyPlugin=topology/tree, as no topology.conf is beside slurm.conf");
  size_t upper_switches = 0;
  for (Settings& line : switches) {
    const auto hosts = line.take("Switches") ? std::nullopt : line.take("Nodes");
    upper_switches += hosts ? 0 : 1;
    if (!hosts) continue;
    config::Fabric& fabric = *platform.mutable_fabric();
    fabric.add_leaves(hosts->value);
    fabric.set_nodes_per_switch(std::max<size_t>({1, fabric.nodes_per_switch(), hosts->read(expand_hosts).size()}));
  }
  if (upper_switches != 1 && platform.fabric().leaves_size() > 1)
    note_unmodelled(platform, "topology.conf above its leaves: they are taken to meet at one switch");
}

}  // namespace
}  // namespace tercel::slurm

tercel::config::Platform tercel::import_slurm_conf(const std::string& path) {
  using namespace slurm;
  const auto [lines, down_hosts, lacking] =
      is_scontrol_output(read_small_file(path)) ? read_scontrol(path) : ShownSite{read_conf(path)};
  config::Platform platform = import_slurm_lines(lines, path, lacking);
  if (!down_hosts.empty()) platform.mutable_imported()->set_down_hosts(compress_hosts(down_hosts));
  return platform;
}

tercel::config::Platform tercel::import_slurm_lines(const std::vector<slurm::Settings>& lines, const std::string& path,
                                                    const std::vector<std::string>& lacking) {
  using namespace slurm;
  // Without a path, this is a folder in which nothing can be.
  const auto folder = path.empty() ? "/dev/null" : std::filesystem::path(path).parent_path();
  Settings globals;
  for (const Settings& line : lines) {
    const std::string subject = line.subject();
    const bool is_of_nodes = subject == "nodename" || subject == "nodeset" || subject == "downnodes" ||
                             subject == "frontendname" || subject == "switchname";
    if (!is_of_nodes && subject != "partitionname") globals.set_all(line);
  }
  config::Platform platform;
  if (const auto name = globals.take("ClusterName")) platform.set_name(name->value);
  platform.mutable_scheduler()->set_kind(config::Scheduler::SLURM);
  PartitionDefaults defaults;
  read_timers(globals, platform);
  read_priority(globals, defaults, platform);
  read_selection(globals, defaults, platform);
  read_preemption(globals, platform);
  read_enforcement(globals, platform);
  read_topology(globals, lines_about("SwitchName", lines), folder, platform);
  for (const std::string& what : lacking) note_unmodelled(platform, what);
  note_rest(platform, globals, kHarmless);

  const Layout layout = import_nodes(lines, folder, platform);
  if (layout.hosts.empty())
    throw InputError(path, "no `NodeName` line describes a node; is a file that it includes missing?");
  import_partitions(lines, layout, defaults, platform);
  if (platform.partitions().empty()) throw InputError(path, "no `PartitionName` line describes a partition with nodes");
  import_power_saving(globals, lines, layout, platform);
  return platform;
}

bool tercel::lacks_gpu_accounting(const config::Platform& platform) {
  return platform.imported().has_tracked_tres() &&
         lower(platform.imported().tracked_tres()).find("gres/gpu") == std::string::npos &&
         std::ranges::any_of(platform.node_types(),
                             [](const config::NodeType& type) { return !type.accelerators().empty(); });
}
