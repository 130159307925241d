#include "task.h"
// SAYS: main() reads the local 'count' of work() after its lifetime has ended
// CAUSE: destroy() ends the frame
int *published;
Task work() {
  int count = 3; // MADE
  published = &count;
  co_await std::suspend_always{};
}
int main() {
  Task task = work();
  task.handle.resume();
  task.handle.destroy(); // DIED
  return *published; // ACCESS
}
