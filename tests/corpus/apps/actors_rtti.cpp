// Actors that await messages of a class hierarchy, with dynamic_cast, std::any, shared_ptr and errors of their own.
#include "../../oracle/programs/task.h"
#include <any>
#include <deque>
#include <functional>
#include <iostream>
#include <list>
#include <memory>
#include <set>
#include <stdexcept>
#include <system_error>
#include <typeinfo>

struct Message { virtual ~Message() = default; };
struct Urgent : virtual Message { int level = 2; };
struct Order : virtual Message { std::string item; int count = 0; };
struct Rush : Urgent, Order {};
struct Note : Message { std::any content; };
struct OutOfStock : std::runtime_error {
  int missing;
  OutOfStock(const std::string &item, int n) : std::runtime_error("out of " + item), missing(n) {}
};

struct Inbox {
  std::deque<std::shared_ptr<Message>> waiting;
  std::coroutine_handle<> reader;
  bool await_ready() { return !waiting.empty(); }
  void await_suspend(std::coroutine_handle<> h) { reader = h; }
  auto await_resume() { auto first = waiting.front(); waiting.pop_front(); return first; }
  void send(std::shared_ptr<Message> m) { waiting.push_back(m); if (reader) std::exchange(reader, {}).resume(); }
};

Task<int> reserve(std::multiset<std::string> &stock, Order &order) {
  int have = stock.count(order.item);
  if (!order.count) throw std::system_error(std::make_error_code(std::errc::invalid_argument), "reserve");
  if (have < order.count) throw OutOfStock(order.item, order.count - have);
  for (int i = 0; i < order.count; ++i) stock.erase(stock.find(order.item));
  co_return have - order.count;
}

Task<int> clerk(Inbox &inbox, std::list<std::string> &log) {
  std::multiset<std::string> stock{"nut", "nut", "bolt", "nut", "gear"};
  while (auto message = co_await inbox) try {
    if (auto order = std::dynamic_pointer_cast<Order>(message)) {
      if (auto *urgent = dynamic_cast<Urgent *>(order.get())) log.push_front("level " + std::to_string(urgent->level));
      int left = co_await reserve(stock, *order);
      log.push_back(order->item + " left " + std::to_string(left));
    } else {
      log.push_back("note " + std::to_string(std::any_cast<double>(dynamic_cast<Note &>(*message).content)));
    }
  } catch (const OutOfStock &error) {
    log.push_back(error.what() + std::string(error.missing, '!'));
  } catch (const std::exception &error) {
    log.push_back(std::string(typeid(error).name()) + ": " + error.what());
  }
  co_return stock.size();
}

template <class T> auto order(const char *item, int count) { auto made = std::make_shared<T>(); made->item = item; made->count = count; return made; }
auto note(std::any content) { auto made = std::make_shared<Note>(); made->content = content; return made; }

int main() {
  Inbox inbox;
  std::list<std::string> log;
  auto task = clerk(inbox, log);
  task.handle.resume();
  std::vector<std::shared_ptr<Message>> messages{order<Order>("nut", 2), order<Rush>("gear", 3), order<Order>("bolt", 0),
                                                 note(2.5), note("text"), std::make_shared<Urgent>(), nullptr};
  for (auto &message : messages) inbox.send(message);
  log.sort();
  log.reverse();
  for (auto &line : log) std::cout << line << "\n";
  try { std::function<void()>()(); } catch (const std::exception &error) { std::cout << error.what() << "\n"; }
  try { messages.at(9); } catch (const std::out_of_range &error) { std::cout << error.what() << "\n"; }
  std::cout << task.await_resume() << " in stock\n";
}
