#include <coroutine>
#include <cstdio>
using Handle = std::coroutine_handle<>;
struct Park {
  bool await_ready() { return false; }
  void await_suspend(Handle) {}
  void await_resume() {}
};
struct Closing {
  bool await_ready() noexcept { return false; }
  Handle await_suspend(Handle) noexcept { return std::noop_coroutine(); }
  void await_resume() noexcept {}
};
struct Task {
  struct promise_type {
    Task get_return_object() { throw 7; }
    std::suspend_always initial_suspend() { return {}; }
    Closing final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() {}
  };
};
struct [[clang::trivial_abi]] Ticket { ~Ticket() {} };
Task work(Ticket) { co_await Park{}; }
int main() {
  try { work({}); } catch (int error) { std::printf("caught %d\n", error); }
}
