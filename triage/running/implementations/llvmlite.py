"""The LLVM 22 inside llvmlite, which has assertions: our verifier, and an implementation in its own right.

It aborts on some input, so each function here is called in a child, as `native`.
"""

import os
import shlex
import sys
import time
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from splitter.ir.errors import IRError
from splitter.pipeline import STANDARD_PIPELINE, coroutine_passes
from triage.running import pipelines
from triage.running.diagnostics import outcomes
from triage.running.diagnostics.verifier import place_failures
from triage.running.results import Outcome, Result, Stage
from triage.sandbox import child, children
from triage.sandbox.errors import ChildCrash, ChildError
from triage.sandbox.limits import Limits

from .driver import Driver

if TYPE_CHECKING:
    from llvmlite.binding import ModuleRef

INPUT_WAS_READ = "; the input has been read\n"
BROKEN_DEBUG_INFO = "ignoring invalid debug info"
WORTH_A_QUICK_LOOK = 1 << 20  # characters

#: Taking a module apart costs a tenth of reading it, and the end of the child's copy frees it anyway.
_kept: "list[ModuleRef]" = []


@dataclass(frozen=True)
class Examined:
    """What LLVM has against a text. Each field is empty if there is nothing."""

    syntax_error: str = ""
    complaints: str = ""
    debug_info_complaints: str = ""  # LLVM drops such debug info and goes on

    @property
    def why_unreadable(self) -> str:
        if self.syntax_error:
            return outcomes.why_unreadable(self.syntax_error, "an error")
        return self.complaints and outcomes.why_invalid(self.complaints)


@dataclass(frozen=True)
class Findings:
    """All of a run but its output."""

    examined_input: Examined
    complaints: str = ""
    seconds: float = 0.0


def examine(text: str, limits: Limits) -> Examined:
    """Parses and verifies text in 22's spelling. Raises ChildTimeout or ChildOutOfMemory."""
    if len(text) > WORTH_A_QUICK_LOOK and _passes_a_quick_look(text, limits):
        return Examined()
    try:
        return children.call(_examine, text, limits=limits, native=True)
    except ChildCrash as crash:
        return _examined_by_abort(crash)


def _passes_a_quick_look(text: str, limits: Limits) -> bool:
    try:
        return children.call(_is_flawless, text, limits=limits, native=True)
    except ChildCrash:
        return False


class Llvmlite(Driver):
    """It takes no pipeline text. Its O0 pipeline splits coroutines and does little else."""

    def prepare(self, text: str, passes: str) -> Result:
        if unknown := pipelines.unknown_coroutine_passes(passes):
            return self.declining(f"unknown pass '{unknown[0]}'")
        if not pipelines.splits(passes):
            return self.declining("the pipeline splits no coroutine, and llvmlite does nothing else")
        passes = coroutine_passes(passes)
        notes = [] if passes == STANDARD_PIPELINE else [f"llvmlite takes no pipeline text, so it ran {self._passes}"]
        command = shlex.join([sys.executable, "-m", "triage.repeat", "llvmlite", "input.ll"])
        return self._prepared(text, passes, command, *notes)

    def run(self, text: str, passes: str) -> Result:
        result = _run(text, self.limits)
        if result.outcome.is_failure and passes != STANDARD_PIPELINE:
            return replace(result, message=f"{result.message} (under {self._passes})")
        return result

    def diagnose(self, failure: Result) -> Result:
        return with_places(failure, self.limits)

    @property
    def _passes(self) -> str:
        return self.implementation.traits.fixed_passes


def _run(text: str, limits: Limits) -> Result:
    started = time.perf_counter()
    try:
        output, split = children.call(_split, text, limits=limits, native=True)
    except ChildError as error:
        return replace(_of_failure(error), seconds=time.perf_counter() - started)
    if reason := split.examined_input.why_unreadable:
        return Result(Outcome.UNREADABLE, reason)
    if not split.complaints:
        return Result(Outcome.OK, output=output, seconds=split.seconds)
    return replace(invalid_output(split.complaints, output), seconds=split.seconds)


