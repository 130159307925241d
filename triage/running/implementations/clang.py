"""A toolchain's clang, in place of its opt: on the IR that it emitted, it runs the passes that the flags ask for.

No pipeline text says what clang does with sanitizers, tuning flags and -mllvm, so clang is asked itself. It takes
opt's arguments here, and ends as opt would, so that one driver looks into the failures of both.
"""

import re
import shlex
import signal
from dataclasses import dataclass, field, replace

from triage.clang import compiling
from triage.clang.flags import NO_PASSES
from triage.clang.unit import Unit
from triage.costs import log
from triage.running import inspection
from triage.running.diagnostics import outcomes
from triage.running.diagnostics.verifier import place_failures
from triage.running.results import Outcome, Result, Stage
from triage.sandbox.processes import Finished
from triage.toolchains.implementations import Compiler

from .opt import Opt

AS_IR = ("-S", "-emit-llvm", "-fno-discard-value-names")
TO_OBJECT = ("-c", "-o", "/dev/null")
OPT_FLAGS = {
    "-S": (),
    "-disable-output": (),
    "-disable-verify": (),
    "-verify-each": ("-Xclang", "-llvm-verify-each"),
    "-debug-pass-manager=quiet": ("-Xclang", "-fdebug-pass-manager"),
    log.REMARKS: log.CLANGS_REMARKS,
}
#: A release of clang verifies nothing. From this version on, it can be asked to.
VERIFIES_FROM = 18
INSTRUMENTING = r"-f(?:no-)?sanitize.*|-f(?:cs-)?profile-generate|-fmemory-profile"
BROKEN = "LLVM ERROR: Broken module found, compilation aborted!\n"


@dataclass(frozen=True)
class Clang(Opt):
    unit: Unit = field(kw_only=True)

    @property
    def compiler(self) -> Compiler:
        assert self.implementation.compiler
        return self.implementation.compiler

    def prepare(self, text: str, passes: str) -> Result:
        if passes != self.unit.flags.pipeline:
            return super().prepare(text, passes)
        return Result(Outcome.OK, input=inspection.named(text, self.limits), passes=passes, command=self.command())

    def command(self, *action: str) -> str:
        return shlex.join([*self.compiler.program, *compiling.arguments(self.unit, action or ["-c"])])

    def run(self, text: str, passes: str) -> Result:
        result = super().run(text, passes)
        if result.outcome is Outcome.OK or result.outcome.is_limit:
            return result
        if complaints := self._objections_to(text):
            command = self._verifying_command(*NO_PASSES)
            broken = outcomes.of_complaints(complaints)
            return replace(broken, output=text, stderr=complaints, stage=Stage.FRONT_END, command=command)
        if passes != self.unit.flags.pipeline or self.unit.flags.lto:
            return result
        if result.outcome is Outcome.INVALID_OUTPUT:
            return replace(result, command=self._verifying_command())

        # The user's own command has the last word: some of clang's settings do not travel with the IR.
        whole = self.from_source(*AS_IR, "-o", "-")
        if whole.succeeded and not self._objections_to(whole.stdout):
            return Result(Outcome.OK, output=whole.stdout, seconds=result.seconds)
        if result.outcome is Outcome.UNREADABLE and not whole.succeeded:
            return replace(outcomes.of_failed_process(whole, self.limits), stderr=whole.stderr)
        return result

    def diagnose(self, failure: Result) -> Result:
        if failure.stage is not Stage.FRONT_END:
            return super().diagnose(failure)
        failures = place_failures(failure.stderr, failure.output, self._complaints_about, self.limits)
        return replace(failure, failures=failures)

    def invoke(self, text: str | bytes, *arguments: str) -> Finished:
        flags = self.unit.flags
        own = f"-passes={flags.pipeline}"
        if own not in arguments:
            return super().invoke(text, *arguments)
        others = [argument for argument in arguments if argument != own]
        verifies = "-disable-verify" not in others
        action = [*AS_IR, "-o", "-", *(word for each in others for word in OPT_FLAGS.get(each, ("-mllvm", each)))]
        if verifies and self.compiler.major >= VERIFIES_FROM:
            action.append("-fverify-intermediate-code")
        finished = self.on_ir(text, *action)
        if not finished.succeeded or "-print-pipeline-passes" in others:
            return finished
        if flags.lto:
            linked = super().invoke(finished.stdout, *others, f"-passes={_at_link_time(flags.pipeline)}")
            return replace(linked, stderr=finished.stderr + linked.stderr, seconds=finished.seconds + linked.seconds)
        if verifies and self.compiler.major < VERIFIES_FROM and (complaints := self._objections_to(finished.stdout)):
            return Finished(-signal.SIGABRT, "", f"{finished.stderr}{complaints}{BROKEN}", finished.seconds)
        return finished

    def spelt_out(self, text: str, passes: str) -> str | None:
        return Opt(self.implementation, self.limits).spelt_out(text, passes)

    def on_ir(self, text: str | bytes, *action: str, with_symbols: bool = False) -> Finished:
        finished = compiling.run_on_ir(self.unit.flags, self.compiler, action, text, self.limits, with_symbols)
        return outcomes.as_opt_ends(finished)

    def from_source(self, *action: str, with_symbols: bool = False) -> Finished:
        with compiling.laid_out(self.unit) as workspace:
            return outcomes.as_opt_ends(workspace.run(self.compiler, action, self.limits, with_symbols))

    def uninstrumented(self) -> "Clang | None":
        """The same without the passes that add checks and counters, if the flags ask for any."""
        flags = self.unit.flags.without(INSTRUMENTING)
        return None if flags == self.unit.flags else replace(self, unit=Unit(self.unit.path, "", flags))

    def _verifying_command(self, *action: str) -> str:
        return f"{self.command(*AS_IR[:2], *action, '-o', '-')} | {self.by_hand('-disable-output')}"

    def _objections_to(self, text: str) -> str:
        """The verifier's complaints. opt only warns of broken debug info in what it reads."""
        finished = super().invoke(text, "-disable-output")
        is_broken = outcomes.BROKEN.search(finished.stderr) or "input module is broken" in finished.stderr
        return finished.stderr if is_broken or "ignoring invalid debug info" in finished.stderr else ""

    def _with_symbols(self, text: str, passes: str) -> Finished | None:
        if passes != self.unit.flags.pipeline:
            return super()._with_symbols(text, passes)
        return self.on_ir(text, *AS_IR, "-o", "/dev/null", with_symbols=True)


def _at_link_time(pipeline: str) -> str:
    """Linkers know no levels for size."""
    return re.sub("<O[sz]>", "<O2>", pipeline.partition(",")[2])
