// A settings file, read by a chain of generators with string streams, and reported as a table.
#include "../../oracle/programs/task.h"
#include <algorithm>
#include <cctype>
#include <charconv>
#include <iomanip>
#include <iostream>
#include <sstream>
#include <string>
#include <unordered_map>
#include <variant>
#include <vector>

using Value = std::variant<long, double, bool, std::string>;
struct Setting { std::string key; Value value; };

Generator<std::string> lines(std::string text) {
  std::istringstream in(text);
  for (std::string line; std::getline(in, line);) {
    line.erase(std::min(line.find('#'), line.size()));
    line.erase(0, line.find_first_not_of(" \t"));
    line.erase(line.find_last_not_of(" \t") + 1);
    if (!line.empty()) co_yield line;
  }
}

Value parse(const std::string &word) {
  long whole;
  if (auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), whole); error == std::errc() && !*end) return whole;
  if (word == "on" || word == "off") return word == "on";
  try { return std::stod(word); } catch (const std::invalid_argument &) { return word; }
}

Generator<Setting> settings(Generator<std::string> source) {
  std::string section;
  while (auto *line = source.next()) {
    if (line->starts_with('[')) { section = line->substr(1, line->rfind(']') - 1); continue; }
    std::stringstream words(*line);
    std::string key, word;
    char equals;
    if (!(words >> key >> equals >> word) || equals != '=') { std::cerr << "skipped: " << std::quoted(*line) << '\n'; continue; }
    std::transform(key.begin(), key.end(), key.begin(), [](unsigned char c) { return std::tolower(c); });
    co_yield Setting{section + "." + key, parse(word)};
  }
}

int main() {
  auto all = settings(lines("[server]\n Port = 8080 # http\nHost = example\n\nbroken\n[limits]\nratio = 0.75\nburst = -12\n"
                            "Strict = on\nA_Rather_Long_Name_For_A_Key = 1e-7\n"));
  std::unordered_map<std::string, Value> table;
  while (auto *setting = all.next()) table.emplace(setting->key, setting->value);
  for (auto &[key, value] : table) {
    std::cout << std::left << std::setw(38) << std::setfill('.') << key << std::right << std::setfill(' ') << std::setw(10);
    std::visit([](auto &held) { std::cout << std::boolalpha << held << std::endl; }, value);
  }
  std::istringstream numbers("12 0x1f 3.5 x");
  int a, b; double c, d;
  numbers >> a >> std::hex >> b >> c;
  std::cout << std::showbase << std::hex << a + b << std::dec << ' ' << std::scientific << c << ' ' << bool(numbers >> d) << '\n';
}
