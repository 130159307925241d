"""Runs one opt in the sandbox. A run that succeeds is one process; a failure is looked into with a few more."""

import re
import shlex
from dataclasses import replace

from triage.costs import log as costs_log
from triage.running import pipelines
from triage.running.diagnostics import outcomes
from triage.running.diagnostics.verifier import place_failures
from triage.running.inspection import coroutines_of
from triage.running.results import Outcome, Result, Signature, Stage
from triage.sandbox.processes import Finished, describe_status
from triage.toolchains import launching
from triage.toolchains.implementations import is_library

from .driver import Driver

PASS_WAS_RUNNING = re.compile(r"^\d+\.\t(?:Running pass|While splitting coroutine)", re.MULTILINE)
LOGGED_PASS = re.compile(r"^ *Running pass: (?P<name>[^ <]+).*? on (?P<unit>.*?)(?: \(\d+ \w+\))?$", re.MULTILINE)
HARMLESS_PASSES = ("VerifierPass", "PrintModulePass", "RequireAnalysisPass", "InvalidateAnalysisPass")
UNKNOWN_INTRINSIC = re.compile(r"; Unknown intrinsic\n(?:;.*\n)*declare [^@]*@(llvm\.coro\.[\w.]+)")


class Opt(Driver):
    def invoke(self, text: str | bytes, *arguments: str) -> Finished:
        """opt with these arguments, and the text on its standard input."""
        return launching.invoke(self.implementation, text, arguments, self.limits)

    def spelt_out(self, text: str, passes: str) -> str | None:
        """The passes that presets stand for on this module's target. None if it cannot say, as a library cannot."""
        if is_library(self.implementation.path):
            return None
        return self.invoke(text, "-disable-output", "-print-pipeline-passes", f"-passes={passes}").stdout.strip()

    def prepare(self, text: str, passes: str) -> Result:
        notes = []
        if added := pipelines.demanded_first(passes, self.implementation.major):
            passes = f"{added},{passes}"
            notes.append(f"ran {added} first, as LLVM {self.implementation.major} demands")
        return self._prepared(text, passes, self.by_hand("-S", f"-passes={passes}", "input.ll"), *notes)

    def by_hand(self, *arguments: str) -> str:
        return shlex.join([*launching.program_by_hand(self.implementation.path), *arguments])

    def run(self, text: str, passes: str) -> Result:
        if self.is_watched:
            watched = self.invoke(text, "-S", f"-passes={passes}", *costs_log.for_the_passes(text))
            # A failure is judged without our additions. So is an output that they have cut down to some functions.
            if watched.succeeded and watched.stdout.startswith("; ModuleID"):
                stderr = costs_log.without_ours(watched.stderr)
                return replace(self._succeeded(watched), seconds=watched.seconds, stderr=stderr, log=watched.stderr)
        finished = self.invoke(text, "-S", f"-passes={passes}")
        result = self._succeeded(finished) if finished.succeeded else self._failed(text, passes, finished)
        return replace(result, seconds=finished.seconds, stderr=finished.stderr)

    def diagnose(self, failure: Result) -> Result:
        if failure.outcome.is_limit:
            return failure
        text, passes = failure.input, failure.passes
        if not failure.failing_pass:
            failure = self._with_blame(failure, text, self._logged(text, passes))
        if failure.outcome is Outcome.CRASH and failure.stack == outcomes.stack_in(failure.stderr):
            symbolized = outcomes.if_symbolized(self._with_symbols(text, passes))
            failure = replace(failure, stack=outcomes.stack_in(symbolized) or failure.stack)
        if failure.outcome is Outcome.INVALID_OUTPUT:
            broken = self.invoke(text, "-S", "-disable-verify", f"-passes={passes}")
            output = broken.stdout if broken.succeeded else ""
            failures = place_failures(failure.stderr, output, self._complaints_about, self.limits)
            failure = replace(failure, output=output, failures=failures)
            if output and failure.command == self.by_hand("-S", f"-passes={passes}", "input.ll"):
                # opt prints no module that it rejects, and the failures' lines are those of the module.
                printing = self.by_hand("-S", "-disable-verify", f"-passes={passes}", "input.ll")
                failure = replace(failure, command=f"{printing} > output.ll; {failure.command}")
        return failure

    def _succeeded(self, finished: Finished) -> Result:
        if not finished.stdout:
            message = "exit status 0, but no module was printed"
            return Result(Outcome.FATAL_ERROR, message, signatures=(Signature("fatal-error", message),))
        # The translator refuses these for the versions that it has rules for; a newer build says so itself.
        if unknown := UNKNOWN_INTRINSIC.search(finished.stdout):
            return Result(Outcome.UNREADABLE, f"LLVM {self.implementation.major} does not know {unknown[1]}")
        return Result(Outcome.OK, output=finished.stdout)

    def _failed(self, text: str, passes: str, finished: Finished) -> Result:
        result = outcomes.of_failed_program(finished, self.limits, lambda: self._with_symbols(text, passes))
        if result.outcome.is_limit:
            return result
        reason = outcomes.why_unreadable(finished.stderr, describe_status(finished.status))
        if finished.status == 1 and outcomes.PARSE_ERROR.search(finished.stderr):
            return Result(Outcome.UNREADABLE, reason)
        if PASS_WAS_RUNNING.search(finished.stderr):
            return result

        # opt aborts on some input that it cannot read just as it does on a bug. Only its log of passes tells.
        log = self._logged(text, passes)
        if log.succeeded or log.timed_out or log.flooded or "Running pass: " in log.stderr:
            return self._with_blame(result, text, log)
        return Result(Outcome.UNREADABLE, reason)

    def _logged(self, text: str, passes: str) -> Finished:
        logging = ("-disable-output", "-verify-each", "-debug-pass-manager=quiet")
        return self.invoke(text, *logging, f"-passes={pipelines.verifying_after_split(passes)}")

    def _complaints_about(self, text: str) -> str:
        return self.invoke(text, "-disable-output", "-passes=verify").stderr

    def _with_blame(self, result: Result, text: str, log: Finished) -> Result:
        """The pass that ran last, when the module is verified after each, is the one at fault."""
        split: set[str] = set()
        last = None
        for entry in LOGGED_PASS.finditer(log.stderr):
            if entry["name"] not in HARMLESS_PASSES:
                last = entry
            if entry["name"] == "CoroSplitPass":
                split |= _functions_in(entry["unit"])
        if last is None or log.succeeded or log.timed_out:
            return result
        stage = Stage.IN
        if last["name"] != "CoroSplitPass":
            # Functions go through the pipeline one by one, so some are split while others are yet to be.
            coroutines = set(coroutines_of(text, self.limits))
            concerned = _functions_in(last["unit"]) & coroutines or coroutines
            stage = Stage.AFTER if concerned & split else Stage.BEFORE
        return replace(result, failing_pass=_as_spelt(last["name"]), stage=stage)

    def _with_symbols(self, text: str, passes: str) -> Finished | None:
        """The crash once more, with a symbolizer."""
        arguments = ("-disable-output", f"-passes={passes}")
        return launching.invoke_with_symbols(self.implementation, text, arguments, self.limits)


def _functions_in(unit: str) -> set[str]:
    """A pass runs on `f`, or on a cycle of calls `(f, g)`."""
    return set(unit.removeprefix("(").removesuffix(")").split(", "))


def _as_spelt(class_name: str) -> str:
    """`coro-split` for CoroSplitPass. Other passes keep their class's name, from which no rule gives the spelling."""
    if not class_name.startswith("Coro"):
        return class_name
    return "-".join(re.findall(r"[A-Z][a-z]*", class_name.removesuffix("Pass"))).lower()
