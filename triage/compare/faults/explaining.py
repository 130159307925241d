"""Explains a complaint of the verifier: in a sentence, with the lines that it is about, and on a picture."""

from dataclasses import dataclass
from typing import NamedTuple

from splitter.cfg.dominance_violations import DominanceViolation, dominance_violations
from splitter.ir.errors import IRError
from splitter.ir.function import Function
from splitter.ir.instructions import Block, Instruction
from splitter.ir.module import Module
from splitter.ir.names import bare
from splitter.ir.printing import instruction_text

from ..names import demangle
from ..spelling import tidy
from .drawing import Picture, Sketch, Step, shortest_path
from .funclets import Disagreement, disagreements
from .landmarks import Note, landmarks

MOST_EDGES = 4


class Complaint(NamedTuple):
    """What the verifier said. `function` is without the @ and quotes; `line` is 0 if it is not known."""

    message: str
    function: str
    line: int = 0

    @property
    def is_explicable(self) -> bool:
        return self.is_about_dominance or "same unwind dest" in self.message

    @property
    def is_about_dominance(self) -> bool:
        return "does not dominate all uses" in self.message


class Exhibit(NamedTuple):
    role: str
    line: int
    text: str


class Hop(NamedTuple):
    block: str
    line: int
    by_unwinding: bool


@dataclass(frozen=True)
class Explanation:
    """`path` leads from the entry to the use without passing the definition; a funclet's fault has none."""

    complaint: Complaint
    readable: str  # the function's name, demangled
    sentence: str
    exhibits: list[Exhibit]
    path: list[Hop]
    picture: Picture
    blocks: int  # how many the function has


def explain(text: str, complaints: list[Complaint]) -> list[Explanation]:
    """For each complaint whose cause is found again in the broken module."""
    functions = {bare(function.ref): function for function in Module(text).definitions}
    explanations = []
    for complaint in complaints:
        if complaint.is_explicable and complaint.function in functions:
            try:
                explanations.append(_explain(complaint, functions[complaint.function]))
            except IRError:
                continue  # too broken to read, which the verifier's own words then have to convey
    return [explanation for explanation in explanations if explanation]


def _explain(complaint: Complaint, function: Function) -> Explanation | None:
    line = complaint.line
    if complaint.is_about_dominance:
        stray = min(dominance_violations(function), key=lambda each: each.use.line != line, default=None)
        return _of_stray_use(complaint, function, stray) if stray else None
    found = min(disagreements(function), key=lambda each: all(exit.line != line for exit in each.exits), default=None)
    return _of_disagreement(complaint, function, found) if found else None


def _exhibit(role: str, instruction: Instruction) -> Exhibit:
    return Exhibit(role, instruction.line, tidy(instruction_text(instruction)))


# Dominance


def _of_stray_use(complaint: Complaint, function: Function, stray: DominanceViolation) -> Explanation:
    definition, use, _ = stray
    path = _path_around_definition(function, stray)
    sketch = Sketch(landmarks(function))
    sketch.add_path(path, at_fault=True)
    sketch.add_note(use.block, Note(f"uses {definition.ref}", use.line, "use"))
    sketch.add_note(definition.block, Note(f"defines {definition.ref}", definition.line, "definition"))
    if definition.block not in path:
        sketch.add_way_to(definition.block)
        sketch.add_path(shortest_path([definition.block], set(path[1:]).__contains__))
    begins = [block for block, notes in sketch.landmarks.items() if any(note.kind == "begin" for note in notes)]
    for block in begins:
        sketch.add_way_to(block)

    sources = [None, *path]
    hops = [
        Hop(block.ref, block.line, source is not None and source.terminator.unwind_destination is block)
        for source, block in zip(sources, path, strict=False)
    ]
    sentence = _why_stray(stray, path)
    if begins and definition.block is not use.block and not set(begins).intersection(path):
        sentence += " That path never reaches coro.begin, so there is no frame on it."
    exhibits = [_exhibit("Definition", definition), _exhibit("Use", use)]
    return Explanation(
        complaint, demangle(complaint.function), sentence, exhibits, hops, sketch.draw(), len(function.blocks)
    )


def _path_around_definition(function: Function, stray: DominanceViolation) -> list[Block]:
    definition, use, needed_in = stray

    def defines(step: Step) -> bool:
        source, target = step
        return source is definition.block and (definition.opcode != "invoke" or target is definition.successors[0])

    path = shortest_path(function.blocks[:1], lambda block: block is needed_in, defines)
    return [*path, use.block] if use.opcode == "phi" else path


def _why_stray(stray: DominanceViolation, path: list[Block]) -> str:
    definition, use, needed_in = stray
    value, home = definition.ref, definition.block.ref
    if definition.block is needed_in and use.opcode != "phi":
        return f"{value} is used in {home} before it is defined there."
    if definition.block in path[:-1]:
        return f"{value} is the result of the invoke in {home}, but {use.block.ref} is also reached when that unwinds."
    taken = (
        f"the phi in {use.block.ref} takes it from {needed_in.ref}"
        if use.opcode == "phi"
        else f"used in {needed_in.ref}"
    )
    return f"{value} is defined in {home} and {taken}, which can be reached from the entry without passing {home}."


# Funclets


def _of_disagreement(complaint: Complaint, function: Function, disagreement: Disagreement) -> Explanation:
    pad, exits = disagreement
    by_destination: dict[Block | None, Instruction] = {}
    for terminator in exits:
        by_destination.setdefault(terminator.unwind_destination, terminator)
    shown = list(by_destination.items())[:MOST_EDGES]

    sketch = Sketch(landmarks(function))
    sketch.add_path(shortest_path(function.blocks[:1], lambda block: block is pad.block) or [pad.block])
    sketch.add_note(pad.block, Note(f"{pad.opcode} {pad.ref}", pad.line, "definition"))
    exhibits, clauses = [_exhibit("Pad", pad)], []
    for destination, terminator in shown:
        where = destination.ref if destination else "the caller"
        source = terminator.block
        sketch.add_path(shortest_path([pad.block], {source}.__contains__))
        sketch.add_path([source, destination or Block("the caller")], at_fault=True)
        sketch.add_note(source, Note(f"{terminator.opcode} to {where}", terminator.line, "use"))
        exhibits.append(_exhibit(f"To {where}", terminator))
        clauses.append(f"the {terminator.opcode} in {source.ref} goes to {where}")
    sentence = (
        f"All unwind edges that leave the {pad.opcode} {pad.ref} must go to one place, "
        f"but {', '.join(clauses[:-1])} and {clauses[-1]}."
    )
    return Explanation(
        complaint, demangle(complaint.function), sentence, exhibits, [], sketch.draw(), len(function.blocks)
    )
