#include "subject.h"
#include <catch2/catch.hpp>

TEST_CASE("steps") {
  auto all = steps(777);
  REQUIRE(*all.next() == 1);
  SECTION("to the end") { all.next(); CHECK_FALSE(all.next()); }
  SECTION("one more") { CHECK(*all.next() == 777); }
}
