#include <set>

#include "base/basis.h"
#include "base/text.h"
#include "platforms/slurm/steps.h"

namespace tercel::slurm {
namespace {

constexpr std::string_view kHarmlessForPartitions =
    "Hidden AllocNodes CpuBind DisableRootJobs *Timeout AllowGroups=ALL RootOnly=NO ReqResv=NO ExclusiveTopo=NO "
    "PowerDownOnIdle=NO SuspendTime "
    "DefaultTime=NONE Max*=UNLIMITED Max*=0 Def*=0 Def*=UNLIMITED OverTimeLimit=NONE";

/// Each usable node's type and index within it.
std::set<std::pair<int, uint32_t>> places_of(const std::string& list, const Layout& layout) {
  std::set<std::pair<int, uint32_t>> places;
  for (const std::string& host : layout.hosts_in(list)) {
    if (const Layout::Host& place = layout.hosts.at(host); place.is_usable) places.emplace(place.type, place.index);
  }
  return places;
}

/// A range that is all of its type stays so if the type is resized.
void add_ranges(const std::set<std::pair<int, uint32_t>>& places, const config::Platform& platform,
                config::Partition& partition) {
  for (auto place = places.begin(); place != places.end();) {
    const auto [type, first] = *place;
    uint32_t count = 0;
    for (; place != places.end() && *place == std::pair(type, first + count); ++place) ++count;
    config::Partition::Nodes& range = *partition.add_nodes();
    range.set_type(platform.node_types(type).name());
    if (count == platform.node_types(type).count()) continue;
    range.set_first(first);
    range.set_count(count);
  }
}

void read_sizes(Settings& line, config::Partition& partition) {
  if (const auto longest = line.take("MaxTime"); longest && !longest->read(parse_minutes).empty())
    partition.set_max_time(longest->read(parse_minutes));
  if (const auto fewest = line.take("MinNodes"); fewest && fewest->read(parse_count) > 1)
    partition.set_min_nodes(fewest->read(parse_count));
  if (const auto most = line.take("MaxNodes"); most && most->read(parse_count) != UINT32_MAX)
    partition.set_max_nodes(std::max(1U, most->read(parse_count)));
  if (const auto cores = line.take("MaxCPUsPerNode"); cores && cores->read(parse_count) % UINT32_MAX > 0)
    partition.set_max_cores_per_node(cores->read(parse_count));
}

void read_default_sizes(Settings& line, Settings of_cluster, config::Partition& partition) {
  // Of each pair Slurm keeps one, so either of a partition's replaces both of the cluster's.
  for (const auto& [one, other] : {std::pair("DefMemPerCPU", "DefMemPerNode"), {"MaxMemPerCPU", "MaxMemPerNode"}}) {
    if (!Settings(line).take(one) && !Settings(line).take(other)) continue;
    of_cluster.take(one);
    of_cluster.take(other);
  }
  // Neither 0 nor UNLIMITED is an amount.
  const auto amount = [&](std::string_view key) {
    return line.take(key).value_or(of_cluster.take(key).value_or(Setting{.value = "0"})).read(parse_count) % UINT32_MAX;
  };
  const auto memory = [](uint32_t mebibytes) { return std::to_string(mebibytes) + "M"; };
  if (const uint32_t size = amount("DefMemPerCPU")) partition.set_default_memory_per_core(memory(size));
  if (const uint32_t size = amount("DefMemPerNode")) partition.set_default_memory_per_node(memory(size));
  if (const uint32_t size = amount("DefMemPerGPU")) partition.set_default_memory_per_gpu(memory(size));
  if (const uint32_t size = amount("MaxMemPerCPU")) partition.set_max_memory_per_core(memory(size));
  if (const uint32_t size = amount("MaxMemPerNode")) partition.set_max_memory_per_node(memory(size));
  if (const uint32_t cores = amount("DefCpuPerGPU")) partition.set_default_cores_per_gpu(cores);
}

void read_sharing(Settings& line, const PartitionDefaults& defaults, config::Platform& platform,
                  config::Partition& partition) {
  const Setting sharing = line.take("OverSubscribe").value_or(line.take("Shared").value_or(Setting{.value = "no"}));
  const std::string word = lower(sharing.value);
  if (word == "exclusive" || defaults.whole_nodes) partition.set_sharing(config::WHOLE_NODES);
  if (word != "exclusive" && word != "no" && word != "force:1" && word != "yes:1")
    note_unmodelled(platform, sharing.text());
  if (!defaults.counts_memory) partition.set_overcommits_memory(true);
  const auto says_yes = [&](std::string_view key) {
    return line.take(key).value_or(Setting{.value = "no"}).read(parse_yes);
  };
  if (says_yes("ExclusiveUser")) partition.set_one_user_per_node(true);
  if (says_yes("LLN") || defaults.takes_least_loaded) partition.set_least_loaded_first(true);
}

void read_access(Settings& line, config::Partition& partition) {
  const auto read_names = [&](std::string_view key, auto& names) {
    for (const std::string& name : parse_names(line.take_text(key))) {
      if (name != "all") *names.Add() = name;
    }
  };
  read_names("AllowAccounts", *partition.mutable_allow_accounts());
  read_names("DenyAccounts", *partition.mutable_deny_accounts());
  read_names("AllowQos", *partition.mutable_allow_qos());
  read_names("DenyQos", *partition.mutable_deny_qos());
  if (const std::string state = lower(line.take_text("State")); !state.empty() && state != "up")
    partition.set_down(true);
  if (const std::string qos = lower(line.take_text("QOS")); !qos.empty() && qos != "n/a")
    partition.set_limits_of_qos(qos);
}

void read_priority(Settings& line, config::Platform& platform, config::Partition& partition) {
  const auto both = line.take("Priority");
  if (const auto tier = line.take("PriorityTier"); tier || both)
    partition.set_tier((tier ? tier : both)->read(parse_count));
  if (const auto factor = line.take("PriorityJobFactor"); factor || both)
    partition.set_priority((factor ? factor : both)->read(parse_count));

  const config::Preemptible preemptible = take_preemptible(line, platform);
  if (platform.scheduler().slurm().preempt_by() == config::Slurm::PARTITION)
    *partition.mutable_preemptible() = preemptible;
}

/// The terms are in Slurm's order, on which the last binary digit of their sum, and so its truncation, depends.
void add_rate(Settings weights, const std::string& partition, PartitionDefaults::Billing billing,
              config::Tariff& tariff) {
  std::vector<Setting> ordered;
  for (const char* const first : {"cpu", "mem", "node"}) {
    if (const auto weight = weights.take(first)) ordered.push_back(*weight);
  }
  ordered.insert(ordered.end(), weights.rest().begin(), weights.rest().end());
  if (ordered.empty()) return;
  config::Rate& rate = *tariff.add_rates();
  rate.set_name(partition);
  rate.mutable_when()->add_partitions(partition);
  rate.set_truncate(true);
  for (const Setting& weight : ordered) {
    const std::string resource = lower(weight.key);
    const bool is_gres = resource.starts_with("gres/");
    const bool is_of_node = resource == "cpu" || resource == "mem" || resource == "node";
    if (!is_of_node && resource.find('/') == std::string::npos)
      throw InputError(weight.where,
                       "TRESBillingWeights: " + in_quotes(weight.key) + " is not CPU, Mem, Node, GRES/… or License/…");
    const bool is_compared = billing == PartitionDefaults::Billing::kMax
                                 ? is_of_node || is_gres
                                 : billing != PartitionDefaults::Billing::kSum && is_of_node;
    config::Rate::Term& term = is_compared ? *rate.add_largest() : *rate.add_sum();
    const Amount amount = weight.read([&](const std::string& text) { return parse_amount(text, resource); });
    term.set_resource(resource);
    term.set_weight(amount.number);
    if (amount.unit != 1) term.set_per(amount.unit);
  }
}

}  // namespace

config::Preemptible take_preemptible(Settings& line, config::Platform& platform) {
  config::Preemptible preemptible = platform.imported().preemptible();
  if (const auto mode = line.take("PreemptMode"))
    preemptible.set_mode(read_preempt_mode(*mode, platform).value_or(preemptible.mode()));
  if (preemptible.mode() == config::Preemptible::REQUEUE && !platform.imported().requeues())
    preemptible.set_mode(config::Preemptible::CANCEL);
  if (const auto grace = line.take("GraceTime")) preemptible.set_grace_time(grace->read(parse_seconds));
  return preemptible;
}

void import_partitions(const std::vector<Settings>& lines, const Layout& layout, const PartitionDefaults& defaults,
                       config::Platform& platform) {
  config::Tariff& tariff = *platform.mutable_tariff();
  tariff.set_currency("billing-hours");
  config::Rate& unweighted = *tariff.add_rates();
  unweighted.set_name("without weights");
  unweighted.set_truncate(true);
  unweighted.add_sum()->set_resource("cpu");

  for (Settings line : lines_about("PartitionName", lines)) {
    const Setting name = *line.take("PartitionName");
    if (std::ranges::count(platform.partitions(), name.value, &config::Partition::name) > 0)
      throw InputError(name.where, "partition " + in_quotes(name.value) + " is described twice");
    const auto places =
        line.take("Nodes").value_or(Setting()).read([&](const std::string& list) { return places_of(list, layout); });
    if (places.empty()) {
      note_unmodelled(platform, "partition " + name.value + ", which has no usable nodes");
      continue;
    }
    config::Partition& partition = *platform.add_partitions();
    partition.set_name(name.value);
    add_ranges(places, platform, partition);
    read_sizes(line, partition);
    read_default_sizes(line, defaults.settings, partition);
    read_sharing(line, defaults, platform, partition);
    read_access(line, partition);
    read_priority(line, platform, partition);
    add_rate(line.take_list("TRESBillingWeights"), name.value, defaults.billing, tariff);
    if (const auto is_default = line.take("Default"); is_default && is_default->read(parse_yes)) {
      platform.clear_default_partitions();
      platform.add_default_partitions(name.value);
    }
    config::Platform alone;
    note_rest(alone, line, kHarmlessForPartitions);
    for (const std::string& setting : alone.imported().unmodelled()) {
      note_unmodelled(platform, setting);
      platform.mutable_imported()->add_unmodelled_in_partitions(printable(name.value) + ": " + setting);
    }
  }
}

}  // namespace tercel::slurm
