#include <fmt/format.h>

#include <set>

#include "base/host_list.h"
#include "base/text.h"
#include "platforms/slices.h"
#include "platforms/slurm/import_devices.h"
#include "platforms/slurm/steps.h"

namespace tercel::slurm {
namespace {

constexpr std::string_view kHarmlessForNodes =
    "NodeAddr NodeHostname BcastAddr Port TmpDisk Comment Reason CpuBind Extra";

/// The accelerators of one kind in a node.
struct Gres {
  uint32_t count = 0;
  std::map<std::string, uint32_t> types;
  auto operator<=>(const Gres&) const = default;  // NOLINT(modernize-use-nullptr): a false alarm
};

/// What nodes of one type have in common.
struct Build {
  uint32_t sockets = 1;
  uint32_t cores_per_socket = 1;
  uint32_t cpus = 1;
  uint32_t threads = 1;
  uint32_t shards = 0;
  uint32_t memory = 1;
  uint32_t weight = 1;
  std::map<std::string, Gres> gres;
  std::vector<std::string> features;
  std::vector<std::string> node_sets;
  auto operator<=>(const Build&) const = default;  // NOLINT(modernize-use-nullptr): a false alarm
};

class NodeImporter {
 public:
  explicit NodeImporter(config::Platform& platform) : platform_(platform) {}

  void add_nodes(Settings line) {
    const Setting names = *line.take("NodeName");
    const std::string state = lower(line.take_text("State"));
    const Build build = read_build(line);
    for (const std::string& host : names.read(expand_hosts)) {
      // Such a node need not exist, but partitions may name it.
      if (state == "future") {
        layout_.hosts[host].is_usable = false;
        continue;
      }
      if (!builds_.try_emplace(host, build).second)
        throw InputError(names.where, in_quotes(host) + " is described twice");
      if (builds_.size() > kMostHosts) throw InputError(names.where, "a platform may have at most 200,000 nodes");
      order_.push_back(host);
      layout_.hosts[host].is_usable = state != "down" && state != "drain" && state != "fail";
    }
    note_rest(platform_, line, kHarmlessForNodes);
  }

  void take_down(Settings line) {
    for (const std::string& host : line.take("DownNodes")->read(expand_hosts)) {
      if (builds_.contains(host)) layout_.hosts[host].is_usable = false;
    }
  }

  /// gres.conf may name the types that slurm.conf leaves out.
  void add_gres_type(Settings line) {
    const auto names = line.take("NodeName");
    const std::string kind = lower(line.take_text("Name"));
    const std::string type = lower(line.take_text("Type"));
    const auto stated = line.take("Count");
    const auto files = line.take("File");
    if (type.empty() || !is_accelerator(kind)) return;
    const size_t count = stated ? stated->read(parse_count) : files ? files->read(expand_hosts).size() : 1;
    for (const std::string& host : names ? names->read(expand_hosts) : order_) {
      const auto build = builds_.find(host);
      if (build == builds_.end() || !build->second.gres.contains(kind)) continue;
      Gres& gres = build->second.gres[kind];
      if (gres.types.empty()) typed_by_gres_conf_.emplace(host, kind);
      if (typed_by_gres_conf_.contains({host, kind})) gres.types[type] += count;
    }
  }

  void add_node_set(Settings line) {
    const std::string name = line.take_text("NodeSet");
    const std::string feature = lower(line.take_text("Feature"));
    const Setting list = line.take("Nodes").value_or(Setting());
    std::vector<std::string> hosts = lower(list.value) == "all" ? order_ : list.read(expand_hosts);
    std::ranges::copy_if(order_, std::back_inserter(hosts), [&](const std::string& host) {
      return std::ranges::count(builds_[host].features, feature) > 0;
    });
    std::vector<std::string>& members = layout_.node_sets[name];
    for (const std::string& host : hosts) {
      if (!layout_.hosts.contains(host)) throw InputError(list.where, "no node is called " + in_quotes(host));
      if (!builds_.contains(host) || std::ranges::count(builds_[host].node_sets, name) > 0) continue;
      builds_[host].node_sets.push_back(name);
      members.push_back(host);
    }
  }

