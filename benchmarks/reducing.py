"""`corotriage reduce` beside llvm-reduce, each keeping the same message on opt-22."""

import re
import shlex
import tempfile
from collections.abc import Iterator
from pathlib import Path

from splitter.versions import translate

from . import inputs
from .measuring import PASSES, Cost, Figure, our_command, time_command

DOMINANCE = "Instruction does not dominate all uses"
FUNCLETS = "Unwind edges out of a funclet pad"
DYNAMIC_ALLOCA = "Coroutines cannot handle non static allocas"
PLANTED = """
  %planted.size = call i64 @planted.size()
  %planted = alloca i8, i64 %planted.size
  call void @planted.use(ptr %planted)"""


def measure() -> Iterator[Figure]:
    report, asio = inputs.report(), with_dynamic_alloca(inputs.asio())
    small = inputs.CORPUS / "cases" / "dynamic-alloca-between-suspends.ll"
    yield _figure("75 lines", inputs.saved(small.name, translate(small.read_text(), 22).text), DYNAMIC_ALLOCA)
    yield _figure("6,986 lines", report, DOMINANCE)
    yield _figure("6,986 lines, second fault", report, FUNCLETS)
    yield _figure("9.5 MB", asio, DYNAMIC_ALLOCA, with_peer=False)  # llvm-reduce would take most of the benchmark


def with_dynamic_alloca(path: Path) -> Path:
    """The module with a fault in its last coroutine."""
    text = path.read_text()
    *_, begin = re.finditer(r"= call ptr @llvm\.coro\.begin\(.*", text)
    declarations = "declare i64 @planted.size()\ndeclare void @planted.use(ptr)\n"
    return inputs.saved(f"{path.stem}.failing.ll", text[: begin.end()] + PLANTED + text[begin.end() :] + declarations)


def _figure(name: str, path: Path, message: str, with_peer: bool = True) -> Figure:
    with tempfile.TemporaryDirectory() as folder:
        result = Path(folder, "reduced.ll")
        arguments = ("reduce", path, "--impl", "opt-22", "--signature", message, "-o", result)
        ours = time_command(our_command("corotriage"), *arguments, rounds=1, COROTRIAGE_HOME=folder)
        note = f"{_lines(result)} lines"
        if not with_peer:
            return Figure("reduce", "command", name, ours, note=note)
        theirs = _llvm_reduce(path, message, result)
        return Figure("reduce", "command", name, ours, "llvm-reduce", theirs, f"{note}; llvm-reduce {_lines(result)}")


def _llvm_reduce(path: Path, message: str, result: Path) -> Cost:
    script = result.with_name("interesting")
    opt = shlex.join(["opt-22", "-disable-symbolication", "-disable-output", PASSES])
    script.write_text(f'#!/bin/sh\n{opt} "$1" 2>&1 | grep -qF {shlex.quote(message)}\n')
    script.chmod(0o755)
    return time_command("llvm-reduce-22", f"--test={script}", "-o", result, path, rounds=1)


def _lines(path: Path) -> int:
    return sum(bool(line.strip()) and not line.startswith(";") for line in path.read_text().splitlines())
