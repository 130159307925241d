#include "task.h"
// SAYS: show() reads a temporary of main() after its lifetime has ended
// CAUSE: the frame holds only the address
Task show(const int &number) {
  std::printf("%d\n", number); // ACCESS
  co_return;
}
int main() {
  Task task = show(4); // MADE DIED
  task.handle.resume();
}