  Layout finish() && {
    std::map<Build, int> numbers;
    std::vector<std::vector<std::string>> members;
    std::vector<std::string> unusable;
    for (const std::string& host : order_) {
      Layout::Host& place = layout_.hosts[host];
      place.type = numbers.try_emplace(builds_[host], members.size()).first->second;
      members.resize(numbers.size());
      place.index = static_cast<uint32_t>(members[place.type].size());
      members[place.type].push_back(host);
      if (!place.is_usable) unusable.push_back(host);
    }
    for (const std::vector<std::string>& hosts : members) add_type(builds_[hosts[0]], hosts);
    if (!unusable.empty()) note_unmodelled(platform_, "any return of " + compress_hosts(unusable) + ", which are down");
    return std::move(layout_);
  }

 private:
  Build read_build(Settings& line) {
    const auto count = [&](std::string_view key, uint32_t otherwise) {
      const auto setting = line.take(key);
      return setting ? setting->read(parse_count) : otherwise;
    };
    const uint32_t stated_cpus = count("CPUs", count("Procs", 0));
    const uint32_t threads = std::max(1U, count("ThreadsPerCore", 1));
    const uint32_t boards = count("Boards", 1);
    Build build{.sockets = std::max(1U, count("Sockets", boards * count("SocketsPerBoard", 1)))};
    build.cores_per_socket = std::max(1U, count("CoresPerSocket", stated_cpus / build.sockets / threads));
    const uint32_t cores = build.sockets * build.cores_per_socket;
    build.cpus = stated_cpus > 0 ? stated_cpus : cores * threads;
    if (build.cpus == cores * threads) build.threads = threads;
    const auto set_aside = line.take("CpuSpecList");
    build.cpus -= std::min<size_t>(
        build.cpus - 1,
        set_aside ? set_aside->read([](const std::string& list) { return expand_hosts("[" + list + "]").size(); })
                  : size_t{count("CoreSpecCount", 0)} * std::max(1U, build.cpus / std::max(1U, cores)));
    line.take("CoreSpecCount");
    build.memory = std::max(1U, count("RealMemory", 1));
    build.memory -= std::min(build.memory - 1, count("MemSpecLimit", 0));
    build.weight = count("Weight", 1);
    build.features = parse_names(line.take("Features").value_or(line.take("Feature").value_or(Setting())).value);
    if (const auto gres = line.take("Gres")) gres->read([&](const std::string& text) { read_gres(text, build); });
    return build;
  }

  void read_gres(std::string text, Build& build) {
    // `(S:0-1)` says which sockets they are near.
    for (size_t open = 0; (open = text.find('(')) != std::string::npos;)
      text.erase(open, std::min(text.find(')', open), text.size()) - open + 1);
    for (const std::string& item : parse_names(text)) {
      std::vector<std::string_view> parts = split(item, ':');
      const std::string kind(parts[0]);
      if (kind == "shard" && parts.size() > 1) {
        build.shards += parse_count(parts.back());
        continue;
      }
      if (!is_accelerator(kind) || std::ranges::count(parts, "no_consume") > 0) {
        note_unmodelled(platform_, "Gres=" + kind);
        continue;
      }
      const bool has_count = parts.size() > 1 && to_number(parts.back());
      const uint32_t count = has_count ? parse_count(parts.back()) : 1;
      if (count == 0) continue;
      build.gres[kind].count += count;
      if (parts.size() > (has_count ? 2 : 1)) build.gres[kind].types[std::string(parts[1])] += count;
    }
  }

