#include <coroutine>
#include <cstdio>
#include <cstdlib>
struct Proxy { long id; ~Proxy() {} };
struct Task {
  struct promise_type {
    static void *operator new(std::size_t size) noexcept { return std::malloc(size); }
    static void operator delete(void *frame) { std::free(frame); }
    static Task get_return_object_on_allocation_failure() { return Proxy{0}; }
    Proxy get_return_object() { return {42}; }
    std::suspend_always initial_suspend() { return {}; }
    std::suspend_never final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() {}
  };
  long id;
  Task(const Proxy &proxy) : id(proxy.id) {}
};
Task work() { co_return; }
int main() { std::printf("got %ld\n", work().id); }
