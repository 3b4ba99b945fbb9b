#pragma once

#include <fmt/core.h>

#include <filesystem>

#include "tests/support/support.h"

namespace tercel::test {

/// Runs commands in a folder of their own that holds a small `jobs.csv`.
struct Folder {
  std::string path =
      std::filesystem::path(
          scratch_file("jobs.csv", "job_id,submit,runtime,nodes,account\nA,5,1800,2,x\nB,6,0.25,9999,y\n"))
          .parent_path();

  [[nodiscard]] Finished run(const std::string& commands) const {
    return shell(fmt::format("cd {}\n{}", path, commands));
  }
  [[nodiscard]] std::string read(const std::string& name) const { return text_of(path + "/" + name); }

  void succeeds(const std::string& commands) const {
    const Finished done = run(commands);
    INFO(commands << '\n' << done.out << done.errors);
    REQUIRE(done.status == 0);
  }
  void refuses(const std::string& commands, const std::string& cause) const {
    const Finished done = run(commands);
    CHECK(done.status == 2);
    CHECK_THAT(done.errors, Contains(cause));
  }
};

}  // namespace tercel::test
