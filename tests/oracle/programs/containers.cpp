// Strings, containers, virtual calls, bit-fields and floats that live across suspends. All of it is modelled.
#include "task.h"
#include <algorithm>
#include <cstdio>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <string>
#include <variant>
#include <vector>

struct Shape { virtual ~Shape() = default; virtual double area() const = 0; };
struct Square : Shape { double side; Square(double s) : side(s) {} double area() const override { return side * side; } };
struct Flags { unsigned low : 3, high : 9; bool on : 1; };
struct Base { virtual ~Base() { std::puts("~Base"); } int code = 3; };
struct Other { long padding = 9; virtual ~Other() = default; };
struct Derived : Other, Base {};

Generator<std::string> words(std::string text) {
  std::string word;
  for (char c : text + " ") {
    if (c != ' ') word += c;
    else co_yield std::exchange(word, "");
  }
}

Task<std::optional<int>> count(std::string text) {
  std::map<std::string, int> counts;
  std::list<int> lengths;
  auto source = words(text);
  while (auto *word = source.next()) { ++counts[*word]; lengths.push_back(word->size()); }
  counts.erase("be");
  lengths.pop_front();
  for (auto it = counts.rbegin(); it != counts.rend(); ++it) std::printf("%-8s|%03d\n", it->first.c_str(), it->second);
  if (counts.size() > 2) co_return int(lengths.size());
  co_return std::nullopt;
}

Task<int> fail(int how) {
  if (how == 1) throw Derived();
  if (how == 2) try { throw 7; } catch (...) { std::puts("again"); throw; }
  co_return how;
}

Task<double> all() {
  Flags flags;
  flags.low = 5;
  std::vector<std::shared_ptr<Shape>> shapes;
  for (int i = 4; i; --i) shapes.push_back(std::make_shared<Square>(i * 1.5));
  std::variant<int, std::string> either = "a string that is too long for the small buffer";
  std::function<int(int)> add = [&](int x) { return x + flags.low; };
  std::printf("%d\n", add((co_await count("to be or not to be that is the question")).value_or(-1)));
  std::printf("%d\n", (co_await count("be")).has_value());
  for (int how = 0; how < 3; ++how) {
    try { std::printf("got %d\n", co_await fail(how)); }
    catch (const Base &base) { std::printf("base %d\n", base.code); }
    catch (int number) { std::printf("int %#x\n", number); }
  }
  std::sort(shapes.begin(), shapes.end(), [](auto &a, auto &b) { return a->area() < b->area(); });
  std::printf("%s %s\n", std::get<1>(either).c_str(), std::to_string(-42).c_str());
  co_return shapes.front()->area() / 7;
}

int main() { std::printf("%.5f %e\n", all().run(), 12345.678f); }
