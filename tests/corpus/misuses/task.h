#include <coroutine>
#include <cstdio>

template <class Final> struct Coroutine {
  struct promise_type {
    int value = 0;
    Coroutine get_return_object() { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
    std::suspend_always initial_suspend() noexcept { return {}; }
    Final final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() {}
  };
  std::coroutine_handle<promise_type> handle;
};
using Task = Coroutine<std::suspend_always>;
using Detached = Coroutine<std::suspend_never>;
