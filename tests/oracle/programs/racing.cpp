// Two coroutines print from two threads, in an order that nothing fixes.
#include <coroutine>
#include <cstdio>
#include <thread>

struct Job {
  struct promise_type {
    Job get_return_object() { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
    std::suspend_always initial_suspend() { return {}; }
    std::suspend_never final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() {}
  };
  std::coroutine_handle<> handle;
};

int last;

Job count(int id) {
  for (int turn = 0; turn < 3; ++turn) {
    std::printf("%d after %d\n", id, last);
    last = id;
    std::this_thread::yield();
  }
  co_return;
}

int main() {
  std::thread one(count(1).handle), two(count(2).handle);
  std::puts("started");
  one.join();
  two.join();
}
