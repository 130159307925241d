#include "task.h"
// SAYS: the lambda reads its closure after its lifetime has ended
// CAUSE: Captures live in the closure
Task greet(int guests) {
  return [guests]() -> Task { // MADE DIED
    std::printf("%d\n", guests); // ACCESS
    co_return;
  }();
}
int main() { greet(3).handle.resume(); }
