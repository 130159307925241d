// A task that is converted from its handle. A million transfers overflow the stack unless each is a tail call.
#include <coroutine>
#include <cstdio>

struct Task {
  struct promise_type;
  using Handle = std::coroutine_handle<promise_type>;

  struct Continue : std::suspend_always {
    std::coroutine_handle<> await_suspend(Handle done) noexcept { return done.promise().next; }
  };

  struct promise_type {
    long value = 0;
    std::coroutine_handle<> next = std::noop_coroutine();
    Handle get_return_object() { return Handle::from_promise(*this); }
    std::suspend_always initial_suspend() { return {}; }
    Continue final_suspend() noexcept { return {}; }
    void return_value(long result) { value = result; }
    void unhandled_exception() {}
  };

  Handle handle;
  Task(Handle handle) : handle(handle) {}
  ~Task() { handle.destroy(); }

  bool await_ready() { return false; }
  Handle await_suspend(std::coroutine_handle<> waiting) {
    handle.promise().next = waiting;
    return handle;
  }
  long await_resume() { return handle.promise().value; }
};

Task same(long number) { co_return number; }

Task sum(long count) {
  long total = 0;
  for (long number = 0; number < count; number++)
    total += co_await same(number);
  co_return total;
}

int main() {
  Task task = sum(1000000);
  task.handle.resume();
  std::printf("%ld\n", task.await_resume());
}
