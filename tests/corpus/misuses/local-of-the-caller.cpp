#include "task.h"
// SAYS: count() writes to the local 'total' of start() after its lifetime has ended
// CAUSE: the frame holds only the address
Task count(int &total) {
  total = 1; // ACCESS
  co_return;
}
Task start() {
  int total = 0; // MADE
  return count(total);
} // DIED
int main() { start().handle.resume(); }
