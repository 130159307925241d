#include "task.h"
// SAYS: ~Guard() reads the local 'depth' of start() after its lifetime has ended
struct Guard {
  int &depth;
  ~Guard() { --depth; } // ACCESS
};
Task work(int &depth) {
  Guard guard{depth};
  co_await std::suspend_always{};
}
Task start() {
  int depth = 1; // MADE
  Task task = work(depth);
  task.handle.resume();
  return task;
} // DIED
int main() { start().handle.destroy(); }
