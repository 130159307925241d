"""Builds and runs one version's program, and its reference; or GCC's."""

import platform
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from splitter.ir.errors import IRError
from triage.clang.flags import Flags
from triage.clang.unit import Unit
from triage.running import pipelines
from triage.running.job import Job
from triage.sandbox import children, processes
from triage.sandbox.errors import ChildError
from triage.sandbox.limits import Limits
from triage.toolchains.implementations import Compiler

from .building import NotBuilt, building, gcc
from .comparing import compare
from .observing import Executable, observe
from .values import NativeProgram, NativeTrial, Tolerances

DEFINES_MAIN = re.compile(r"^define [^@\n]*@main\(", re.MULTILINE)
TRIPLE = re.compile(r'^target triple = "([^"\n]*)"', re.MULTILINE)
THREADS = re.compile(r"^declare .*@(?:pthread_create|thrd_create|_ZNSt6thread15_M_start_thread)", re.MULTILINE)
CLOCKS = re.compile(r"^declare .*@(?:\w+_clock3nowEv|clock_gettime|gettimeofday|clock|time|getrusage)\(", re.MULTILINE)
LOOSE_ARITHMETIC = re.compile(r"= (?:f(?:add|sub|mul|div)|call) (?:\w+ )*(?:fast|reassoc|arcp|afn|contract|nsz) ")
ASKS_IF_CONSTANT = re.compile(r"(?<== )(?:tail )?call i1 @llvm\.is\.constant\..*")
ASKS_FOR_SIZE = re.compile(r"^declare .*@llvm\.objectsize\.", re.MULTILINE)
OWN_NEW = re.compile(r'^define [^@\n]*@"?_Z(?:n[wa]m(?:St11align_val_t)?\(|N[\w$]+n[wa](?:I[\w$]+)?Em)', re.MULTILINE)


class BuiltProgram:
    """A program that is built when it is made, and run as often as is wanted."""

    def __init__(self, build: Callable[[], Executable], limits: Limits) -> None:
        self._limits = limits
        try:
            self._executable = build()
            self.program = observe(self._executable, limits)
        except NotBuilt as error:
            self.program = NativeProgram(obstacle=str(error), log=error.log)

    def run_more(self) -> NativeProgram:
        return observe(self._executable, self._limits, self.program) if self.program.samples else self.program


def obstacle_in(module: str) -> str:
    """Why it is no program for this machine; empty if it may be one."""
    triple = TRIPLE.search(module)
    if triple and not re.fullmatch(rf"{platform.machine()}-(?:\w+-)?linux(?:-gnu)?|", triple[1]):
        return f"it is for another machine, {triple[1][:100]}"
    return "" if DEFINES_MAIN.search(module) else "it has no main"


def execute(job: Job, original: str, output: str, clangs: Sequence[Compiler], *, is_known_wrong: bool) -> NativeTrial:
    """`original` is the IR that the job's passes made `output` of. `clangs` link for a toolchain that has none.

    A difference is looked into, unless the oracle has found one already.
    """
    if obstacle := obstacle_in(original):
        return NativeTrial(NativeProgram(obstacle=obstacle))
    toolchain, limits = job.implementation, job.limits
    flags = job.source.unit.flags if job.source else Flags()
    emitters = (clang for clang in clangs if job.source is None or clang.identity == job.source.identity)
    with building(flags, toolchain.compiler or next(emitters, None), limits) as builder:

        def build() -> Executable:
            if job.source and toolchain.compiler and job.passes == flags.pipeline and not flags.lto:
                return builder.from_source(job.source.unit, toolchain.compiler)
            return builder.from_module(output, toolchain, pipelines.back_end_level(job.passes))

        def build_reference(module: str) -> Executable:
            try:
                split = children.call(_split, module, toolchain.spelling, limits=limits)
            except (IRError, ChildError) as error:
                raise NotBuilt(f"the splitter does not split it: {str(error)[:200]}") from error
            return builder.from_module(split, toolchain, "0", instrument=True)

        def run_reference(module: str) -> BuiltProgram:
            return BuiltProgram(partial(build_reference, module), limits)

        ours = BuiltProgram(build, limits)
        if not ours.program.samples:
            return NativeTrial(ours.program)
        reference = run_reference(original)
        trial = NativeTrial(ours.program, reference.program, tolerances=_tolerances(original))
        is_as_its_reference = ours.program.is_stable and ours.program.samples == reference.program.samples
        if is_known_wrong or is_as_its_reference or compare(trial, None).verdict == "same":
            return trial
        trial = replace(trial, program=ours.run_more(), reference=reference.run_more())
        if _heeds_the_optimiser(original, trial.reference, run_reference):
            trial = replace(trial, tolerances=replace(trial.tolerances, optimisation=True))
        if pipelines.back_end_level(job.passes) == "0":
            return trial
        plain = BuiltProgram(lambda: builder.from_module(output, toolchain, "0"), limits)
        return replace(trial, plainly_generated=plain.program)


def execute_with_gcc(unit: Unit, module: str, limits: Limits) -> tuple[str, NativeTrial | None]:
    """Its name and its program, if there is a GCC and a program. `module` is any clang's, or empty."""
    if not gcc() or unit.is_preprocessed or (module and obstacle_in(module)):
        return "", None
    version = processes.run([gcc(), "-dumpfullversion"], b"", processes.Grants((gcc(),)), limits).stdout.strip()
    with building(unit.flags, None, limits) as builder:
        return f"GCC {version}", NativeTrial(BuiltProgram(lambda: builder.with_gcc(unit), limits).program)


def _split(text: str, spelling: int) -> str:
    import splitter
    from splitter.versions import translate

    return translate(splitter.split(text), spelling).text


def _heeds_the_optimiser(module: str, reference: NativeProgram, run: Callable[[str], BuiltProgram]) -> bool:
    """The library's headers ask `__builtin_constant_p` too, only to be quicker. So the other answer is tried."""
    if ASKS_FOR_SIZE.search(module):
        return True
    affirmed, count = ASKS_IF_CONSTANT.subn("icmp eq i1 true, true", module)
    return count > 0 and compare(NativeTrial(run(affirmed).program, reference), None).verdict != "same"


def _tolerances(module: str) -> Tolerances:
    numbers = "it reads a clock" if CLOCKS.search(module) else ""
    if LOOSE_ARITHMETIC.search(module) or "@llvm.fmuladd" in module:
        numbers = "its flags allow other rounding"
    return Tolerances(bool(THREADS.search(module)), numbers, bool(OWN_NEW.search(module)))
