"""Refuses C++ that no clang here takes."""

from splitter.ir.errors import IRError
from splitter.releases import SPLITTER_SPELLING
from triage.clang import compiling
from triage.clang.compiling import Rejection
from triage.clang.unit import Unit
from triage.running.diagnostics import outcomes
from triage.running.source import CppSource
from triage.sandbox.limits import Limits
from triage.toolchains.registry import Registry


def admit(unit: Unit, first_line: int, registry: Registry, limits: Limits) -> CppSource:
    """With the IR of the first clang that gives any. A crash is a case. `first_line` is the source's, in the report."""
    rejections = []
    has_failed = False
    with compiling.laid_out(unit) as workspace:
        for compiler in registry.compilers():
            finished = workspace.emit(compiler, limits)
            if finished.succeeded:
                return CppSource(unit, finished.stdout, compiler.identity, compiler.version)
            if rejection := compiling.rejection(unit, finished):
                rejections.append(rejection)
                continue
            has_failed = True
            if outcomes.of_failed_process(finished, limits).outcome.is_limit:
                break  # someone is waiting
    if has_failed:
        return CppSource(unit)
    if not rejections:
        raise IRError(
            f"C++ needs a clang, and there is none: corotriage toolchains install --clang {SPLITTER_SPELLING}"
        )
    raise refusal(rejections[0], unit, first_line)


def refusal(rejection: Rejection, unit: Unit, first_line: int = 1) -> IRError:
    message = outcomes.one_line(rejection.message)
    if "file not found" in message or "Permission denied" in message:
        message += "; send its own headers with it, or the preprocessed file (clang++ -E)"
        if unit.flags.target:
            message += f". The headers of {unit.flags.target} may not be here: the target `host` has this machine's"
    if rejection.path == unit.path and not unit.is_preprocessed:
        return IRError(message, rejection.line + first_line - 1, rejection.column)
    return IRError(str(rejection._replace(message=message)))
