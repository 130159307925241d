// Coroutines that move between threads by every common means. What it prints does not depend on the schedule.
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <coroutine>
#include <cstdio>
#include <latch>
#include <mutex>
#include <pthread.h>
#include <semaphore>
#include <shared_mutex>
#include <thread>

using namespace std::chrono_literals;
using Handle = std::coroutine_handle<>;

struct Job {
  struct promise_type {
    Job get_return_object() { return {}; }
    std::suspend_never initial_suspend() { return {}; }
    std::suspend_never final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() {}
  };
};

struct ByCondition {
  std::mutex mutex;
  std::condition_variable filled;
  Handle slot;
  void put(Handle h) { std::lock_guard lock(mutex); slot = h; filled.notify_one(); }
  Handle get() { std::unique_lock lock(mutex); filled.wait(lock, [&] { return bool(slot); }); return slot; }
};
struct BySpinning {
  std::atomic<void *> slot{};
  void put(Handle h) { slot.store(h.address()); }
  Handle get() { while (!slot.load()) {} return Handle::from_address(slot.load()); }
};
struct ByWaiting : BySpinning {
  void put(Handle h) { slot.store(h.address()); slot.notify_one(); }
  Handle get() { slot.wait(nullptr); return Handle::from_address(slot.load()); }
};
struct BySleeping : BySpinning {
  Handle get() { while (!slot.load()) std::this_thread::sleep_for(50ms); return Handle::from_address(slot.load()); }
};
struct BySemaphore {
  std::binary_semaphore filled{0};
  Handle slot;
  void put(Handle h) { slot = h; filled.release(); }
  Handle get() { filled.acquire(); return slot; }
};
struct ByPolling {
  std::shared_mutex mutex;
  Handle slot;
  void put(Handle h) { std::unique_lock lock(mutex); slot = h; }
  Handle get() { for (;;) { std::shared_lock lock(mutex); if (slot) return slot; } }
};

template <class Box> struct MoveTo : std::suspend_always {
  Box &box;
  void await_suspend(Handle h) { box.put(h); }
};

struct Visits { int count = 0; ~Visits() { std::printf("%d visits\n", count); } };
thread_local Visits visits;
[[gnu::noinline]] int visit() { return ++visits.count; }
std::once_flag once;

template <class Box> Job travel(Box &box, const char *name) {
  int before = visit();
  co_await MoveTo<Box>{{}, box};
  std::call_once(once, [] { std::puts("once"); });
  std::printf("%s %d %d\n", name, before, visit());
}

template <class Box> void trip(const char *name) {
  Box box;
  std::thread other([&] { box.get().resume(); });
  travel(box, name);
  other.join();
}

int main() {
  trip<ByCondition>("condition");
  trip<BySpinning>("spinning");
  trip<ByWaiting>("waiting");
  trip<BySleeping>("sleeping");
  trip<BySemaphore>("semaphore");
  trip<ByPolling>("polling");

  ByCondition unused;
  std::unique_lock lock(unused.mutex);
  auto start = std::chrono::steady_clock::now();
  bool is_woken = unused.filled.wait_for(lock, 20ms, [] { return false; });
  std::printf("woken %d, late %d\n", is_woken, std::chrono::steady_clock::now() - start >= 20ms);

  static std::latch met(2);
  pthread_t thread;
  void *result;
  pthread_create(&thread, nullptr, [](void *given) { met.arrive_and_wait(); return given; }, (void *)"joined");
  met.arrive_and_wait();
  pthread_join(thread, &result);
  std::puts((const char *)result);
}
