"""A generated CMake project on two versions, beside building it with both. It needs cmake and make.

`python -m benchmarks.project 20` tries a smaller one.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measuring import Cost, Figure, our_command, time_command

FILES = 200  # every other one has coroutines
VERSIONS = (19, 22)
FIRST_GOAL, SECOND_GOAL = 2, 0.1

CMAKE = """cmake_minimum_required(VERSION 3.16)
project(shop CXX)
set(CMAKE_CXX_STANDARD 20)
file(GLOB sources src/*.cpp)
add_library(shop OBJECT ${sources})
target_include_directories(shop PRIVATE include)
target_compile_options(shop PRIVATE -O2 -Wall)
"""
SHOP_H = """#pragma once
#include <map>
#include <memory>
#include <string>
#include <vector>
struct Order { std::string customer; std::vector<int> items; long total = 0; };
long price_of(int item);
void record(const std::string &line);
"""
TASK_H = """#pragma once
#include <coroutine>
#include <exception>
#include <utility>
template <class T> struct Task {
  struct promise_type;
  using Handle = std::coroutine_handle<promise_type>;
  struct Final {
    bool await_ready() noexcept { return false; }
    std::coroutine_handle<> await_suspend(Handle done) noexcept { return done.promise().next; }
    void await_resume() noexcept {}
  };
  struct promise_type {
    T value{};
    std::coroutine_handle<> next = std::noop_coroutine();
    Task get_return_object() { return Task(Handle::from_promise(*this)); }
    std::suspend_always initial_suspend() { return {}; }
    Final final_suspend() noexcept { return {}; }
    void return_value(T given) { value = std::move(given); }
    void unhandled_exception() { std::terminate(); }
  };
  explicit Task(Handle handle) : handle(handle) {}
  Task(Task &&other) : handle(std::exchange(other.handle, {})) {}
  ~Task() { if (handle) handle.destroy(); }
  bool await_ready() { return false; }
  Handle await_suspend(std::coroutine_handle<> waiting) { handle.promise().next = waiting; return handle; }
  T await_resume() { return std::move(handle.promise().value); }
  Handle handle;
};
struct Stock {
  int item;
  bool await_ready();
  void await_suspend(std::coroutine_handle<>);
  long await_resume();
};
"""
PLAIN = """#include "shop.h"
std::map<std::string, long> totals_NUMBER(const std::vector<Order> &orders) {
  std::map<std::string, long> totals;
  for (const Order &order : orders)
    for (int item : order.items) totals[order.customer] += price_of(item) + NUMBER;
  return totals;
}
"""
COROUTINES = """#include "task.h"
static Task<long> reserve_NUMBER(int item) {
  long left = co_await Stock{item};
  co_return left > NUMBER ? price_of(item) : 0;
}
Task<long> place_NUMBER(Order order) {
  for (int item : order.items) order.total += co_await reserve_NUMBER(item);
  record(order.customer);
  co_return order.total;
}
"""


def generate(root: Path, files: int) -> None:
    texts = {"CMakeLists.txt": CMAKE, "include/shop.h": SHOP_H, "include/task.h": TASK_H}
    for number in range(files):
        texts[f"src/part_{number}.cpp"] = (PLAIN + COROUTINES * (number % 2)).replace("NUMBER", str(number))
    for name, text in texts.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


def measure(files: int = FILES) -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder, "shop")
        generate(root, files)
        building = Cost(sum(_build(root, version) for version in VERSIONS))

        base, candidate = (f"opt-{version}" for version in VERSIONS)
        commands = root / f"build-{VERSIONS[0]}" / "compile_commands.json"
        run = ("run", commands, "--impl", base, "--impl", candidate)
        steps = {
            "run a project": (run, f"the goal is {FIRST_GOAL}"),
            "run it again": (run, f"the goal is {SECOND_GOAL}"),
            "regressions over it": (("regressions", base, candidate), ""),
        }
        for feature, (arguments, note) in steps.items():
            ours = time_command(our_command("corotriage"), *arguments, rounds=1, COROTRIAGE_HOME=f"{folder}/home")
            yield Figure(feature, "command", f"{files} files", ours, "building it with both", building, note)


def _build(root: Path, version: int) -> float:
    """In seconds, on all cores."""
    build, cmake = root / f"build-{version}", shutil.which("cmake") or "cmake"
    settings = f"-DCMAKE_CXX_COMPILER=clang++-{version}", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON"
    subprocess.run([cmake, "-S", root, "-B", build, *settings], check=True, capture_output=True)
    return time_command(cmake, "--build", build, "--parallel", os.cpu_count(), rounds=1).seconds


if __name__ == "__main__":
    from benchmarks.__main__ import row

    for figure in measure(*map(int, sys.argv[1:])):
        print(row(figure), flush=True)
