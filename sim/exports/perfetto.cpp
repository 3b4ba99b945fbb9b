#include <fmt/core.h>

#include <nlohmann/json.hpp>
#include <utility>

#include "sim/exports/exports.h"

namespace tercel {
namespace {

/// A node is a process, and its CPU and each accelerator are threads. Slices on a thread must nest, so a device that
/// jobs share has a lane for each.
class PerfettoWriter {
 public:
  PerfettoWriter(const Schedule& schedule, const TextSink& write)
      : schedule_(schedule), write_(write), hosts_(schedule.host_names()), nodes_(hosts_.size()) {}

  void write() {
    write_("{\"displayTimeUnit\":\"ms\",\"traceEvents\":[");
    zero_ = std::min(Time(), schedule_.attempts.empty() ? Time() : schedule_.attempts.front().attempt.start);
    for (const Placed& placed : schedule_.attempts) {
      for (const NodeId node : placed.attempt.nodes) place(placed, node);
    }
    write_("\n]}\n");
  }

 private:
  struct Lane {
    int thread = 0;
    Time free_from;
    int shares = 0;
  };
  using Device = std::vector<Lane>;
  struct Node {
    std::array<std::vector<Device>, kResourceCount> devices;
    bool is_named = false;
  };

  void emit(const nlohmann::ordered_json& event) {
    write_(std::exchange(is_first_, false) ? "\n" : ",\n");
    write_(event.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace));
  }

  static int shares_in_use(const Device& device, Time now) {
    int shares = 0;
    for (const Lane& lane : device) shares += lane.free_from > now ? lane.shares : 0;
    return shares;
  }

  void place(const Placed& placed, NodeId id) {
    Node& node = nodes_[id];
    if (!std::exchange(node.is_named, true))
      emit({{"ph", "M"}, {"name", "process_name"}, {"pid", id + 1}, {"args", {{"name", hosts_[id]}}}});
    node.devices[kCores].resize(1);
    add_slice(placed, id, kCores, 0, 0);
    for (int kind = kFirstAccelerator; kind < kResourceCount; ++kind) {
      std::vector<Device>& devices = node.devices[kind];
      devices.resize(schedule_.platform().type_of(id).capacity[kind] / kSharesPerDevice);
      std::vector<bool> is_taken(devices.size());
      for (int left = schedule_.held_on(placed, id)[kind]; left > 0 && !devices.empty(); left -= kSharesPerDevice) {
        // The fullest that has room. A node pools its fractions, so there may be none, and then the emptiest.
        const int shares = std::min(left, kSharesPerDevice);
        const auto badness = [&](const Device& device) {
          const int used = shares_in_use(device, placed.attempt.start);
          return is_taken[&device - devices.data()] ? INT32_MAX : used + shares <= kSharesPerDevice ? -used : used;
        };
        const size_t index = std::ranges::min_element(devices, {}, badness) - devices.begin();
        is_taken[index] = true;
        add_slice(placed, id, kind, index, shares);
      }
    }
  }

  void add_slice(const Placed& placed, NodeId node, int kind, size_t index, int shares) {
    const Attempt& attempt = placed.attempt;
    Device& device = nodes_[node].devices[kind][index];
    auto lane = std::ranges::find_if(device, [&](const Lane& its) { return its.free_from <= attempt.start; });
    if (lane == device.end()) {
      lane = device.insert(lane, {static_cast<int>(hosts_.size()) + ++threads_});
      const std::string name =
          kind == kCores
              ? "cpu"
              : fmt::format("{} {}", schedule_.platform().accelerator_kinds[kind - kFirstAccelerator], index);
      emit({{"ph", "M"},
            {"name", "thread_name"},
            {"pid", node + 1},
            {"tid", lane->thread},
            {"args", {{"name", device.size() == 1 ? name : fmt::format("{} ({})", name, device.size())}}}});
    }
    *lane = {lane->thread, placed.end, shares};
    const Trace& trace = schedule_.trace();
    const Job& job = schedule_.job_of(placed);
    emit({{"ph", "X"},
          {"name", trace.id_of(job)},
          {"pid", node + 1},
          {"tid", lane->thread},
          {"ts", 1000 * (attempt.start - zero_).count()},
          {"dur", 1000 * (placed.end - attempt.start).count()},
          {"args",
           {{"name", trace.names[job.name]},
            {"user", trace.names[job.user]},
            {"wait_s", in_seconds(attempt.start - job.submit)},
            {kind == kCores ? "cores" : "share",
             kind == kCores ? schedule_.held_on(placed, node)[kCores] : 1.0 * shares / kSharesPerDevice}}}});
  }

  const Schedule& schedule_;
  const TextSink& write_;
  std::vector<std::string> hosts_;
  std::vector<Node> nodes_;
  Time zero_;
  int threads_ = 0;
  bool is_first_ = true;
};

}  // namespace

void export_perfetto(const Schedule& schedule, const TextSink& write) { PerfettoWriter(schedule, write).write(); }

}  // namespace tercel
