// Kernels that only move bytes.

#include "models/kernels/kernel.h"

namespace tercel {
namespace {

Cost stream_cost(const Call& call) {
  const double bytes = 3 * bytes_of(call.precision) * call.size;
  return {.busy = bytes / call.devices() / call.bandwidth(),
          .overhead = call.launch(),
          .least_seconds = bytes / call.devices() / call.device().bandwidth,
          .operations = 2 * call.size,
          .bytes = bytes,
          .footprint = bytes};
}

Cost transfer_cost(const Call& call) {
  constexpr double kPayloadShareOfLink = 0.8;
  const Accelerators* group = call.hardware.accelerators;
  if (group == nullptr) return stream_cost(call);
  const double sharers = std::clamp<double>(call.devices() / call.hardware.nodes, 1, group->per_host_link);
  const double at_link_speed = call.size / call.devices() * sharers / group->host_link;
  return {.busy = at_link_speed / (kPayloadShareOfLink * call.fit[kRate]),
          .overhead = call.launch() * call.fit[kOverhead],
          .least_seconds = at_link_speed,
          .bytes = call.size,
          .footprint = call.size};
}

}  // namespace

KernelType stream_kernel() { return {.cost = stream_cost, .narrowest = Precision::kFp32}; }
KernelType transfer_kernel() { return {.cost = transfer_cost, .is_size_per_device = true}; }

}  // namespace tercel
