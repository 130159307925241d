// Jobs with a deadline on asio's timers: one is cancelled, and the others finish in order.
#define ASIO_HAS_CO_AWAIT 1
#define ASIO_HAS_STD_COROUTINE 1
#include <utility>
#include <asio/co_spawn.hpp>
#include <asio/detached.hpp>
#include <asio/io_context.hpp>
#include <asio/redirect_error.hpp>
#include <asio/steady_timer.hpp>
#include <asio/use_awaitable.hpp>
#include <iostream>
using namespace std::chrono_literals;

asio::awaitable<int> job(std::string name, asio::steady_timer &timer, int rounds, std::chrono::milliseconds period) {
  for (int round = 0; round < rounds; ++round) {
    timer.expires_after(period);
    co_await timer.async_wait(asio::use_awaitable);
    std::cout << name << " round " << round << '\n';
  }
  co_return rounds;
}

asio::awaitable<void> supervise(asio::steady_timer &slow) {
  asio::steady_timer own(co_await asio::this_coro::executor);
  int rounds = co_await job("quick", own, 3, 2ms);
  std::cout << "quick made " << rounds << ", cancelling " << slow.cancel() << '\n';
  asio::error_code error;
  own.expires_after(5ms);
  co_await own.async_wait(asio::redirect_error(asio::use_awaitable, error));
  std::cout << "last wait: " << error.value() << '\n';
}

int main() {
  asio::io_context context;
  asio::steady_timer slow(context);
  asio::co_spawn(context, job("slow", slow, 1, 1h), [](std::exception_ptr error, int) {
    try { std::rethrow_exception(error); } catch (const std::system_error &why) { std::cout << "slow: " << why.what() << '\n'; }
  });
  asio::co_spawn(context, supervise(slow), asio::detached);
  context.run();
}
