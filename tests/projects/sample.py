"""A small project whose files take next to no compiling."""

import json
import shlex

TASK_H = """#pragma once
#include <coroutine>
struct Task {
  struct promise_type {
    Task get_return_object() { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
    std::suspend_always initial_suspend() { return {}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() {}
  };
  Task(std::coroutine_handle<> handle) : handle(handle) {}
  ~Task() { handle.destroy(); }
  std::coroutine_handle<> handle;
};
struct Transfer {
  bool await_ready() { return false; }
  std::coroutine_handle<> await_suspend(std::coroutine_handle<>) noexcept;
  void await_resume() {}
};
void use(void *) noexcept;
template <int N> Task buffered() {
  char buffer[N];
  use(buffer);
  co_await std::suspend_always{};
  use(buffer);
}
"""
#: Its frame grows from clang 19 to 22.
GROWS = """#include <coroutine>
struct Promise;
struct Job {
  using promise_type = Promise;
  void *frame;
  Job(std::coroutine_handle<Promise> handle) : frame(handle.address()) {}
  ~Job();
};
struct Promise {
  auto get_return_object() { return std::coroutine_handle<Promise>::from_promise(*this); }
  std::suspend_always initial_suspend() { return {}; }
  std::suspend_always final_suspend() noexcept { return {}; }
  void return_void() {}
  void unhandled_exception();
};
Job grows(int n) { co_await std::suspend_always{}; }
"""
FILES = {
    "include/task.h": TASK_H,
    "src/grows.cpp": GROWS,
    "src/a.cpp": '#include "task.h"\nvoid a() {\n  buffered<100>().handle.resume();\n}\n',
    "src/b.cpp": '#include "task.h"\nTask b() { return buffered<100>(); }\nTask hop() { co_await Transfer{}; }\n',
    "src/unused.cpp": '#include "task.h"\nint unused;\n',
    "src/plain.cpp": "// no co_await here\nint plain;\n",
}


def write(root, files=FILES, flags="-std=c++20 -O2 -I../include -fno-gnu-unique"):
    """Gives the path of its compile_commands.json."""
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    build = root / "build"
    build.mkdir(exist_ok=True)
    entries = [
        {
            "directory": str(build),
            "file": f"../{name}",
            "command": f"/usr/bin/c++ {flags} -c {shlex.quote('../' + name)}",
        }
        for name in files
        if name.endswith(".cpp")
    ]
    (build / "compile_commands.json").write_text(json.dumps(entries))
    return build / "compile_commands.json"
