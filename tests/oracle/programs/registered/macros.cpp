#include "subject.h"
#include <cstdio>
#include <functional>
#include <vector>

std::vector<std::function<void()>> tests;
struct Add { Add(std::function<void()> test) { tests.push_back(test); } };

static void throws() { throw 1; }
static Add first(throws), other([] { std::printf("%d\n", second(777)); });
