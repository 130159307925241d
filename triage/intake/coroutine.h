// corotriage's stand-in for <coroutine>, for a target whose own headers are not on the machine.
#pragma once

namespace std {

template <class Result, class...> struct coroutine_traits {};

template <class Result, class... Arguments>
  requires requires { typename Result::promise_type; }
struct coroutine_traits<Result, Arguments...> {
  using promise_type = typename Result::promise_type;
};

template <class Promise = void> struct coroutine_handle {
  constexpr coroutine_handle() noexcept = default;
  constexpr coroutine_handle(decltype(nullptr)) noexcept {}

  static constexpr coroutine_handle from_address(void *address) noexcept {
    coroutine_handle handle;
    handle.frame = address;
    return handle;
  }

  template <class Own = Promise> static coroutine_handle from_promise(Own &promise) noexcept {
    Promise &own = promise;
    return from_address(__builtin_coro_promise((void *)__builtin_addressof(own), alignof(Promise), true));
  }

  decltype(auto) promise() const {
    return *static_cast<Promise *>(__builtin_coro_promise(frame, alignof(Promise), false));
  }

  template <class Erased>
    requires(__is_same(Erased, void) && !__is_same(Promise, void))
  constexpr operator coroutine_handle<Erased>() const noexcept {
    return coroutine_handle<Erased>::from_address(frame);
  }

  constexpr void *address() const noexcept { return frame; }
  constexpr explicit operator bool() const noexcept { return frame != nullptr; }
  bool done() const { return __builtin_coro_done(frame); }
  void resume() const { __builtin_coro_resume(frame); }
  void operator()() const { __builtin_coro_resume(frame); }
  void destroy() const { __builtin_coro_destroy(frame); }

private:
  void *frame = nullptr;
};

constexpr bool operator==(coroutine_handle<> left, coroutine_handle<> right) noexcept {
  return left.address() == right.address();
}

struct noop_coroutine_promise {};
using noop_coroutine_handle = coroutine_handle<noop_coroutine_promise>;

inline noop_coroutine_handle noop_coroutine() noexcept {
  return noop_coroutine_handle::from_address(__builtin_coro_noop());
}

struct suspend_never {
  constexpr bool await_ready() const noexcept { return true; }
  constexpr void await_suspend(coroutine_handle<>) const noexcept {}
  constexpr void await_resume() const noexcept {}
};

struct suspend_always {
  constexpr bool await_ready() const noexcept { return false; }
  constexpr void await_suspend(coroutine_handle<>) const noexcept {}
  constexpr void await_resume() const noexcept {}
};

} // namespace std
