#include <charconv>
#include <cstdio>
#include <cstdlib>
#include <list>
#include <map>
#include <memory>
#include <memory_resource>
#include <stdexcept>
#include <string>
#include <system_error>
#include <thread>
#include <typeinfo>
#include <unordered_map>
#include <vector>
using namespace std;

long allocated;
void *operator new(size_t size) { allocated += size; return malloc(size); }
void operator delete(void *address) noexcept { free(address); }
void operator delete(void *address, size_t) noexcept { free(address); }

struct A { virtual ~A() {} int a = 1; };
struct B : virtual A { int b = 2; };
struct C : virtual A { int c = 3; };
struct D : B, C {};
struct L : A {};
struct R : A {};
struct Twice : L, R {};
struct Hidden : B, private C { C *c_part() { return this; } };
struct Witness { ~Witness() { printf("uncaught %d\n", uncaught_exceptions()); } };

template <class F> void attempt(F f) {
  try { f(); } catch (const exception &error) { printf("%s: %s\n", typeid(error).name(), error.what()); }
}

void classes() {
  D d; Twice twice; Hidden hidden;
  A *top = &d, *left = (L *)&twice;
  printf("%d %d %d %d %d\n", dynamic_cast<C *>(top)->c, dynamic_cast<C *>((B *)&d)->c, !!dynamic_cast<R *>(left),
         !!dynamic_cast<C *>((B *)&hidden), !!dynamic_cast<Hidden *>(hidden.c_part()));
  try { Witness witness; throw d; } catch (A &base) { printf("virtual base %d\n", base.a); }
  try { throw twice; } catch (A &) { puts("wrong"); } catch (R &) { puts("ambiguous base"); }
  try { throw &d; } catch (const C *part) { printf("pointer %d\n", part->c); }
  attempt([] { string().at(2); });
  attempt([] { (void)stoi("99999999999"); });
  attempt([] { vector<int>().reserve(-1); });
  attempt([] { shared_ptr<int> none{weak_ptr<int>()}; });
  attempt([] { (void)pmr::null_memory_resource()->allocate(1); });
  attempt([] { runtime_error first("first"), second(first); first = runtime_error("third"); throw second; });
  attempt([] { try { try { throw range_error("inner"); } catch (...) { throw_with_nested(logic_error("outer")); } }
               catch (exception &error) { rethrow_if_nested(error); } });
  attempt([] { throw system_error(ENOENT, system_category(), "open"); });
  auto shared = make_shared<int>(5);
  printf("%d ", *atomic_load(&shared));
  for (int code = 0; code < 134; ++code) putchar(system_category().default_error_condition(code).category().name()[0]);
  printf(" %d %ld\n", error_code(EPIPE, system_category()) == errc::broken_pipe, allocated);
}

void containers() {
  static int comparisons;
  auto counting = [](int a, int b) { return ++comparisons, a < b; };
  map<int, int, decltype(counting)> tree;
  for (int i = 0; i < 260; ++i) i % 3 == 2 || i > 180 ? (void)tree.erase(i * 37 % 53) : (void)++tree[i * i % 59];
  for (auto at = tree.rbegin(); at != tree.rend(); ++at) printf("%d ", at->first);
  unordered_map<string, int> table;
  for (int i = 0; i < 32; ++i) table[string(i, 'a' + i % 7)] = i;
  for (auto &[key, value] : table) printf("%d ", value);
  table.max_load_factor(0.7);
  table.reserve(100);
  list<int> one{3, 1, 2}, other, third{9, 8};
  one.swap(other); other.splice(++other.begin(), third); other.reverse(); third.swap(one);
  for (int value : other) printf("%d ", value);
  printf("%d %zu\n", comparisons, table.bucket_count());
}

struct Loud : pmr::memory_resource {
  long freed = 0;
  void *do_allocate(size_t size, size_t align) override { printf("%zu/%zu ", size, align); return pmr::new_delete_resource()->allocate(size, align); }
  void do_deallocate(void *p, size_t size, size_t align) override { freed += size; pmr::new_delete_resource()->deallocate(p, size, align); }
  bool do_is_equal(const memory_resource &) const noexcept override { return false; }
};
template <class Resource, class... Options> void resource(Options... options) {
  Loud loud;
  {
    Resource resource(options..., &loud);
    for (size_t size : {1, 24, 100, 700, 4096, 5000, 9001, 70000}) (void)resource.allocate(size, 8);
    for (int i = 0; i < 90; ++i) { void *block = resource.allocate(200); if (i % 3 == 0) resource.deallocate(block, 200); }
    resource.release();
    (void)resource.allocate(10, 64);
  }
  printf("freed %ld\n", loud.freed);
}

template <class... Arguments> void chars(Arguments... arguments) {
  char text[60];
  printf("%.*s ", int(to_chars(text, text + 60, arguments...).ptr - text), text);
}

template <class Caught> void catches(auto action) {
  try { action(); } catch (Caught) { puts("caught"); } catch (...) { puts("missed"); }
}

void refusals_and_nulls() {
  struct Base {};
  struct Derived : virtual Base {};
  catches<Base *>([] { throw (Derived *)nullptr; });
  catches<const int *>([] { throw (int *)nullptr; });
  catches<Derived *>([] { throw (Base *)nullptr; });
  catches<Base *>([] { throw nullptr; });
  catches<std::nullptr_t>([] { throw nullptr; });
  catches<std::system_error &>([] { std::thread().join(); });
  catches<std::system_error &>([] { std::thread().detach(); });
}

int main() {
  classes();
  containers();
  resource<pmr::monotonic_buffer_resource>(100);
  resource<pmr::unsynchronized_pool_resource>();
  resource<pmr::unsynchronized_pool_resource>(pmr::pool_options{5, 500});
  resource<pmr::synchronized_pool_resource>();
  for (double x : {0.0, 0.1, 1e5, 123456789.0, 1e-4, 1e22, -0x1p-44, 1 / 3.0}) {
    chars(x); chars(float(x)); chars((long double)x); chars(x, chars_format::general); chars(x, chars_format::fixed); chars(x, chars_format::scientific, 2);
  }
  refusals_and_nulls();
}
