#include <coroutine>
#include <cstdio>
#include <cstring>
using Handle = std::coroutine_handle<>;
alignas(16) unsigned char pool[512];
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
    static void *operator new(std::size_t) { return pool; }
    static void operator delete(void *) { std::memset(pool, 0xAB, sizeof pool); }
    Task get_return_object() { throw 7; }
    std::suspend_always initial_suspend() { return {}; }
    Closing final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() {}
  };
};
Task work() { co_await Park{}; }
int main() {
  try { work(); } catch (int error) { std::printf("caught %d\n", error); }
}
