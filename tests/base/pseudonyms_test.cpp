#include "base/pseudonyms.h"

#include <cstdlib>
#include "tests/support/catch.h"

namespace tercel::test {

TEST_CASE("the user's key is read when it is first needed, once for all copies") {
  const UserKey key;
  const std::vector<UserKey> copies(1, key);
  setenv("TERCEL_KEY", "the first key of two", 1);
  CHECK(key.pseudonyms().fingerprint() == Pseudonyms("the first key of two").fingerprint());
  setenv("TERCEL_KEY", "the second key of two", 1);
  CHECK(copies[0].pseudonyms().fingerprint() == Pseudonyms("the first key of two").fingerprint());
  CHECK(UserKey().pseudonyms().fingerprint() == Pseudonyms("the second key of two").fingerprint());
  unsetenv("TERCEL_KEY");
}

}  // namespace tercel::test
