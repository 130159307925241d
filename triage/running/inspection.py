"""What a run needs to know of a module's text. The reading is done in a warm child."""

import functools
import hashlib
from dataclasses import dataclass

from splitter.ir.errors import IRError
from triage.sandbox import child, children, overlap
from triage.sandbox.errors import ChildError
from triage.sandbox.limits import Limits


@dataclass(frozen=True)
class Digest:
    output_hash: str
    frame_sizes: dict[str, int]


def respelt(text: str, major: int, limits: Limits, *, exact: bool) -> tuple[str, tuple[str, ...]]:
    """The text with its coroutines' values named, as that version spells it, and the rewrites in words."""
    changed, rewrites = children.call(_respell, text, major, exact, limits=limits)
    return (text if changed is None else changed), rewrites


def named(text: str, limits: Limits) -> str:
    return children.call(_named, text, limits=limits)


def _respell(text: str, major: int, exact: bool) -> tuple[str | None, tuple[str, ...]]:
    from splitter.versions import translate

    named = _named(text)
    translation = translate(named, major, exact=exact)
    rewrites = [str(rewrite) for rewrite in translation.rewrites]
    if named != text:
        rewrites.insert(0, "named the unnamed values of coroutines, so that frame slots can be traced back")
    return (None if translation.text == text else translation.text), tuple(rewrites)


@functools.lru_cache(maxsize=1)
def _named(text: str) -> str:
    """The runs of one case follow each other, and naming is the same for every version."""
    from splitter.versions import name_values

    return name_values(text)


def digest_of(output: str, limits: Limits) -> Digest:
    """A fault of ours in reading an output must not cost the run its outcome."""
    try:
        return children.call(_digest, output, limits=limits, imports=("triage.outputs.summary",))
    except (ChildError, IRError):
        return Digest(hashlib.sha256(output.encode()).hexdigest(), {})


def _digest(output: str) -> Digest:
    from triage.outputs.summary import frame_sizes, spelling_free_hash

    if not overlap.pays(output):
        return Digest(spelling_free_hash(output), frame_sizes(output))
    halves = [lambda: Digest(spelling_free_hash(output), {}), lambda: Digest("", frame_sizes(output))]
    hashed, measured = child.map_in_copies(lambda half: half(), halves, Digest)
    return Digest(hashed.output_hash, measured.frame_sizes)


def coroutines_of(text: str, limits: Limits) -> list[str]:
    """The functions that call a `llvm.coro.id`, by their bare names."""
    try:
        return children.call(_coroutines, text, limits=limits)
    except (ChildError, IRError):
        return []


def _coroutines(text: str) -> list[str]:
    from splitter.ir.module import Module
    from splitter.ir.names import bare

    return [bare(function.ref) for function in Module(text).definitions if function.is_coroutine]
