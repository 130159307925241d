// Coroutines that hop to worker threads, and hand their results back through std::future.
#include "../../oracle/programs/task.h"
#include <condition_variable>
#include <deque>
#include <future>
#include <iostream>
#include <mutex>
#include <numeric>
#include <shared_mutex>
#include <sstream>
#include <thread>
#include <unordered_set>
#include <vector>

class Workers {
  std::mutex mutex;
  std::condition_variable_any ready;
  std::deque<std::coroutine_handle<>> queue;
  std::vector<std::jthread> threads;
public:
  explicit Workers(int count) {
    while (count--) threads.emplace_back([this](std::stop_token stop) {
      for (std::unique_lock lock(mutex); ready.wait(lock, stop, [&] { return !queue.empty(); }); lock.lock()) {
        auto next = queue.front();
        queue.pop_front();
        lock.unlock();
        next.resume();
      }
    });
  }
  bool await_ready() { return false; }
  void await_suspend(std::coroutine_handle<> h) { std::lock_guard lock(mutex); queue.push_back(h); ready.notify_one(); }
  void await_resume() {}
};

template <class T, class... A> struct std::coroutine_traits<std::future<T>, A...> {
  struct promise_type : std::promise<T> {
    std::future<T> get_return_object() { return this->get_future(); }
    std::suspend_never initial_suspend() noexcept { return {}; }
    std::suspend_never final_suspend() noexcept { return {}; }
    void return_value(T value) { this->set_value(std::move(value)); }
    void unhandled_exception() { this->set_exception(std::current_exception()); }
  };
};

std::shared_mutex seen_mutex;
std::unordered_set<long> seen;

Task<long> collatz(Workers &workers, long n) {
  if (n < 1) throw std::domain_error("not positive: " + std::to_string(n));
  long steps = 0;
  for (; n != 1; ++steps, n = n % 2 ? 3 * n + 1 : n / 2) {
    if (steps % 4 == 0) co_await workers;
    std::unique_lock lock(seen_mutex);
    seen.insert(n);
  }
  co_return steps;
}

std::future<std::string> describe(Workers &workers, long n) {
  std::ostringstream text;
  text << n << " takes ";
  co_await workers;
  text << co_await collatz(workers, n) << " steps";
  co_return text.str();
}

int main() {
  Workers workers(2);
  std::vector<std::future<std::string>> answers;
  for (long n : {6, 7, 0, 12}) answers.push_back(describe(workers, n));
  for (auto &answer : answers) try { std::cout << answer.get() << '\n'; } catch (const std::logic_error &error) { std::cout << error.what() << '\n'; }
  auto total = std::async(std::launch::async, [] { std::shared_lock lock(seen_mutex); return std::reduce(seen.begin(), seen.end()); });
  std::cout << "sum " << total.get() << std::endl;
  auto abandoned = std::promise<int>().get_future();
  try { abandoned.get(); } catch (const std::future_error &error) { std::cout << error.what() << '\n'; }
}
