#include <coroutine>
#include <cstdio>
struct Closing : std::suspend_always {
  ~Closing() { std::puts("drop"); }
};
struct Task {
  struct promise_type {
    Task get_return_object() { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
    std::suspend_always initial_suspend() { return {}; }
    Closing final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() { throw; }
  };
  std::coroutine_handle<> frame;
};
Task work() {
  throw 7;
  co_return;
}
int main() {
  Task task = work();
  try { task.frame.resume(); } catch (int) { std::puts("caught"); }
  task.frame.destroy();
  std::puts("end");
}
