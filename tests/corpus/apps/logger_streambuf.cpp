// A log that coroutines on two threads write to through a stream buffer of its own.
#include "../../oracle/programs/task.h"
#include <algorithm>
#include <iomanip>
#include <iostream>
#include <iterator>
#include <map>
#include <mutex>
#include <semaphore>
#include <sstream>
#include <thread>
#include <vector>

class Lines : public std::streambuf {
  std::string line;
  int overflow(int c) override {
    if (c != '\n') line.push_back(c);
    else { std::lock_guard lock(mutex); all.push_back(std::exchange(line, {})); }
    return c;
  }
public:
  static inline std::mutex mutex;
  static inline std::vector<std::string> all;
};
struct Log : private Lines, std::ostream { Log() : std::ostream(this) {} };

struct Money { long cents; };
std::ostream &operator<<(std::ostream &out, Money money) {
  auto flags = out.flags();
  char fill = out.fill('0');
  out << std::showpos << money.cents / 100 << std::noshowpos << '.' << std::setw(2) << std::labs(money.cents % 100);
  out.flags(flags);
  out.fill(fill);
  return out;
}

struct NewThread : std::suspend_always {
  std::jthread &thread;
  void await_suspend(std::coroutine_handle<> h) { auto &target = thread; target = std::jthread([h] { h.resume(); }); }
};

Task<long> settle(char name, std::vector<long> amounts, std::jthread &thread, std::counting_semaphore<> &done) {
  Log log;
  log << name << "0 opens" << std::endl;
  co_await NewThread{{}, thread};
  long balance = 0;
  int number = 0;
  for (long amount : amounts) log << name << ++number << ' ' << Money{amount} << " gives " << Money{balance += amount} << '\n';
  done.release();
  co_return balance;
}

int main() {
  std::ios::sync_with_stdio(false);
  std::cin.tie(nullptr);
  std::counting_semaphore<> done(0);
  std::jthread threads[2];
  auto a = settle('a', {1050, -205, 7}, threads[0], done), b = settle('b', {-900, 12345}, threads[1], done);
  a.handle.resume();
  b.handle.resume();
  done.acquire();
  done.acquire();
  for (auto &thread : threads) thread.join();
  std::ranges::sort(Lines::all);
  std::ranges::copy(Lines::all, std::ostream_iterator<std::string>(std::cout, "\n"));
  std::stringstream captured;
  auto *terminal = std::cout.rdbuf(captured.rdbuf());
  std::cout << Money{a.await_resume() + b.await_resume()};
  std::cout.rdbuf(terminal);
  std::cout << "total " << captured.rdbuf() << std::endl;
}
