#include "task.h"
// SAYS: the lambda reads a heap object after it was freed
// CAUSE: Captures live in the closure
int main() {
  auto *closure = new auto([n = 3]() -> Task { // MADE
    std::printf("%d\n", n); // ACCESS
    co_return;
  });
  Task task = (*closure)();
  delete closure; // DIED
  task.handle.resume();
}
