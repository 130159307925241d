"""Refuses IR that no LLVM can parse."""

import math

from splitter.ir.errors import IRError
from splitter.releases import LLVMLITE_SPELLING
from triage.running.diagnostics import outcomes
from triage.running.implementations import llvmlite
from triage.running.implementations.opt import Opt
from triage.sandbox import children
from triage.sandbox.child import map_in_copies
from triage.sandbox.errors import ChildError
from triage.sandbox.limits import CORES, DEFAULT_LIMITS, Limits
from triage.toolchains.registry import Registry

LEAST_SHARE = 40  # texts; fewer are not worth a process of their own


def check(text: str, registry: Registry, limits: Limits = DEFAULT_LIMITS, first_line: int = 1) -> None:
    """Raises IRError if no LLVM here can parse the text. `first_line` is the report's.

    IR that parses but is not valid passes: each run then says what its verifier has against it.
    """
    try:
        respelt = children.call(_respelt, text, limits=limits) or text
        error = _parse_error(llvmlite.examine(respelt, limits).syntax_error)
    except IRError as untranslatable:
        error = untranslatable
    except ChildError:
        return
    if error is None:
        return

    # It may be right in a version older or newer than our rules cover.
    for toolchain in reversed(registry.toolchains()):
        finished = Opt(toolchain, limits).invoke(text, "-disable-output", "-disable-verify")
        if _parse_error(finished.stderr) is None:
            return
    raise IRError(error.message, error.line and error.line + first_line - 1, error.column)


def _respelt(text: str) -> str | None:
    """None if it needs no change, which spares the way back."""
    from splitter.versions import translate

    respelt = translate(text, LLVMLITE_SPELLING, exact=False).text
    return None if respelt == text else respelt


def _parse_error(stderr: str) -> IRError | None:
    found = outcomes.PARSE_ERROR.search(stderr)
    return found and IRError(outcomes.one_line(found[3]), int(found[1]), int(found[2]))


def surely_parse(texts: list[str], limits: Limits = DEFAULT_LIMITS) -> list[bool]:
    """A quick first look at many small texts: only those that get False need `check`."""
    try:
        return children.call(_parse_in_shares, texts, limits=limits, native=True)
    except ChildError:
        return [False] * len(texts)


def _parse_in_shares(texts: list[str]) -> list[bool]:
    """No run has started yet, so the other cores are idle."""
    size = max(math.ceil(len(texts) / CORES), LEAST_SHARE)
    shares = [texts[start : start + size] for start in range(0, len(texts), size)]
    return [parses for share in map_in_copies(_parse_each, shares, list[bool]) for parses in share]


def _parse_each(texts: list[str]) -> list[bool]:
    from llvmlite import binding

    parsed = []
    for text in texts:
        try:
            binding.parse_assembly(_respelt(text) or text, binding.create_context()).close()
            parsed.append(True)
        except (IRError, RuntimeError):
            parsed.append(False)
    return parsed
