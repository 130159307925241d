#include "task.h"
// SAYS: sum() reads a heap object after it was freed
#include <span>
#include <vector>
Task sum(std::span<const int> numbers) {
  std::printf("%d\n", numbers[0] + numbers[1]); // ACCESS
  co_return;
}
int main() {
  Task task = sum(std::vector<int>{1, 2}); // MADE DIED
  task.handle.resume();
}
