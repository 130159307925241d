#include "subject.h"
#include <gtest/gtest.h>

struct Steps : testing::Test {
  int key = 0;
  void SetUp() override { key = 777; }
};
TEST_F(Steps, HaveASecond) {
  ASSERT_TRUE(steps(key).next());
  EXPECT_EQ(second(key), 777);
}
