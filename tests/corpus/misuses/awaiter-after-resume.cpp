#include "task.h"
// SAYS: await_suspend() writes to a temporary of work() after its lifetime has ended
struct AtOnce : std::suspend_always {
  int calls = 0;
  void await_suspend(std::coroutine_handle<> handle) {
    handle.resume();
    calls = 1; // ACCESS
  }
};
Detached work() { co_await AtOnce{}; } // MADE DIED
int main() { work().handle.resume(); }