def invalid_output(complaints: str, output: str) -> Result:
    return replace(outcomes.of_complaints(complaints), output=output, stderr=complaints)


def with_places(failure: Result, limits: Limits) -> Result:
    """Finds the complaints of this LLVM's verifier in the output."""
    if failure.outcome is not Outcome.INVALID_OUTPUT or failure.failures:
        return failure

    def complaints_about(text: str) -> str:
        examined = examine(text, limits)
        return examined.complaints or examined.debug_info_complaints

    return replace(failure, failures=place_failures(failure.stderr, failure.output, complaints_about, limits))


def _of_failure(error: ChildError) -> Result:
    if not isinstance(error, ChildCrash):
        return outcomes.of_child_limit(error)
    _, was_read, stderr = error.stderr.partition(INPUT_WAS_READ)
    if not was_read:
        return Result(Outcome.UNREADABLE, _examined_by_abort(error).why_unreadable, stderr=error.stderr)
    result = outcomes.of_last_words(stderr, error.message, signalled=True)
    if result.outcome is Outcome.INVALID_OUTPUT:  # with assertions, coro-split verifies its own work and stops there
        result = replace(result, failing_pass="coro-split", stage=Stage.IN)
    return replace(result, stderr=stderr)


def _examined_by_abort(crash: ChildCrash) -> Examined:
    if outcomes.BROKEN.search(crash.stderr):
        return Examined(complaints=crash.stderr)
    return Examined(syntax_error=crash.stderr or crash.message)


def _parse(text: str) -> "ModuleRef":
    from llvmlite import binding

    module = binding.parse_assembly(text, binding.create_context())
    _kept.append(module)
    return module


def _is_flawless(text: str) -> bool:
    """Verifies once. Left alone, the parser verifies too, in order to drop debug info that is broken."""
    from llvmlite import binding

    binding.set_option("", "-disable-auto-upgrade-debug-info")
    try:
        return not _verify(_parse(text))
    except RuntimeError:
        return False


def _read(text: str) -> "tuple[ModuleRef | None, Examined]":
    try:
        module = _parse(text)
    except RuntimeError as error:
        return None, Examined(syntax_error=str(error).partition("\n")[2])
    printed = child.printed_so_far()
    if complaints := _verify(module):
        return None, Examined(complaints=complaints)
    return module, Examined(debug_info_complaints=printed if BROKEN_DEBUG_INFO in printed else "")


def _verify(module: "ModuleRef") -> str:
    try:
        module.verify()
    except RuntimeError as error:
        return str(error)
    return ""


def _examine(text: str) -> Examined:
    return _read(text)[1]


def _split(text: str) -> tuple[str, Findings]:
    started = time.perf_counter()
    module, examined = _read(text)
    if module is None:
        return "", Findings(examined)
    os.write(2, INPUT_WAS_READ.encode())
    _run_passes(module)
    return str(module), Findings(examined, _verify(module), time.perf_counter() - started)


def _run_passes(module: "ModuleRef") -> None:
    from llvmlite import binding

    # Splitting asks the target whether it has tail calls, so another target's answer could invent a fault.
    binding.initialize_all_targets()
    try:
        target = binding.Target.from_triple(module.triple or binding.get_default_triple())
    except RuntimeError:
        raise IRError(f"llvmlite has no back end for {module.triple}") from None
    machine = target.create_target_machine()
    builder = binding.create_pass_builder(machine, binding.create_pipeline_tuning_options(speed_level=0))
    builder.getModulePassManager().run(module, builder)


def repeat(path: str) -> str:
    """Prints the file as it is split, in this process. Gives the verifier's complaints."""
    from llvmlite import binding

    with open(path, encoding="utf-8") as file:
        module = binding.parse_assembly(file.read())
    _run_passes(module)
    print(module)
    return _verify(module)
