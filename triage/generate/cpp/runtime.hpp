// The parts from which runtime.py puts a generated program together.

//: Task
#include <coroutine>
//: printf
#include <cstdio>
//: aligned_alloc
#include <cstdlib>
//: initializer_list
#include <initializer_list>
//: pthread_t
#include <pthread.h>
//: TRIVIAL_ABI
#if __has_cpp_attribute(clang::trivial_abi)
#define TRIVIAL_ABI [[clang::trivial_abi]]
#else
#define TRIVIAL_ABI
#endif
//: ELIDABLE
#if __has_cpp_attribute(clang::coro_await_elidable)
#define ELIDABLE [[clang::coro_await_elidable]]
#else
#define ELIDABLE
#endif
//: Handle
using Handle = std::coroutine_handle<>;
//: parked
Handle parked;
//: alive
int alive;
//: allocated
int allocated;
//: proxies
int proxies;
//: cancelled
bool cancelled;
//: interrupted
bool interrupted;
//: turn
thread_local int turn;
//: say
void say(const char *word, int value) { std::printf("%s %d\n", word, value); }
//: show
void show(int value) { say("value", value); }
//: expect
void expect(bool holds, const char *complaint) { if (!holds) std::puts(complaint); }
//: opaque
template <class T> T opaque(T value) { volatile T copy = value; return copy; }
//: same
[[gnu::noinline]] void same(const int *a, const int *b) { std::puts(a == b ? "same address" : "another address"); }
//: address_of_turn
int *(*volatile address_of_turn)() = [] { return &turn; };
//: Loud
struct Loud {
  int value;
  const Loud *self = this;
  Loud(int value) : value(value) { say("make", value); }
  Loud(const Loud &) = delete;
  ~Loud() { say("drop", get()); }
  int get() const { expect(self == this, "a Loud is not where it was made"); return value; }
  int plus(int other) const { return get() + other; }
};
//: Heap
// A new-expression must free its memory after an exception, but need not when its coroutine is destroyed.
struct alignas(16) Heap {
  Heap *next;
  static inline Heap *all;
  static inline int in_use;
  static void *allocate(std::size_t size) {
    Heap *cell = static_cast<Heap *>(::operator new(sizeof(Heap) + size));
    cell->next = all;
    all = cell;
    ++in_use;
    return cell + 1;
  }
  static void sweep() {
    expect(cancelled || in_use == 0, "a new-expression leaks");
    in_use = 0;
    while (Heap *cell = all) { all = cell->next; ::operator delete(cell); }
  }
};
//: Counted
struct Counted {
  int value;
  const Counted *self = this;
  Counted(int value) : value(value) { ++alive; }
  Counted(const Counted &other) : Counted(other.get()) {}
  ~Counted() { get(); --alive; }
  int get() const { expect(self == this, "a Counted is not where it was made"); return value; }
  int plus(int other) const { return get() + other; }
  static void *operator new(std::size_t size) { return Heap::allocate(size); } //? new
  static void *operator new[](std::size_t size) { return Heap::allocate(size); } //? new
  static void operator delete(void *) { --Heap::in_use; } //? new
  static void operator delete[](void *) { --Heap::in_use; } //? new
};
//: Ticket
struct TRIVIAL_ABI Ticket {
  int value;
  Ticket(int value) : value(value) { ++alive; }
  Ticket(const Ticket &other) : Ticket(other.value) {}
  ~Ticket() { --alive; }
  int get() const { return value; }
};
//: Small
struct Small { int value; float unused = 1; int get() const { return value; } };
//: Large
struct Large { int value; int zeros[9] = {}; int get() const { return opaque(this)->value + zeros[8]; } };
//: Wide
struct alignas(64) Wide {
  int value;
  int get() const {
    expect(reinterpret_cast<__UINTPTR_TYPE__>(opaque(this)) % 64 == 0, "a Wide is misaligned");
    return value;
  }
};
//: Pair
template <class T> struct Pair {
  T first, second;
  int get() const { return first.get() + second.get(); }
  static void *operator new(std::size_t size) { return Heap::allocate(size); } //? new
  static void operator delete(void *) { --Heap::in_use; } //? new
};
//: Derived
struct Derived : Pair<Counted> { Counted third; int get() const { return Pair::get() + third.get(); } };
//: Sum
struct Sum { int total; Sum(int a, int b) : total(a + b) {} };
//: Both
template <class T> struct Both { int total; Both(T a, T b) : total(a.get() + b.get()) {} };
//: add
template <class A, class B> int add(A a, B b) { return a.get() + b.get(); }
//: List
#if defined __clang__ || __GNUC__ > 12
template <class T> using List = std::initializer_list<T>;
#else // GCC 12 cannot compile an initializer_list beside a co_await.
template <class T> struct List {
  T items[2];
  const T *begin() const { return items; }
  const T *end() const { return items + 2; }
};
#endif
//: add_all
int add_all(const List<Counted> &list) { return list.begin()[0].get() + list.begin()[1].get(); }
//: value_of
template <class T> int value_of(const T &object) { return object.get(); }
//: consume
template <class T> int consume(T *object) { int value = object->get(); delete object; return value; }
//: consume_three
int consume_three(Counted *row) { int total = row[0].get() + row[1].get() + row[2].get(); delete[] row; return total; }
//: refused
bool refused;
//: refuse_if_odd
int refuse_if_odd(int value) { refused = value % 2; return value; }
//: throw_if_refused
void throw_if_refused() { if (refused) { refused = false; throw 98; } }
//: unpark
Handle unpark() { Handle next = parked; parked = {}; return next; }
//: cancel
void cancel() {
  std::puts("cancel");
  cancelled = true;
  parked = {}; //? !detached
  while (parked) unpark().destroy(); //? detached
}
//: destroy_root
void (*destroy_root)();
//: quit
[[gnu::noinline]] //? !inlining
void quit() {
  cancel();
  destroy_root(); //? !detached
}
//: hand_over
void (*volatile hand_over)(Handle) = [](Handle handle) { handle.resume(); }; //? !inlining
void hand_over(Handle handle) { handle.resume(); } //? inlining
//: Awaiter
struct Awaiter {
  int value;
  Counted guard{0}; //? counted-awaiters
  Awaiter(int value) : value(value) {}
  bool await_ready() { return false; }
  int await_resume() { return value; } //? !interrupts
  int await_resume() { //? interrupts
    if (!interrupted) return value; //? interrupts
    interrupted = false; //? interrupts
    throw 99; //? interrupts
  } //? interrupts
};
//: Park
struct Park : Awaiter {
  using Awaiter::Awaiter;
  void await_suspend(Handle handle) { parked = handle; }
};
//: ReadyIfEven
struct ReadyIfEven : Park {
  using Park::Park;
  bool await_ready() { return value % 2 == 0; }
};
//: ParkIfOdd
struct ParkIfOdd : Awaiter {
  using Awaiter::Awaiter;
  bool await_suspend(Handle handle) { if (value % 2) parked = handle; return value % 2; }
};
//: MemberOperator
struct MemberOperator { int value; Park operator co_await() { return value; } };
//: FreeOperator
struct FreeOperator { int value; };
Park operator co_await(FreeOperator operand) { return operand.value; }
//: TransferIfEven
struct TransferIfEven : Awaiter {
  using Awaiter::Awaiter;
  Handle await_suspend(Handle handle) {
    if (value % 2 == 0) return handle;
    parked = handle;
    return std::noop_coroutine();
  }
};
//: ResumeNow
struct ResumeNow : Awaiter {
  using Awaiter::Awaiter;
  void await_suspend(Handle handle) { ++value; hand_over(handle); }
};
//: ResumeNowOrDecline
struct ResumeNowOrDecline : Awaiter {
  using Awaiter::Awaiter;
  bool await_suspend(Handle handle) {
    if (++value % 3 == 0) return false;
    hand_over(handle);
    return true;
  }
};
//: ResumeNowAndTransfer
struct ResumeNowAndTransfer : Awaiter {
  using Awaiter::Awaiter;
  Handle await_suspend(Handle handle) { ++value; hand_over(handle); return std::noop_coroutine(); }
};
//: ThrowInReady
struct ThrowInReady : Park {
  using Park::Park;
  bool await_ready() { if (value % 2) throw value; return false; }
};
//: ThrowInSuspend
struct ThrowInSuspend : Awaiter {
  using Awaiter::Awaiter;
  void await_suspend(Handle handle) { if (value % 2) throw value; parked = handle; }
};
//: ThrowInTransfer
struct ThrowInTransfer : Awaiter {
  using Awaiter::Awaiter;
  Handle await_suspend(Handle handle) { if (value % 2) throw value; parked = handle; return std::noop_coroutine(); }
};
//: Quit
struct Quit : Awaiter {
  using Awaiter::Awaiter;
  void await_suspend(Handle handle) { parked = handle; if (value % 2) quit(); }
};
//: QuitWithBool
struct QuitWithBool : Awaiter {
  using Awaiter::Awaiter;
  bool await_suspend(Handle handle) { parked = handle; if (value % 2) quit(); return true; }
};
//: QuitAndTransfer
struct QuitAndTransfer : Awaiter {
  using Awaiter::Awaiter;
  Handle await_suspend(Handle handle) { parked = handle; if (value % 2) quit(); return std::noop_coroutine(); }
};
//: Produce
template <class T> struct Produce : Park {
  using Park::Park;
  T await_resume() { return Park::await_resume(); }
};
//: Borrow
template <class T> struct Borrow : Park {
  const T &object;
  Borrow(const T &object) : Park(0), object(object) {}
  int await_resume() { return Park::await_resume() + object.get(); }
};
//: Block
// A freed frame is painted and kept, so that a late read or write shows.
struct alignas(64) Block {
  std::size_t size;
  Block *next;
  static inline Block *freed;
  unsigned char *bytes() { return reinterpret_cast<unsigned char *>(this + 1); }
  static void *allocate(std::size_t size) {
    Block *block = static_cast<Block *>(std::aligned_alloc(64, (size + 127) / 64 * 64));
    block->size = size;
    ++allocated;
    return __builtin_memset(block->bytes(), 0xCD, size);
  }
  [[gnu::noinline]] static void release(void *frame, std::size_t size) {
    Block *block = static_cast<Block *>(frame) - 1;
    expect(block->size == size, "a frame is freed with another size");
    __builtin_memset(frame, 0xAB, block->size);
    --allocated;
    block->next = freed;
    freed = block;
  }
  static void sweep() {
    while (Block *block = freed) {
      bool is_intact = true;
      for (std::size_t at = 0; at < block->size; ++at) is_intact &= block->bytes()[at] == 0xAB;
      expect(is_intact, "a frame is written after it was freed");
      freed = block->next;
      std::free(block);
    }
  }
};
//: Outcome
struct Outcome { int value = 0; bool failed = false; };
Outcome outcome; //? detached
//: Opening
struct Opening : Awaiter {
  Loud loud{101};
  Opening() : Awaiter(0) {}
  bool await_ready() { return true; } //? eager
  void await_suspend(Handle) {}
};
//: Closing
struct Closing {
  Handle waiter;
  Loud loud{102}; //? promise-objects
  Closing(Handle waiter) noexcept : waiter(waiter) {}
  bool await_ready() noexcept { return false; } //? !detached
  bool await_ready() noexcept { return true; } //? detached
  void await_suspend(Handle) noexcept { parked = waiter; } //? end-parks
  void await_suspend(Handle) noexcept { if (waiter) hand_over(waiter); } //? end-resumes
  Handle await_suspend(Handle) noexcept { return waiter ? waiter : std::noop_coroutine(); } //? end-transfers
  void await_resume() noexcept {}
};
//: Proxy
struct Proxy {
  void *frame;
  Counted guard{0};
  Proxy(void *frame) : frame(frame) { ++proxies; }
  Proxy(const Proxy &other) : Proxy(other.frame) {}
  ~Proxy() { --proxies; }
};
//: Link
struct Link { void *frame; const Link *self = this; };
//: Task
struct Task { //? !elidable !task-in-registers
struct ELIDABLE Task { //? elidable !task-in-registers
struct TRIVIAL_ABI Task { //? !elidable task-in-registers
struct ELIDABLE TRIVIAL_ABI Task { //? elidable task-in-registers
  struct promise_type;
  using Frame = std::coroutine_handle<promise_type>;
  struct promise_type {
    Handle waiter;
    Outcome outcome; //? !detached
    Loud loud{100}; //? promise-objects
    Wide wide{0}; //? wide-promise
    Link link; //? referenced-return
    int owners = 0; //? converted-return !detached
    promise_type() { //? !sees-parameters
    template <class... Parameters> promise_type(Parameters &...) { //? sees-parameters
      throw_if_refused(); //? failed-start constructor-throws
    }
    ~promise_type() { if (waiter) parked = waiter; } //? detached
    static void *operator new(std::size_t size) { return Block::allocate(size); } //? allocator !nothrow-new !placed-new
    static void *operator new(std::size_t size) noexcept { return Block::allocate(size); } //? nothrow-new
    static void *operator new(std::size_t size, auto &...) { return Block::allocate(size); } //? placed-new
    static void operator delete(void *frame, std::size_t size) { Block::release(frame, size); } //? allocator
    static Task get_return_object_on_allocation_failure() { return Frame{}; } //? nothrow-new
    Task get_return_object() { //? !converted-return !referenced-return
    Proxy get_return_object() { //? converted-return
    Link &get_return_object() { //? referenced-return
      throw_if_refused(); //? failed-start return-object-throws
      return Frame::from_promise(*this); //? !converted-return !referenced-return
      return Frame::from_promise(*this).address(); //? converted-return
      link.frame = Frame::from_promise(*this).address(); //? referenced-return
      return link; //? referenced-return
    }
    template <class T> T &&await_transform(T &&operand) { return static_cast<T &&>(operand); } //? awaiters await-transform !nested
    std::suspend_always initial_suspend() { return {}; } //? !promise-objects !eager
    std::suspend_never initial_suspend() { return {}; } //? !promise-objects eager
    Opening initial_suspend() { return {}; } //? promise-objects
    Closing final_suspend() noexcept { return waiter; }
    Park yield_value(int value) { say("yield", value); return value; } //? yields
    template <class T> Borrow<T> yield_value(const T &object) { say("yield", object.get()); return object; } //? yields temporaries
    void return_value(int value) { outcome = {value, false}; } //? !void
    void return_void() { outcome = {}; } //? void
    void unhandled_exception() {
      try { throw; } catch (int error) { outcome = {error, true}; }
      if (!waiter) throw; //? rethrow
    }
  };
  Frame frame;
  Task(Frame frame) : frame(frame) {}
  Task(const Proxy &proxy) : frame(Frame::from_address(proxy.frame)) {} //? converted-return detached
  Task(const Proxy &proxy) : frame(Frame::from_address(proxy.frame)) { ++frame.promise().owners; } //? converted-return !detached
  Task(Link &link) : frame(Frame::from_address(link.frame)) { expect(link.self == &link, "a Link is copied"); } //? referenced-return
  Task(Task &&other) : frame(other.frame) { other.frame = {}; } //? !detached
  ~Task() { if (frame) frame.destroy(); } //? !detached
  bool await_ready() { return false; } //? nested !eager
  bool await_ready() { return !parked; } //? nested eager
  void await_suspend(Handle waiter) { frame.promise().waiter = waiter; } //? nested eager
  void await_suspend(Handle waiter) { frame.promise().waiter = waiter; parked = frame; } //? nested !eager start-parks
  void await_suspend(Handle waiter) { frame.promise().waiter = waiter; hand_over(frame); } //? nested !eager start-resumes
  Handle await_suspend(Handle waiter) { frame.promise().waiter = waiter; return frame; } //? nested !eager start-transfers
  int await_resume() { return result().failed ? throw result().value : result().value; } //? nested
  Outcome result() { return frame.promise().outcome; } //? !detached
  Outcome result() { return outcome; } //? detached
};
//: resume_parked
void resume_parked() {
  std::puts("resume");
  unpark().resume(); //? !rethrow
  try { unpark().resume(); } catch (int error) { say("escaped", error); } //? rethrow
}
//: resume_on_some_thread
// Every other turn is taken by a new thread.
void resume_on_some_thread(int number) {
  auto take = [](void *number) -> void * { turn = *static_cast<int *>(number); resume_parked(); return nullptr; };
  pthread_t thread;
  if (number % 2 == 0) take(&number);
  else if (pthread_create(&thread, nullptr, take, &number) == 0) pthread_join(thread, nullptr);
}
//: DRIVER
[[gnu::noinline]] //? !inlining
static void drive(int stop, bool interrupts) { //? interrupts
static void drive(int stop) { //? !interrupts
  say("drive", stop);
  cancelled = false;
  interrupted = false; //? interrupts
  turn = 0; //? thread-locals
  {
    Task task = $;
    expect(proxies == 0, "a Proxy outlives the call"); //? converted-return
    expect(task.frame.promise().owners == 1, "a write to the promise is lost"); //? converted-return !detached
    task.frame.promise().wide.get(); //? wide-promise !detached
    static Task *root; //? self-destroy !detached
    root = &task; //? self-destroy !detached
    destroy_root = [] { Task last = static_cast<Task &&>(*root); }; //? self-destroy !detached
    parked = task.frame; //? !eager
    for (int step = 0; parked; ++step) {
      if (step == stop && interrupts) interrupted = true; //? interrupts
      if (step == stop && !interrupts) cancel(); //? interrupts
      if (step == stop) cancel(); //? !interrupts
      else resume_parked(); //? !thread-locals
      else resume_on_some_thread(step + 1); //? thread-locals
    }
    if (!cancelled) say(task.result().failed ? "failure" : "result", task.result().value);
  }
  Block::sweep(); //? allocator
  Heap::sweep(); //? new
  std::printf("alive %d, allocated %d\n", alive, allocated);
  alive = allocated = 0;
}
