#pragma once

#include <map>
#include <string>
#include <vector>

#include "sim/accounting/window.h"
#include "sim/engine/observer.h"

namespace tercel {

/// Device-hours of one model of accelerator.
struct DeviceHours {
  int installed = 0;
  /// Asked for by running jobs.
  double in_use = 0;
  /// Not asked for, on a node whose cores or memory were all taken.
  double stranded = 0;
};

/// Follows the nodes that have accelerators through a replay.
class DeviceMeter : public Observer {
 public:
  DeviceMeter(const Platform& platform, const Requests& requests, Window window);

  void on_start(const Attempt& attempt) override { change(attempt, attempt.start, 1); }
  void on_end(const Attempt& attempt, Time now, Ending /*ending*/) override { change(attempt, now, -1); }

  /// By device name.
  [[nodiscard]] const std::map<std::string, DeviceHours>& hours() const { return hours_; }

 private:
  struct Node {
    Resources held;
    Totals asked{};
    Time since;
  };
  void change(const Attempt& attempt, Time now, int sign);

  const Platform& platform_;
  const Requests& requests_;
  Window window_;
  std::vector<Node> nodes_;
  std::map<std::string, DeviceHours> hours_;
};

}  // namespace tercel
