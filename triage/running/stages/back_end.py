"""Generates code from a valid output that names a target.

Where clang runs its own passes, a crash here is what the user's command does. Other IR may be such that no back end
could take it. There a failure counts only if the back end does take the input with its coroutines made plain functions.
"""

import re
import shlex
from dataclasses import replace

from splitter.ir.strings import substitute
from triage.clang import allowed, compiling
from triage.clang.flags import NO_PASSES, Flags
from triage.costs import log
from triage.running import pipelines
from triage.running.capture import TRIPLE
from triage.running.diagnostics import outcomes
from triage.running.implementations.clang import TO_OBJECT, Clang
from triage.running.job import Job
from triage.running.results import Outcome, Result, Stage
from triage.sandbox.processes import Finished
from triage.toolchains import launching
from triage.toolchains.implementations import Compiler

#: clang refuses some flags without -flto, so those are taken back with it.
WITHOUT_LTO = ("-fno-lto", "-fno-whole-program-vtables", "-fno-virtual-function-elimination", "-fno-sanitize=cfi")
CODE_ONLY = (*WITHOUT_LTO, *NO_PASSES, *TO_OBJECT)
CALLS_INTRINSIC = re.compile(r"^ .*@llvm\.coro\.", re.MULTILINE)
MENTIONS_INTRINSIC = re.compile(r"^.*@llvm\.coro\..*", re.MULTILINE)
AS_PLAIN_FUNCTION = (
    (r"@llvm\.coro\.", "@plain.coro."),
    (r"\btoken none\b", "ptr null"),
    (r'(?<!"\()\btoken\b', "ptr"),  # but not the pad in a "funclet" bundle
    (r" immarg\b", ""),
)


def is_due(job: Job, output: str) -> bool:
    return job.generates_code and job.implementation.traits.is_toolchain and TRIPLE.search(output) is not None


def run(job: Job, so_far: Result) -> Result:
    if not is_due(job, so_far.output):
        return so_far
    driver = job.driver
    is_clangs_own = isinstance(driver, Clang) and job.passes == driver.unit.flags.pipeline
    if not is_clangs_own and "@llvm.coro." in so_far.output and CALLS_INTRINSIC.search(so_far.output):
        return replace(so_far, back_end="not run: the output still calls coroutine intrinsics")
    finished = generate(job, so_far.output, *log.FOR_THE_BACK_END if so_far.costs else ())
    if finished is None:
        return replace(so_far, back_end="not run: the toolchain has no llc and no clang")
    so_far = replace(so_far, seconds=so_far.seconds + finished.seconds)
    if so_far.costs:
        so_far = replace(so_far, costs=log.with_stack_sizes(so_far.costs, so_far.output, finished.stderr))
        finished = replace(finished, stderr=log.without_ours(finished.stderr))

    rejection = None
    if isinstance(driver, Clang) and is_clangs_own and not finished.succeeded:
        if not (finished.timed_out or driver.unit.flags.lto):
            finished = driver.from_source(*TO_OBJECT)  # the user's own command has the last word
        rejection = compiling.rejection(driver.unit, finished)
    if finished.succeeded:
        return replace(so_far, back_end="generated code", generated_code=True)

    failure = outcomes.of_failed_program(finished, job.limits, lambda: generate(job, so_far.output, with_symbols=True))
    if rejection and not _takes_plain_functions(job, so_far.input):
        message = outcomes.one_line(f"clang rejects the source: {rejection}")
        return so_far.followed_by(Result(Outcome.UNREADABLE, message, stderr=finished.stderr))
    if not is_clangs_own and failure.outcome.is_limit:
        return replace(so_far, back_end=f"gave no answer: {failure.message}")
    # What a linker settles before its passes, such as the visibility of classes, is still open in our stand-in for it.
    is_users_command = isinstance(driver, Clang) and is_clangs_own and not driver.unit.flags.lto
    if not is_users_command and not _takes_plain_functions(job, so_far.input):
        return replace(so_far, back_end=f"cannot take the module, even without coroutines: {failure.message}")
    command = so_far.command if is_clangs_own else f"{so_far.command} | {_by_hand(job, so_far.output)}"
    return so_far.followed_by(replace(failure, output=so_far.output, stage=Stage.BACK_END, command=command))


def generate(job: Job, module: str, *for_clang: str, with_symbols: bool = False) -> Finished | None:
    """None if the toolchain has no back end."""
    if isinstance(driver := job.driver, Clang):
        return driver.on_ir(module, *CODE_ONLY, *for_clang, with_symbols=with_symbols)
    if compiler := _in_place_of_llc(job):
        flags = _flags_for(job, module)
        finished = compiling.run_on_ir(flags, compiler, CODE_ONLY, module, job.limits, with_symbols)
        return outcomes.as_opt_ends(finished)
    return launching.generate(
        job.implementation, module, pipelines.back_end_level(job.passes), job.limits, with_symbols
    )


def _in_place_of_llc(job: Job) -> Compiler | None:
    has_llc = launching.back_end_by_hand(job.implementation, pipelines.back_end_level(job.passes))
    return None if has_llc else job.implementation.compiler


def _flags_for(job: Job, module: str) -> Flags:
    """clang would put its own target in the module's place. One that is no flag's value leaves it without any."""
    triple = "".join(TRIPLE.findall(module)[:1]).split('"')[1:2]
    target = allowed.sift([f"--target={each}" for each in triple]).flags.words or ("--target=unknown",)
    return Flags((*target, f"-O{pipelines.back_end_level(job.passes)}"))


def _by_hand(job: Job, module: str) -> str:
    if isinstance(driver := job.driver, Clang):
        return shlex.join([driver.compiler.path, *driver.unit.flags.words, *CODE_ONLY, "-x", "ir", "-"])
    if compiler := _in_place_of_llc(job):
        return shlex.join([compiler.path, *_flags_for(job, module).words, *CODE_ONLY, "-x", "ir", "-"])
    return shlex.join(launching.back_end_by_hand(job.implementation, pipelines.back_end_level(job.passes)))


def _takes_plain_functions(job: Job, module: str) -> bool:
    finished = generate(job, MENTIONS_INTRINSIC.sub(lambda line: _made_plain(line[0]), module))
    return finished is not None and finished.succeeded


def _made_plain(line: str) -> str:
    for pattern, plain in AS_PLAIN_FUNCTION:
        line = substitute(pattern, plain, line)
    return line
