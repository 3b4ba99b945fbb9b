#pragma once

#include <nlohmann/json.hpp>

#include "tests/support/support.h"

namespace tercel::test {

/// What `tercel inspect --json` says, given these arguments.
inline nlohmann::json inspected(const std::string& arguments) {
  const Finished finished = shell("tercel inspect --json " + arguments);
  INFO(finished.errors);
  REQUIRE(finished.status == 0);
  return nlohmann::json::parse(finished.out);
}

}  // namespace tercel::test
