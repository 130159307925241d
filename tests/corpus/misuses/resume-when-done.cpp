#include "task.h"
// SAYS: main() resumes a coroutine at its final suspend
Task work() { co_return; }
int main() {
  Task task = work();
  task.handle.resume();
  task.handle.resume(); // ACCESS
}
