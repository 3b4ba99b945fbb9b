#include "platforms/slurm/scontrol.h"

#include <fmt/format.h>

#include <filesystem>
#include <fstream>
#include <map>

#include "base/input_file.h"
#include "base/text.h"

namespace tercel::slurm {
namespace {

namespace fs = std::filesystem;

enum Output { kConfig, kNodes, kPartitions, kTopology, kOther };

/// Which a line begins a record of.
Output output_begun_by(std::string_view line) {
  if (line.starts_with("Configuration data as of")) return kConfig;
  if (line.starts_with("NodeName=")) return kNodes;
  return line.starts_with("PartitionName=") ? kPartitions : line.starts_with("SwitchName=") ? kTopology : kOther;
}

/// A slurm.conf may begin with the same words, but has none of these.
Output output_in(std::string_view text) {
  constexpr std::array kSigns{"", "CPUTot=", "TotalNodes=", "Level="};
  text = trim(without_byte_order_mark(text));
  const Output output = output_begun_by(text);
  return output != kOther && text.find(kSigns.at(output)) != std::string_view::npos ? output : kOther;
}

void add_setting(std::string_view key, std::string_view value, const std::string& where, Settings& record) {
  const bool is_unset = value.empty() || value.starts_with("(null") || value == "N/A" || value == "GLOBAL" ||
                        value == "NONE" || (key.find("MemPer") != std::string_view::npos && value == "UNLIMITED");
  if (is_unset) return;
  record.set({std::string(key), std::string(value), where});
  if (key == "JobDefaults") record.set_all(record.take_list(key));
}

/// `KillWait = 30 sec`. Keys in capitals are the controller's state.
void add_global(std::string_view line, const std::string& where, Settings& record) {
  const size_t equals = std::min(line.find('='), line.size() - 1);
  const std::string_view key = trim(line.substr(0, equals));
  const std::string_view value = trim(line.substr(equals + 1));
  if (key.find('_') == std::string_view::npos) add_setting(key, value.substr(0, value.find(' ')), where, record);
}

void add_words(std::string_view line, const std::string& where, Settings& record) {
  for (const std::string_view word : words_of(line)) {
    const size_t equals = word.find('=');
    if (equals == std::string_view::npos) continue;
    const std::string_view key = word.substr(0, equals);
    // People type these.
    if (key == "Reason" || key == "Comment" || key == "Extra") return;
    add_setting(key, word.substr(equals + 1), where, record);
  }
}

using Records = std::array<std::vector<Settings>, kOther>;

Records records_in(const std::string& path) {
  Records records;
  InputFile file(path);
  Output output = kOther;
  while (const auto raw = file.next_line()) {
    const std::string_view line = trim(*raw);
    if (const Output begun = output_begun_by(line); begun != kOther) {
      records.at(output = begun).emplace_back();
      if (output == kConfig) continue;
    }
    // The settings of plugins follow the controller's, after a gap.
    if (line.empty() && output == kConfig && !records[kConfig].back().rest().empty()) output = kOther;
    if (line.empty() || output == kOther) continue;
    (output == kConfig ? add_global : add_words)(line, file.where(), records.at(output).back());
  }
  return records;
}

void add_neighbours(const fs::path& path, Records& records) {
  if (!records[kConfig].empty() && !records[kNodes].empty() && !records[kPartitions].empty()) return;
  std::map<Output, fs::path> found;
  for (const auto& entry : fs::directory_iterator(fs::absolute(path).parent_path())) {
    if (!entry.is_regular_file()) continue;
    std::string head(4096, ' ');
    std::ifstream(entry.path()).read(head.data(), std::ssize(head));
    const Output output = output_in(head);
    if (output == kOther || !records.at(output).empty() || found.try_emplace(output, entry.path()).second) continue;
    throw InputError(
        path, fmt::format("needs either {} or {} from beside it; join the outputs of one site in one file",
                          in_quotes(found[output].filename().string()), in_quotes(entry.path().filename().string())));
  }
  for (const auto& [output, neighbour] : found) records.at(output) = records_in(neighbour).at(output);
}

/// Leaves out all that passes, such as its load.
Settings node_line(Settings shown) {
  Settings line;
  line.set(shown.take("NodeName").value_or(Setting{"NodeName"}));
  for (const auto& [from, to] : {std::pair("CPUTot", "CPUs"), {"AvailableFeatures", "Features"}}) {
    if (const auto setting = shown.take(from)) line.set({to, setting->value, setting->where});
  }
  for (const char* const key : {"Sockets", "CoresPerSocket", "ThreadsPerCore", "CoreSpecCount", "CPUSpecList",
                                "RealMemory", "MemSpecLimit", "Weight", "Gres"}) {
    if (const auto setting = shown.take(key)) line.set(*setting);
  }
  if (shown.take_text("State").starts_with("FUTURE")) line.set({"State", "FUTURE"});
  return line;
}

}  // namespace

bool is_scontrol_output(std::string_view text) { return output_in(text) != kOther; }

ShownSite read_scontrol(const std::string& path) {
  Records records = records_in(path);
  add_neighbours(path, records);
  if (records[kNodes].empty())
    throw InputError(path,
                     "is scontrol's output, without the nodes; save `scontrol show nodes` and `scontrol show "
                     "partitions` beside it, or run `tercel collect`");
  ShownSite site;
  for (const Settings& globals : records[kConfig]) {
    if (!globals.rest().empty()) site.lines.push_back(globals);
  }
  if (site.lines.empty())
    site.lacking.emplace_back("the scheduler's settings, which `scontrol show config` would give");
  std::map<std::string, std::string> members;
  for (Settings& shown : records[kNodes]) {
    const std::string host = site.lines.emplace_back(node_line(shown)).rest().at(0).value;
    const std::string state = shown.take_text("State");
    if (state.starts_with("DOWN") || state.find("DRAIN") != std::string::npos) site.down_hosts.push_back(host);
    const Settings partitions = shown.take_list("Partitions");
    for (const Setting& partition : partitions.rest())
      members[partition.key] += (members[partition.key].empty() ? "" : ",") + host;
  }
  for (Settings& shown : records[kPartitions]) {
    for (const char* const derived : {"TotalCPUs", "TotalNodes", "TRES", "NodeSets"}) shown.take(derived);
    site.lines.push_back(shown);
  }
  if (records[kPartitions].empty()) {
    site.lacking.emplace_back("the partitions' settings, which `scontrol show partitions` would give");
    for (const auto& [partition, hosts] : members) {
      site.lines.emplace_back().set({"PartitionName", partition, path});
      site.lines.back().set({"Nodes", hosts, path});
    }
  }
  site.lines.insert(site.lines.end(), records[kTopology].begin(), records[kTopology].end());
  return site;
}

}  // namespace tercel::slurm
