// The return object is converted when the ramp is left, which clang 22 guards with llvm.coro.is_in_ramp.
#include <coroutine>
#include <cstdio>

struct Early {
  int *value;
};

struct Result {
  int value;
  Result(Early early) : value(*early.value) { std::puts("converted"); }

  struct promise_type {
    int value;
    promise_type() : value(1) {}
    Early get_return_object() { return {&value}; }
    std::suspend_never initial_suspend() { return {}; }
    std::suspend_never final_suspend() noexcept { return {}; }
    void return_value(int result) { value = result; }
    void unhandled_exception() {}
  };
};

std::coroutine_handle<> waiting;

struct Maybe {
  bool ready;
  bool await_ready() { return ready; }
  void await_suspend(std::coroutine_handle<> handle) { waiting = handle; }
  void await_resume() {}
};

Result seven(bool ready) {
  co_await Maybe{ready};
  co_return 7;
}

int main() {
  std::printf("%d\n", seven(true).value);
  std::printf("%d\n", seven(false).value);
  waiting.resume();
}
