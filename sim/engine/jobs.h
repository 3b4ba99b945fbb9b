#pragma once

#include <vector>

#include "sim/engine/requests.h"

namespace tercel {

/// What would really happen under one option.
struct Record {
  Duration runtime{};
  /// The whole job's recorded mean power, where that still applies; otherwise 0.
  float watts = 0;
  /// What each of its accelerators draws at work, if its application tells; otherwise 0.
  float device_watts = 0;
  /// The share of its time in which they work.
  float busy_share = 1;
  /// The shares in which it uses the network and its host links; below 0 if that is not known.
  float network_share = -1;
  float host_link_share = -1;
  /// It is on other hardware than it was recorded on.
  bool is_projected = false;
  /// On devices with less memory, with nothing to say whether it fits.
  bool is_memory_unchecked = false;
  /// A clock or a person ended it, so it is as long on any hardware.
  bool keeps_length = false;
};

struct Jobs {
  Requests requests;
  /// One for each option.
  std::vector<Record> records;
};

}  // namespace tercel
