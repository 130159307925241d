#include <coroutine>
#include <cstdio>
struct Failing : std::suspend_always {
  void await_resume() { throw 7; }
};
struct Task {
  struct promise_type {
    Task get_return_object() { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
    std::suspend_never initial_suspend() { return {}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() { throw; }
  };
  std::coroutine_handle<> frame;
};
struct [[clang::trivial_abi]] Ticket { ~Ticket() {} };
Task work(Ticket) {
  try { co_await Failing{}; } catch (int) {}
  co_await Failing{};
}
int main() {
  Task task = work({});
  task.frame.resume();
  try { task.frame.resume(); } catch (int error) { std::printf("caught %d\n", error); }
  task.frame.destroy();
}
