#pragma once

#include <array>
#include <memory>
#include <string>

#include "base/units.h"

namespace cctz {
class time_zone;
}  // namespace cctz

namespace tercel {

/// A zone of the system's database. All times count from 1970, on its clocks or in UTC.
class TimeZone {
 public:
  /// Such as `America/Denver`. An unknown name is an InputError.
  explicit TimeZone(const std::string& name);

  [[nodiscard]] Duration local_of(Duration utc) const;
  /// The first and last instants at which its clocks showed that; they differ only in the hour that autumn repeats.
  /// A time that they skipped is an InputError.
  [[nodiscard]] std::array<Duration, 2> instants_of(Duration local) const;

 private:
  std::string name_;
  std::shared_ptr<cctz::time_zone> zone_;
};

}  // namespace tercel
