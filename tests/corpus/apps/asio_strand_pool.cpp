// Counters that coroutines on asio's thread pool share through a strand.
#define ASIO_HAS_CO_AWAIT 1
#define ASIO_HAS_STD_COROUTINE 1
#include <utility>
#include <asio/co_spawn.hpp>
#include <asio/post.hpp>
#include <asio/strand.hpp>
#include <asio/thread_pool.hpp>
#include <asio/use_awaitable.hpp>
#include <asio/use_future.hpp>
#include <iostream>
#include <map>
#include <vector>

using Tally = std::map<char, int>;

asio::awaitable<void> add(Tally &tally, char letter) { ++tally[letter]; co_return; }

asio::awaitable<size_t> count(std::string word, Tally &tally, asio::strand<asio::thread_pool::executor_type> strand) {
  for (char letter : word) co_await asio::co_spawn(strand, add(tally, letter), asio::use_awaitable);
  co_return word.size();
}

int main() {
  asio::thread_pool pool(2);
  auto strand = asio::make_strand(pool.get_executor());
  Tally tally;
  std::vector<std::future<size_t>> sizes;
  for (auto word : {"abba", "cab"}) sizes.push_back(asio::co_spawn(pool, count(word, tally, strand), asio::use_future));
  for (auto &size : sizes) std::cout << size.get() << " letters\n";
  pool.join();
  for (auto [letter, times] : tally) std::cout << letter << ' ' << times << '\n';
}
