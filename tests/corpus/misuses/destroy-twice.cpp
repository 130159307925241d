#include "task.h"
// SAYS: ~Owner() destroys work() after its frame was freed
Task work() { co_return; }
struct Owner {
  Task task;
  ~Owner() { task.handle.destroy(); } // ACCESS DIED
};
int main() {
  Owner first{work()}; // MADE
  Owner second = first;
}
