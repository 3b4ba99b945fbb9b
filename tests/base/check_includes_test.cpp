#include <fmt/core.h>

#include <filesystem>
#include <fstream>

#include "base/child_process.h"
#include "tests/support/support.h"

namespace tercel::test {
namespace {

/// What the build says of a tree with one file; empty if it passes.
std::string complaint_about(const std::string& file, const std::string& text) {
  const std::filesystem::path root = scratch_path("tree");
  create_directories((root / file).parent_path());
  std::ofstream(root / file) << text;
  const auto [printed, has_passed] = output_of(fmt::format("cmake -DROOT={} -P {}", shell_word(root.string()),
                                                           shell_word(TERCEL_SOURCE "/cmake/check_includes.cmake")));
  CHECK(has_passed == printed.empty());
  return printed;
}

TEST_CASE("the build refuses an include from a folder that may not be used") {
  CHECK(complaint_about("models/a.h", "#include <vector>\n#include \"platforms/b.h\"\n").empty());
  CHECK(complaint_about("sim/scheduling/slurm/a.cpp", "#include \"sim/engine/b.h\"\n").empty());
  CHECK_THAT(complaint_about("models/a.h", "// a; b\n\n#include \"base/b.h\"\n#include \"workloads/b.h\"\n"),
             Contains("models/a.h:4: models may not use workloads"));
  CHECK_THAT(complaint_about("sim/engine/a.cpp", "#include <sim/results/b.h>\n"),
             Contains("sim/engine/a.cpp:1: sim/engine may not use sim/results"));
  CHECK_THAT(complaint_about("sim/scheduling/a.cpp", "#include <tercel/policy.h>\n"), Contains("not use sim/custom"));
  CHECK_THAT(complaint_about("base/a.proto", "import \"platforms/b.proto\";\n"), Contains("not use platforms"));
  CHECK_THAT(complaint_about("base/a.h", "#include \"../tools/b.h\"\n"), Contains("base/a.h:1: write"));
  CHECK_THAT(complaint_about("sim/new/a.h", ""), Contains("sim/new/a.h: its folder has no row"));
}

}  // namespace
}  // namespace tercel::test
