"""Runs one opt in the sandbox. A run that succeeds is one process; a failure is looked into with a few more."""

import os
import re
import shlex
import tempfile
from dataclasses import dataclass, replace

from triage.running import pipelines
from triage.running.diagnostics import outcomes, signatures
from triage.running.diagnostics.stacks import read_stack, without_handlers
from triage.running.diagnostics.verifier import place_failures
from triage.running.preparation import coroutines_of
from triage.running.results import Outcome, Result, Signature, Stage
from triage.sandbox import processes
from triage.sandbox.errors import InfrastructureError, ToolchainError
from triage.sandbox.limits import DEFAULT_LIMITS, Limits
from triage.sandbox.processes import Finished, Grants
from triage.toolchains.implementations import Implementation

PASS_WAS_RUNNING = re.compile(r"^\d+\.\t(?:Running pass|While splitting coroutine)", re.MULTILINE)
LOGGED_PASS = re.compile(r"^ *Running pass: (?P<name>[^ <]+).*? on (?P<unit>.*?)(?: \(\d+ \w+\))?$", re.MULTILINE)
HARMLESS_PASSES = ("VerifierPass", "PrintModulePass", "RequireAnalysisPass", "InvalidateAnalysisPass")
UNKNOWN_INTRINSIC = re.compile(r"; Unknown intrinsic\n(?:;.*\n)*declare [^@]*@(llvm\.coro\.[\w.]+)")


