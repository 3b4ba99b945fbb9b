#include "base/names.h"

#include <rapidcheck.h>

#include "tests/support/support.h"

using namespace tercel;

TEST_CASE("names are numbered as a plain map would number them") {
  CHECK(rc::check([] {
    // Few letters and all short lengths, so that texts often differ in one place or only in size.
    const auto letter = rc::gen::element<char>('\0', 'a', '\xFF');
    Names names;
    std::map<std::string, NameId> plain{{"", kNoName}};
    for (int i = 0; i < 200; ++i) {
      const auto text = *rc::gen::container<std::string>(*rc::gen::resize(100, rc::gen::inRange(0, 11)), letter);
      RC_ASSERT(names.intern(text) == plain.try_emplace(text, plain.size()).first->second);
    }
  }));
}
