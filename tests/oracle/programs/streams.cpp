// Streams, standard exceptions, libm, the clock, order by address, and a C function that only LLVM knows.
#include "task.h"
#include <chrono>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <iomanip>
#include <iostream>
#include <set>
#include <sstream>
#include <stdexcept>
#include <string>
#include <unordered_map>

struct Noisy {
  std::string name;
  ~Noisy() { std::cout << "~" << name << " at " << this << std::endl; }
};

Task<std::string> format(double x, Noisy noisy) {
  std::ostringstream text;
  text << std::setw(8) << std::sin(x) << ' ' << noisy.name;
  if (x > 2) throw std::runtime_error("too large: " + std::to_string(int(x)));
  co_return text.str();
}

Generator<int> by_address() {
  int first = 1;
  long between = std::atoi("12");
  int second = 2;
  std::set<int *> ordered{&first, &second};
  co_yield between;
  for (int *each : ordered) std::cout << (each == &first || each == &second);
}

Task<int> all() {
  auto start = std::chrono::steady_clock::now();
  char buffer[32] = "ab";
  memccpy(buffer + 2, "cd", 0, 8);
  std::unordered_map<int, int> seen;
  for (int i = 0; i < 4; ++i) {
    try { std::cout << co_await format(i, Noisy{"noisy"}) << buffer << '\n'; }
    catch (const std::exception &error) { std::cerr << error.what() << std::endl; }
  }
  auto numbers = by_address();
  while (auto *number = numbers.next()) std::cout << *number << '\n';
  co_return std::chrono::steady_clock::now() < start;
}

int main() { return all().run(); }
