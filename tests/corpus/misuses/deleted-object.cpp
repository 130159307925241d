#include "task.h"
// SAYS: serve() reads a heap object after it was freed
// CAUSE: the frame holds only the address
#include <memory>
struct Server {
  int port = 80;
  Task serve() {
    std::printf("%d\n", port); // ACCESS
    co_return;
  }
};
int main() {
  auto server = std::make_unique<Server>(); // MADE
  Task task = server->serve();
  server.reset(); // DIED
  task.handle.resume();
}
