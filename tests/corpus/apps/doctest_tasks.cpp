// Unit tests of a task and a generator, under doctest. With -DWITHOUT_MAIN it is a test file that has no main.
#ifndef WITHOUT_MAIN
#define DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN
#endif
#include "../../oracle/programs/task.h"
#include <doctest/doctest.h>
#include <stdexcept>
#include <string>

Task<int> half(int n) { if (n % 2) throw std::invalid_argument("odd"); co_return n / 2; }
Task<int> quarter(int n) { co_return co_await half(co_await half(n)); }
Generator<std::string> prefixes(std::string word) { for (size_t n = 1; n <= word.size(); ++n) co_yield word.substr(0, n); }

TEST_CASE("tasks pass on results") {
  CHECK(quarter(12).run() == 3);
  REQUIRE_EQ(half(8).run(), 4);
}
TEST_CASE("tasks pass on exceptions") {
  CHECK_THROWS_AS(quarter(6).run(), std::invalid_argument);
  CHECK_THROWS_WITH(half(1).run(), "odd");
}
TEST_CASE("generators") {
  auto all = prefixes("abc");
  REQUIRE(*all.next() == "a");
  SUBCASE("run to their end") { all.next(); CHECK(*all.next() == "abc"); CHECK_FALSE(all.next()); }
  SUBCASE("can be dropped") { CHECK(all.next()->size() == doctest::Approx(2.0)); }
}
