#include <fmt/format.h>
#include <rapidcheck.h>

#include "tests/support/support.h"
#include "workloads/attempts.h"
#include "workloads/formats/read_trace.h"

using namespace tercel;
using namespace tercel::test;

namespace {

History history_in(const std::string& text) {
  InputFile file("text", text);
  return read_history(file);
}

}  // namespace

TEST_CASE("any job name comes back whole from sacct, and moves no other value") {
  REQUIRE(rc::check([] {
    const std::string delimiter = *rc::gen::element<std::string>("|", "|#", "^");
    const auto letters = rc::gen::elementOf(std::string("ab1|#^,=:.é-"));
    const auto names =
        *rc::gen::nonEmpty(rc::gen::container<std::vector<std::string>>(rc::gen::container<std::string>(letters)));
    std::string text = fmt::format("JobID{0}JobName{0}User{0}Submit{0}Elapsed{0}NCPUS{0}State\n", delimiter);
    for (size_t i = 0; i < names.size(); ++i)
      text += fmt::format("{1}{0}x{2}x{0}ann{0}{3}{0}00:01:00{0}{1}{0}COMPLETED\n", delimiter, i + 1, names[i],
                          1700000000 + i);
    const Trace trace = settle(history_in(text), Sizes::kRequested);
    RC_ASSERT(trace.jobs.size() == names.size());
    for (size_t i = 0; i < names.size(); ++i) {
      RC_ASSERT(trace.names[trace.jobs[i].name] == "x" + names[i] + "x");
      RC_ASSERT(trace.ask_of(trace.jobs[i]).cores == i + 1);
    }
  }));
}

TEST_CASE("a damaged trace is refused, or else each of its lines is in the ledger") {
  const std::string whole = text_of(TERCEL_SOURCE "/tests/fixtures/trace-1.txt");
  REQUIRE(rc::check([&] {
    std::string text = whole;
    for (int edits = *rc::gen::inRange(1, 4); edits > 0; --edits) {
      const size_t at = *rc::gen::resize(100, rc::gen::inRange(whole.find('\n') + 1, text.size()));
      if (text[at] != '\n') text[at] = *rc::gen::elementOf(std::string("09x-.:|= "));
    }
    try {
      const Trace trace = history_in(text).trace;
      RC_ASSERT(trace.jobs.size() + trace.rows.dropped.total() + trace.rows.passed_over.total() == 5U);
    } catch (const InputError& error) {
      RC_ASSERT(std::string_view(error.what()).starts_with("text:"));
    }
  }));
}
