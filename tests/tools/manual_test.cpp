#include "base/child_process.h"
#include "tests/support/folder.h"

using namespace tercel;
using namespace tercel::test;

namespace {

/// Every `console` block of a page, in order. A block that opens with a file's name is saved first.
std::string commands_of(const std::string& page) {
  return fmt::format(R"(awk '/^```/ {{ kind = substr($0, 4); file = ""; is_first = 1; next }}
      kind != "" && is_first && /^(#|\/\/) [A-Za-z_]*\.[a-z]*$/ {{ file = $2; printf "" > file; next }} {{ is_first = 0 }}
      file {{ print > file }} kind == "console" && sub(/^\$ /, "") {{ print }}' {}/{} > commands.sh
      test -s commands.sh; bash -e commands.sh)",
                     TERCEL_SOURCE, page);
}

}  // namespace

TEST_CASE_METHOD(Folder, "the manual's commands run") {
  for (const char* page : {"README.md", "docs/platforms.md", "docs/traces.md", "docs/formats.md", "docs/scenarios.md",
                           "docs/predicting.md", "docs/projection.md", "docs/backtest.md", "docs/slurm.md",
                           "docs/studies.md", "docs/pricing.md", "docs/buying.md"})
    succeeds(commands_of(page));
}

TEST_CASE_METHOD(Folder, "the manual's commands for researchers run, with Tercel installed elsewhere") {
  succeeds("cmake --install " + companion_path("..") + " --prefix first && mv first installed");
  for (const char* page : {"docs/research.md", "docs/policies.md", "docs/python.md", "docs/exports.md"})
    succeeds("export PATH=$PWD/installed/bin:$PATH\n" + commands_of(page));
  // A researcher's program finds the companions, and gives the program's own results.
  succeeds(
      "cmp <(build/my-tercel predict hpl --size 2e5 --device h100-sxm --devices 64) <(tercel predict hpl --size 2e5 "
      "--device h100-sxm --devices 64)");
  refuses("tercel explain one 1", "policy has changed");
}
