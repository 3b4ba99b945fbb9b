#pragma once

#include <cmath>

#include "base/text.h"
#include "models/network/exchange.h"
#include "platforms/platform.h"

namespace tercel {

/// What some work runs on: cores, or accelerators of one kind, spread evenly over nodes of one type.
struct Hardware {
  const NodeType* type = nullptr;
  const Fabric* fabric = nullptr;
  /// Null if the work runs on cores.
  const Accelerators* accelerators = nullptr;
  int nodes = 1;
  /// Cores or accelerators, in all.
  double amount = 1;
  /// Where a node has MIG slices of several sizes: that of these, over the mean.
  double slice_size = 1;

  [[nodiscard]] const Device& device() const { return accelerators != nullptr ? accelerators->device : type->cpu; }
  /// Whether `name`, which is in lower case, means its node type or its device.
  [[nodiscard]] bool answers_to(const std::string& name) const {
    return name == lower(type->name) ||
           (accelerators != nullptr ? accelerators->answers_to(name) : name == type->cpu.name);
  }
  /// Accelerators, or sockets' worth of cores.
  [[nodiscard]] double devices() const {
    return accelerators != nullptr ? amount : amount * type->sockets / type->capacity[kCores];
  }
  /// Communication is timed between accelerators or between sockets.
  [[nodiscard]] int ranks() const { return std::max(nodes, static_cast<int>(std::ceil(devices() - 1e-9))); }
  /// Bytes that the work can fill.
  [[nodiscard]] double memory() const {
    return accelerators != nullptr ? amount * device().memory
                                   : nodes * (type->capacity[kMemory] / kMiBPerGiB) * kBytesPerGiB;
  }
  [[nodiscard]] Wiring wiring() const { return Wiring::of(*type, *fabric, accelerators, ranks(), nodes); }
};

}  // namespace tercel
