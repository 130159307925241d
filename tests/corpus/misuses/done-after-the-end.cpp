#include "task.h"
// SAYS: main() asks done() of work() after its frame was freed
// CAUSE: frees its own frame
Detached work() { co_return; } // DIED
int main() {
  Detached task = work(); // MADE
  task.handle.resume();
  return task.handle.done(); // ACCESS
}
