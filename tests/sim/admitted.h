#pragma once

#include "tests/support/support.h"

namespace tercel::test {

/// One job, of 100 s unless its columns say otherwise.
struct Admitted {
  Admitted(const std::string& platform, const std::string& columns, const std::string& values,
           const std::vector<std::string>& settings = {})
      : prepared(columns.find("runtime") == std::string::npos
                     ? prepared_of(platform, "submit,runtime," + columns + "\n0,100," + values, settings)
                     : prepared_of(platform, "submit," + columns + "\n0," + values, settings)) {}

  [[nodiscard]] const Option& option() const { return prepared.projected.jobs.requests.options.at(0); }
  [[nodiscard]] Duration limit() const { return option().estimate; }
  [[nodiscard]] const Shape& shape() const { return prepared.projected.jobs.requests.shapes[option().shape]; }
  [[nodiscard]] std::string partition() const { return prepared.platform.partitions[shape().partition].name; }
  [[nodiscard]] std::string obstacle() const { return prepared.projected.rejected.entries().at(0).reason; }
  [[nodiscard]] double seconds() const { return in_seconds(prepared.projected.jobs.records[0].runtime); }

  Prepared prepared;
};

}  // namespace tercel::test
