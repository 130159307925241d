// A discrete-event simulation with seeded random numbers, a printf-style logger and pooled memory.
#include "../../oracle/programs/task.h"
#include <chrono>
#include <cmath>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <memory_resource>
#include <queue>
#include <random>
#include <string>
#include <vector>
using namespace std::chrono_literals;

std::chrono::microseconds now;
void say(const char *format, ...) {
  char line[120];
  va_list arguments;
  va_start(arguments, format);
  std::vsnprintf(line, sizeof line, format, arguments);
  va_end(arguments);
  std::printf("[%8.3f ms] %s\n", std::chrono::duration<double, std::milli>(now).count(), line);
}
double mean(int count, ...) {
  va_list arguments;
  va_start(arguments, count);
  double sum = 0;
  for (int i = 0; i < count; ++i) sum += va_arg(arguments, double);
  va_end(arguments);
  return sum / count;
}

struct Wakeup {
  std::chrono::microseconds at;
  std::coroutine_handle<> who;
  bool operator<(const Wakeup &other) const { return at > other.at; }
};
std::priority_queue<Wakeup> agenda;
struct Delay : std::suspend_always {
  std::chrono::microseconds length;
  void await_suspend(std::coroutine_handle<> h) { agenda.push({now + length, h}); }
};

Task<double> customer(std::pmr::string name, std::minstd_rand &random, std::pmr::memory_resource *pool) {
  std::pmr::vector<double> waits(pool);
  std::exponential_distribution<> service(0.5);
  for (int visit = 0; visit < 3; ++visit) {
    waits.push_back(service(random));
    co_await Delay{{}, 1us * std::lround(1000 * waits.back())};
    say("%-24s visit %d took %.2f", name.c_str(), visit, waits.back());
  }
  double average = mean(3, waits[0], waits[1], waits[2]), squares = 0;
  for (double wait : waits) squares += std::pow(wait - average, 2);
  co_return std::sqrt(squares / 3);
}

int main() {
  std::pmr::unsynchronized_pool_resource pool;
  std::minstd_rand random(std::atoi("2024"));
  std::vector<Task<double>> customers;
  char names[] = "ada,a-customer-with-a-name,grace";
  for (char *name = std::strtok(names, ","); name; name = std::strtok(nullptr, ","))
    customers.push_back(customer({name, &pool}, random, &pool));
  for (auto &each : customers) each.handle.resume();
  while (!agenda.empty()) { auto next = agenda.top(); agenda.pop(); now = next.at; next.who.resume(); }
  double spreads[3];
  for (int i = 0; i < 3; ++i) spreads[i] = customers[i].await_resume();
  std::qsort(spreads, 3, sizeof(double), [](const void *a, const void *b) { return *(double *)a < *(double *)b ? -1 : 1; });
  say("spreads %g %g %Lg", spreads[0], spreads[1], (long double)spreads[2] / 3);
}