@dataclass(frozen=True)
class Opt:
    toolchain: Implementation
    limits: Limits = DEFAULT_LIMITS

    def invoke(self, text: str | bytes, *arguments: str, grants: Grants | None = None) -> Finished:
        """opt with these arguments, and the text on its standard input."""
        stdin = text.encode() if isinstance(text, str) else text
        return processes.run([self.toolchain.path, *arguments], stdin, grants or self._grants(), self.limits)

    def command(self, passes: str) -> str:
        return shlex.join([self.toolchain.path, "-S", f"-passes={passes}", "input.ll"])

    def run(self, text: str, passes: str, *, brief: bool = False) -> Result:
        """Runs a pipeline on text that is already in this version's spelling."""
        finished = self.invoke(text, "-S", f"-passes={passes}")
        result = self._succeeded(finished) if finished.succeeded else self._failed(text, passes, finished, brief)
        return replace(
            result, seconds=finished.seconds, command=self.command(passes), stderr=outcomes.shortened(finished.stderr)
        )

    def _succeeded(self, finished: Finished) -> Result:
        if not finished.stdout:
            message = "exit status 0, but no module was printed"
            return Result(Outcome.FATAL_ERROR, message, signatures=(Signature("fatal-error", message),))
        # The translator refuses these for the versions that it has rules for; a newer build says so itself.
        if unknown := UNKNOWN_INTRINSIC.search(finished.stdout):
            return Result(Outcome.UNREADABLE, f"LLVM {self.toolchain.major} does not know {unknown[1]}")
        return Result(Outcome.OK, output=finished.stdout)

    def _failed(self, text: str, passes: str, finished: Finished, brief: bool) -> Result:
        result = outcomes.of_failed_process(finished, self.limits)
        if result.outcome in (Outcome.TIMEOUT, Outcome.OUT_OF_MEMORY):
            return result
        reason = outcomes.why_unreadable(finished.stderr, processes.describe_status(finished.status))
        if finished.status == 1 and outcomes.PARSE_ERROR.search(finished.stderr):
            return Result(Outcome.UNREADABLE, reason)

        # opt aborts on some input that it cannot read just as it does on a bug. Only its log of passes tells.
        was_read = PASS_WAS_RUNNING.search(finished.stderr) is not None
        if not (brief and was_read):
            log = self.invoke(
                text,
                *("-disable-output", "-verify-each", "-debug-pass-manager=quiet"),
                f"-passes={pipelines.verifying_after_split(passes)}",
            )
            if not (was_read or log.succeeded or log.timed_out or log.flooded or "Running pass: " in log.stderr):
                return Result(Outcome.UNREADABLE, reason)
            if not (brief or log.succeeded or log.timed_out):
                result = self._with_blame(result, text, log.stderr)

        if result.outcome is Outcome.CRASH and not (brief and signatures.of_stack(result.stack)):
            result = self._with_symbols(result, text, passes, finished)
        if result.outcome is Outcome.INVALID_OUTPUT and not brief:
            broken = self.invoke(text, "-S", "-disable-verify", f"-passes={passes}")
            output = broken.stdout if broken.succeeded else ""
            failures = place_failures(finished.stderr, output, self._complaints_about, self.limits)
            result = replace(result, output=output, failures=failures)
        return result

    def _complaints_about(self, text: str) -> str:
        return self.invoke(text, "-disable-output", "-passes=verify").stderr

    def _with_blame(self, result: Result, text: str, log: str) -> Result:
        """The pass that ran last, when the module is verified after each, is the one at fault."""
        split: set[str] = set()
        last = None
        for entry in LOGGED_PASS.finditer(log):
            if entry["name"] not in HARMLESS_PASSES:
                last = entry
            if entry["name"] == "CoroSplitPass":
                split |= _functions_in(entry["unit"])
        if last is None:
            return result
        stage = Stage.IN
        if last["name"] != "CoroSplitPass":
            # Functions go through the pipeline one by one, so some are split while others are yet to be.
            coroutines = set(coroutines_of(text, self.limits))
            concerned = _functions_in(last["unit"]) & coroutines or coroutines
            stage = Stage.AFTER if concerned & split else Stage.BEFORE
        return replace(result, failing_pass=_as_spelt(last["name"]), stage=stage)

    def _with_symbols(self, result: Result, text: str, passes: str, crashed: Finished) -> Result:
        """Crashes once more, now allowed to start the symbolizer, which knows the functions that are not exported."""
        symbolizer = os.path.realpath(os.path.join(os.path.dirname(self.toolchain.path), "llvm-symbolizer"))
        if not os.path.isfile(symbolizer):
            return result
        with processes.failures_of_ours(), tempfile.TemporaryDirectory(prefix="corotriage-") as folder:
            environment = {"LLVM_SYMBOLIZER_PATH": symbolizer, "TMPDIR": folder}
            grants = Grants((*self._grants().read, symbolizer, "/usr/lib/debug"), (folder,), environment)
            again = self.invoke(text, "-disable-output", f"-passes={passes}", grants=grants)
        stack = without_handlers(read_stack(outcomes.shortened(again.stderr)))
        if not any(frame.function for frame in stack):
            return result
        # Signatures keep to exported names where there are any: every build of a version has those.
        if signatures.of_stack(result.stack) is None:
            named = outcomes.of_failed_process(replace(crashed, stderr=again.stderr), self.limits)
            result = replace(result, message=named.message, signatures=named.signatures)
        return replace(result, stack=stack)

    def _grants(self) -> Grants:
        return Grants(
            processes.program_files(self.toolchain.path, self.toolchain.libraries),
            environment={"LLVM_DISABLE_SYMBOLIZATION": "1"},
        )


def check_usable(toolchain: Implementation) -> None:
    """Raises ToolchainError unless it takes the standard pipeline, in the sandbox."""
    try:
        finished = Opt(toolchain).invoke("", "-S", f"-passes={pipelines.STANDARD_PIPELINE}")
    except InfrastructureError as error:
        raise ToolchainError(f"{toolchain.path} does not run in the sandbox: {error}") from error
    if not finished.succeeded:
        reason = outcomes.why_unreadable(finished.stderr, processes.describe_status(finished.status))
        raise ToolchainError(f"{toolchain.path} does not work as an opt: {reason}")


def _functions_in(unit: str) -> set[str]:
    """A pass runs on `f`, or on a cycle of calls `(f, g)`."""
    return set(unit.removeprefix("(").removesuffix(")").split(", "))


def _as_spelt(class_name: str) -> str:
    """`coro-split` for CoroSplitPass. Other passes keep their class's name, from which no rule gives the spelling."""
    if not class_name.startswith("Coro"):
        return class_name
    return "-".join(re.findall(r"[A-Z][a-z]*", class_name.removesuffix("Pass"))).lower()
