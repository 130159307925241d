"""Explains a complaint of the verifier: in a sentence, with the lines that it is about, and on a picture."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from splitter.cfg.dominance_violations import DominanceViolation, dominance_violations
from splitter.cfg.funclets import funclet_exits
from splitter.cfg.graph import shortest_path
from splitter.ir.errors import IRError
from splitter.ir.function import Function
from splitter.ir.instructions import Block, Instruction
from splitter.ir.module import Module
from splitter.ir.names import bare
from splitter.ir.printing import instruction_text
from triage.outputs.coroutines import split_coroutines
from triage.outputs.names import coroutine_of
from triage.outputs.symbols import demangle
from triage.running.results import VerifierFailure
from triage.sentences import joined

from ..spelling import tidy
from .drawing import Picture, Sketch, way_between
from .landmarks import Caption, landmarks

MOST_EDGES = 4


def is_explicable(failure: VerifierFailure) -> bool:
    return is_about_dominance(failure) or "same unwind dest" in failure.message


def is_about_dominance(failure: VerifierFailure) -> bool:
    return "does not dominate all uses" in failure.message


class Exhibit(NamedTuple):
    role: str
    line: int
    text: str


class Hop(NamedTuple):
    block: str
    line: int
    by_unwinding: bool


@dataclass(frozen=True)
class FailureExplanation:
    """`path` leads from the entry to the use without passing the definition; a funclet's fault has none."""

    failure: VerifierFailure
    readable: str  # the function's name, demangled
    sentence: str
    exhibits: list[Exhibit]
    path: list[Hop]
    picture: Picture
    blocks: int  # how many the function has


def explain(text: str, failures: list[VerifierFailure]) -> list[FailureExplanation]:
    """For each failure whose cause is found again in the broken module."""
    module = Module(text)
    functions, coroutines = {bare(function.ref): function for function in module.definitions}, split_coroutines(module)
    explanations = []
    for failure in failures:
        if is_explicable(failure) and (function := functions.get(failure.function)):
            with suppress(IRError):  # too broken to read, which the verifier's own words then have to convey
                sketch = Sketch(landmarks(function, coroutines.get(coroutine_of(failure.function))))
                explanations.append(_explain(failure, function, sketch))
    return [explanation for explanation in explanations if explanation]


def causes(text: str, failures: list[VerifierFailure]) -> list[str]:
    """The ids of the ways in which dominance is broken. It draws nothing, so it is cheap enough for every run."""
    module = Module(text)
    functions = {bare(function.ref): function for function in module.definitions}
    found = set()
    for failure in filter(is_about_dominance, failures):
        with suppress(IRError):
            if (function := functions.get(failure.function)) and (stray := _stray_use(failure, function)):
                path = _path_around_definition(function, stray)
                has_no_frame = _has_no_frame(stray, path, _begins(landmarks(function, None)))
                found.add("no-frame" if has_no_frame else _way_of(stray, path))
    return sorted(found)


def _explain(failure: VerifierFailure, function: Function, sketch: Sketch) -> FailureExplanation | None:
    if is_about_dominance(failure):
        stray = _stray_use(failure, function)
        return _of_stray_use(failure, function, sketch, stray) if stray else None
    exits = funclet_exits(function)
    pads = [pad for pad, edges in exits.items() if len({edge.unwind_destination for edge in edges}) > 1]
    pad = min(pads, key=lambda each: all(edge.line != failure.line for edge in exits[each]), default=None)
    return _of_disagreement(failure, function, sketch, pad, exits[pad]) if pad else None


def _exhibit(role: str, instruction: Instruction) -> Exhibit:
    return Exhibit(role, instruction.line, tidy(instruction_text(instruction)))


# Dominance


def _stray_use(failure: VerifierFailure, function: Function) -> DominanceViolation | None:
    return min(dominance_violations(function), key=lambda each: each.use.line != failure.line, default=None)


def _begins(marks: Mapping[Block, list[Caption]]) -> list[Block]:
    return [block for block, captions in marks.items() if any(caption.kind == "begin" for caption in captions)]


