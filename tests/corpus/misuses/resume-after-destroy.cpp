#include "task.h"
// SAYS: main() resumes work() after its frame was freed
// CAUSE: destroy() ends the frame
Task work() { co_return; }
int main() {
  Task task = work(); // MADE
  task.handle.destroy(); // DIED
  task.handle.resume(); // ACCESS
}
