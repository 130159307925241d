#include <coroutine>
#include <cstdio>
#include <cstdlib>
struct [[clang::trivial_abi]] Task {
  struct promise_type {
    static void *operator new(std::size_t size) noexcept { return std::malloc(size); }
    static void operator delete(void *frame) { std::free(frame); }
    static Task get_return_object_on_allocation_failure() { return Task{0}; }
    Task get_return_object() { return Task{42}; }
    std::suspend_never initial_suspend() { return {}; }
    std::suspend_never final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() {}
  };
  int id;
  Task(int id) : id(id) {}
  Task(Task &&other) : id(other.id) { other.id = -1; }
  ~Task() { std::printf("drop %d\n", id); }
};
Task work() { co_return; }
int main() { Task task = work(); std::printf("got %d\n", task.id); }
