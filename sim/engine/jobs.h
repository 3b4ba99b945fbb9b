#pragma once

#include <vector>

#include "sim/engine/requests.h"

namespace tercel {

/// What would really happen under one option.
struct Record {
  Duration runtime{};
  /// Recorded mean power, where it still applies; otherwise 0.
  float watts_per_node = 0;
};

struct Jobs {
  Requests requests;
  /// One for each option.
  std::vector<Record> records;
};

}  // namespace tercel
