#include <coroutine>
#include <cstdio>
#include <cstring>
alignas(16) unsigned char pool[512];
struct [[clang::trivial_abi]] Task {
  struct promise_type {
    static void *operator new(std::size_t) { return pool; }
    static void operator delete(void *) { std::memset(pool, 0xAB, sizeof pool); }
    Task get_return_object() { return Task{42}; }
    std::suspend_never initial_suspend() { return {}; }
    std::suspend_never final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() {}
  };
  int id;
  Task(int id) : id(id) {}
  Task(Task &&other) : id(other.id) {}
  ~Task() {}
};
Task work() { co_return; }
int main() { std::printf("got %d\n", work().id); }