  /// A node set's name if they are that set, or else what their names, and if need be their accelerators, have in
  /// common.
  std::string name_for(const Build& build, const std::vector<std::string>& hosts) {
    std::string name = hosts[0].substr(0, hosts[0].find_last_not_of("0123456789-_") + 1);
    while (!std::ranges::all_of(hosts, [&](const std::string& host) { return host.starts_with(name); }))
      name.pop_back();
    if (name.empty()) name = "nodes";
    if (!build.gres.empty() && !build.gres.begin()->second.types.empty())
      name += "-" + build.gres.begin()->second.types.begin()->first;
    for (const std::string& set : build.node_sets) {
      if (layout_.node_sets[set].size() == hosts.size()) name = set;
    }
    // `--set` parts a path at its dots.
    std::ranges::replace(name, '.', '-');
    std::string unique = name;
    for (int number = 2; !names_.insert(unique).second; ++number) unique = fmt::format("{}-{}", name, number);
    return unique;
  }

  void add_type(const Build& build, const std::vector<std::string>& hosts) {
    config::NodeType& type = *platform_.add_node_types();
    type.set_name(name_for(build, hosts));
    type.set_count(hosts.size());
    type.set_hosts(compress_hosts(hosts));
    type.set_sockets(build.sockets);
    type.set_cores(build.cpus);
    type.set_memory(fmt::format("{}M", build.memory));
    if (build.threads > 1) type.set_threads_per_core(build.threads);
    if (build.weight != 1) type.set_weight(build.weight);
    for (const std::string& feature : build.features) type.add_features(feature);
    choose_cpu(build.cores_per_socket, type, platform_);
    for (const auto& [kind, gres] : build.gres) add_accelerators(kind, gres, kind == "gpu" ? build.shards : 0, type);
  }

  void add_accelerators(const std::string& kind, const Gres& gres, uint32_t shards, config::NodeType& type) {
    config::Accelerators& group = *type.add_accelerators();
    // A slice's name may not tell its card, where the name of a whole one beside it does.
    const auto whole =
        std::ranges::min_element(gres.types, {}, [](const auto& one) { return units_in_slice(one.first); });
    choose_accelerator(kind, gres.types.empty() ? "" : whole->first, type, platform_);
    group.set_count(gres.count);
    if (shards > 0) group.set_shards(shards);
    for (const auto& [name, count] : gres.types) {
      group.add_gres_types(name);
      if (gres.types.size() > 1) group.add_gres_counts(count);
      if (units_in_slice(name) > 0) {
        group.set_sliced(true);
      } else if (name != whole->first) {
        note_unmodelled(platform_, fmt::format("the speed and power of {} beside {}: they are taken to be alike", name,
                                               whole->first));
      }
    }
  }

  config::Platform& platform_;
  std::map<std::string, Build> builds_;
  std::vector<std::string> order_;
  std::set<std::pair<std::string, std::string>> typed_by_gres_conf_;
  std::set<std::string> names_;
  Layout layout_;
};

}  // namespace

std::vector<std::string> Layout::hosts_in(const std::string& list) const {
  std::vector<std::string> found;
  for (const std::string& name : expand_hosts(list)) {
    if (const auto set = node_sets.find(name); set != node_sets.end()) {
      found.insert(found.end(), set->second.begin(), set->second.end());
    } else if (hosts.contains(name)) {
      found.push_back(name);
    } else if (lower(name) == "all") {
      for (const auto& [host, place] : hosts) found.push_back(host);
    } else {
      throw InputError("no node or node set is called " + in_quotes(name));
    }
  }
  return found;
}

Layout import_nodes(const std::vector<Settings>& lines, const std::filesystem::path& folder,
                    config::Platform& platform) {
  NodeImporter importer(platform);
  for (const Settings& line : lines_about("NodeName", lines)) importer.add_nodes(line);
  for (const Settings& line : lines_about("DownNodes", lines)) importer.take_down(line);
  for (const Settings& line : lines_about("NodeSet", lines)) importer.add_node_set(line);
  if (std::filesystem::exists(folder / "gres.conf")) {
    for (const Settings& line : read_conf(folder / "gres.conf")) importer.add_gres_type(line);
  }
  return std::move(importer).finish();
}

}  // namespace tercel::slurm
