// A producer and a consumer on a channel of Boost.Cobalt.
#include <boost/cobalt/channel.hpp>
#include <boost/cobalt/generator.hpp>
#include <boost/cobalt/join.hpp>
#include <boost/cobalt/promise.hpp>
#include <boost/cobalt/run.hpp>
#include <boost/cobalt/task.hpp>
#include <iostream>
namespace cobalt = boost::cobalt;

// Stand-ins for what is in libboost_cobalt, so that the program is whole.
namespace boost::cobalt::this_thread {
thread_local std::optional<executor> current;
thread_local pmr::memory_resource *resource = pmr::get_default_resource();
executor &get_executor(const boost::source_location &) { return current.value(); }
bool has_executor() { return current.has_value(); }
void set_executor(executor other) noexcept { current = other; }
pmr::memory_resource *get_default_resource() noexcept { return resource; }
pmr::memory_resource *set_default_resource(pmr::memory_resource *other) noexcept { return std::exchange(resource, other); }
}
namespace boost::cobalt::detail {
std::exception_ptr already_awaited() { return std::make_exception_ptr(1); }
std::exception_ptr completed_unexpected() { return std::make_exception_ptr(2); }
std::exception_ptr moved_from_exception() { return std::make_exception_ptr(3); }
void throw_bad_executor(const boost::source_location &) { throw 4; }
}

cobalt::generator<int> squares(int count) {
  for (int n = 1; n < count; ++n) co_yield n * n;
  co_return count * count;
}
cobalt::promise<void> produce(cobalt::channel<int> &channel) {
  for (auto source = squares(4); source;) co_await channel.write(co_await source);
  co_await channel.write(0);
}
cobalt::promise<int> consume(cobalt::channel<int> &channel) {
  int sum = 0;
  while (int value = co_await channel.read()) std::cout << "sum " << (sum += value) << '\n';
  co_return sum;
}
cobalt::task<int> both() {
  cobalt::channel<int> channel(1);
  auto [nothing, sum] = co_await cobalt::join(produce(channel), consume(channel));
  co_return sum;
}

int main() { std::cout << cobalt::run(both()) << std::endl; }