def _way_of(stray: DominanceViolation, path: list[Block]) -> str:
    """Buckets are keyed by these ids and by "no-frame", and `triage.judging.wording` has their words."""
    definition, use, needed_in = stray
    if definition.block is needed_in and use.opcode != "phi":
        return "order"
    return "invoke" if definition.block in path[:-1] else "bypass"


def _has_no_frame(stray: DominanceViolation, path: list[Block], begins: list[Block]) -> bool:
    return bool(begins) and stray.definition.block is not stray.use.block and set(begins).isdisjoint(path)


def _of_stray_use(
    failure: VerifierFailure, function: Function, sketch: Sketch, stray: DominanceViolation
) -> FailureExplanation:
    definition, use, _ = stray
    path = _path_around_definition(function, stray)
    sketch.add_path(path, at_fault=True)
    sketch.add_caption(use.block, Caption(f"uses {definition.ref}", use.line, "use"))
    sketch.add_caption(definition.block, Caption(f"defines {definition.ref}", definition.line, "definition"))
    if definition.block not in path:
        sketch.add_way_to(definition.block)
        sketch.add_path(way_between([definition.block], set(path[1:])))
    begins = _begins(sketch.landmarks)
    for block in begins:
        sketch.add_way_to(block)

    unwound_to = {block for above, block in pairwise(path) if above.terminator.unwind_destination is block}
    hops = [Hop(block.ref, block.line, block in unwound_to) for block in path]
    sentence = _why_stray(stray, _way_of(stray, path))
    if _has_no_frame(stray, path, begins):
        sentence += " That path never reaches coro.begin, so there is no frame on it."
    exhibits = [_exhibit("Definition", definition), _exhibit("Use", use)]
    return FailureExplanation(
        failure, demangle(failure.function), sentence, exhibits, hops, sketch.draw(), len(function.blocks)
    )


def _path_around_definition(function: Function, stray: DominanceViolation) -> list[Block]:
    definition, use, needed_in = stray

    def without_defining(block: Block) -> list[Block]:
        if block is not definition.block:
            return block.successors
        return block.successors[1:] if definition.opcode == "invoke" else []

    path = shortest_path(without_defining, function.blocks[:1], lambda block: block is needed_in)
    return [*path, use.block] if use.opcode == "phi" else path


def _why_stray(stray: DominanceViolation, way: str) -> str:
    definition, use, needed_in = stray
    value, home = definition.ref, definition.block.ref
    if way == "order":
        return f"{value} is used in {home} before it is defined there."
    if way == "invoke":
        return f"{value} is the result of the invoke in {home}, but {use.block.ref} is also reached when that unwinds."
    taken = f"the phi in {use.block.ref} takes it from" if use.opcode == "phi" else "used in"
    bypass = f"which can be reached from the entry without passing {home}"
    return f"{value} is defined in {home} and {taken} {needed_in.ref}, {bypass}."


# Funclets


def _of_disagreement(
    failure: VerifierFailure, function: Function, sketch: Sketch, pad: Instruction, exits: list[Instruction]
) -> FailureExplanation:
    by_destination: dict[Block | None, Instruction] = {}
    for terminator in exits:
        by_destination.setdefault(terminator.unwind_destination, terminator)
    shown = list(by_destination.items())[:MOST_EDGES]

    sketch.add_path(way_between(function.blocks[:1], [pad.block]) or [pad.block])
    sketch.add_caption(pad.block, Caption(f"{pad.opcode} {pad.ref}", pad.line, "definition"))
    exhibits, clauses = [_exhibit("Pad", pad)], []
    for destination, terminator in shown:
        where = destination.ref if destination else "the caller"
        source = terminator.block
        sketch.add_path(way_between([pad.block], [source]))
        sketch.add_path([source, destination or Block("the caller")], at_fault=True)
        sketch.add_caption(source, Caption(f"{terminator.opcode} to {where}", terminator.line, "use"))
        exhibits.append(_exhibit(f"To {where}", terminator))
        clauses.append(f"the {terminator.opcode} in {source.ref} goes to {where}")
    sentence = f"All unwind edges that leave the {pad.opcode} {pad.ref} must go to one place, but {joined(clauses)}."
    return FailureExplanation(
        failure, demangle(failure.function), sentence, exhibits, [], sketch.draw(), len(function.blocks)
    )
