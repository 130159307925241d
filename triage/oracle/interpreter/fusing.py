"""Turns a hot segment, and the hot ones that follow it, into one Python function.

The function is a tree of paths, which loops where a path comes back to its start. It pastes in the snippets of the
steps, and goes on into the functions that are called. Such a call gets no activation, and keeps its registers in
Python's variables, until a step needs them or the path leaves the tree.

Nothing of the module's text gets into the source: it consists of snippets, numbers and names made here.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, NamedTuple

from splitter.ir.instructions import Instruction

from .code import Branch, Call, Code, Jump, Return, Segment, Site, Step, Switch
from .data import Registers
from .snippets import MOVE, NAMES, Snippet, description_of

if TYPE_CHECKING:
    from .processor import Processor

#: How often a segment runs before it is fused. Python's compiler takes about as long as fusing saves in so many runs.
HOT = 800
#: A path ends at a segment that has run less often.
_WARM = HOT // 4
_MOST_STEPS, _MOST_BRANCHES, _MOST_CASES, _MOST_CALLS = 250, 24, 4, 12


class LineOwner(NamedTuple):
    """Where a line of the source belongs: its instruction, and the calls around it that have no activation."""

    instruction: Instruction | None
    calls: tuple[tuple[Site, Code], ...]


class Fused(NamedTuple):
    run: Callable[[Registers], Segment]
    #: By line number.
    owners: list[LineOwner | None]


@dataclass
class _Frame:
    """A call on the path. Its values are in the list that is named `registers`, or else in `values`."""

    code: Code
    site: Site | None = None
    registers: str = ""
    values: dict[int, str] = field(default_factory=dict)
    #: The segments that the path has been through in this call.
    seen: frozenset[Segment] = frozenset()


class _Line(NamedTuple):
    depth: int
    text: str
    owner: LineOwner | None


def fuse(processor: Processor, code: Code, start: Segment) -> Fused:
    tree = _Tree(processor, start)
    lines = _Path(tree, [_Frame(code, registers="registers")]).follow(start)
    header = ["def run(registers):", " stack = processor.stack", " while True:"]
    source = "\n".join([*header, *[" " * (2 + line.depth) + line.text for line in lines]])
    exec(compile(source, "<fused>", "exec"), tree.scope)
    return Fused(tree.scope["run"], [*[None] * (1 + len(header)), *[line.owner for line in lines]])


class _Tree:
    def __init__(self, processor: Processor, start: Segment) -> None:
        self.processor = processor
        self.start = start
        self.scope: dict[str, Any] = {**NAMES, "processor": processor, "push": processor.push, "leave": processor.leave}
        self.steps_left = _MOST_STEPS
        self._numbers = itertools.count()

    def variable(self) -> str:
        return f"v{next(self._numbers)}"

    def constant(self, value: object) -> str:
        if type(value) is int:
            return f"({value:#x})"
        name = f"c{id(value)}"
        self.scope[name] = value
        return name


class _Path:
    def __init__(self, tree: _Tree, frames: list[_Frame], depth: int = 0, cost: int = 0, branches: int = 0) -> None:
        self._tree = tree
        self._frames = frames
        self._depth, self._cost, self._branches = depth, cost, branches
        self._lines: list[_Line] = []
        self._instruction: Instruction | None = None

    def follow(self, segment: Segment) -> list[_Line]:
        following: Segment | None = segment
        while following is not None:
            following = self._paste(following) if self._takes_in(following) else self._go_to(following)
        return self._lines

    def _takes_in(self, segment: Segment) -> bool:
        if segment in self._frames[-1].seen or segment.heat < _WARM or self._tree.steps_left <= 0:
            return False
        return len(self._frames) > 1 or segment.fused is None

    def _paste(self, segment: Segment) -> Segment | None:
        self._frames[-1].seen |= {segment}
        self._cost += segment.cost
        self._tree.steps_left -= len(segment.steps) + 1
        for step, self._instruction in zip(segment.steps, segment.sources, strict=False):
            self._step(step)
        self._instruction, way = segment.sources[-1], description_of(segment.leave)
        if isinstance(way, Jump):
            self._move(way)
            return way.target
        if isinstance(way, Branch) and self._branches < _MOST_BRANCHES:
            self._branch(way)
            return None
        if isinstance(way, Switch) and self._branches < _MOST_BRANCHES:
            self._switch(way)
        if isinstance(way, Call) and (code := self._inlinable(way)):
            values = {1 + position: self._read(slot) for position, slot in enumerate(way.arguments)}
            self._frames.append(_Frame(code, way.site, values=values))
            return code.entry
        if isinstance(way, Return) and len(self._frames) > 1:
            return self._return(way)
        self._settle()
        end = self._tree.constant(Segment(lambda registers: None, self._instruction))
        self._emit(f"return {self._tree.constant(segment.leave)}({self._frames[-1].registers}) or {end}")
        return None

    def _step(self, step: Step) -> None:
        snippet, constant = description_of(step), self._tree.constant
        if not isinstance(snippet, Snippet):
            self._activate()
            self._emit(f"{constant(step)}({self._frames[-1].registers})")
        elif snippet.text == MOVE:
            self._write(snippet.result, self._read(snippet.operands[0]))
        else:
            if snippet.needs_activation:
                self._activate()
            operands = [self._read(slot) for slot in snippet.operands]
            constants = {name: constant(value) for name, value in snippet.constants.items()}
            out = self._target(snippet.result) if "{out}" in snippet.text else ""
            self._emit(snippet.text.format(*operands, out=out, **constants))

    def _move(self, jump: Jump) -> None:
        if jump.moves:
            values = ", ".join(self._read(origin) for _, origin in jump.moves)
            self._emit(f"{', '.join(self._target(slot) for slot, _ in jump.moves)} = {values}")

    def _branch(self, branch: Branch) -> None:
        """The hotter side comes first to the steps that are left."""
        is_usual = branch.taken.heat >= branch.other.heat
        usual, rare = (branch.taken, branch.other) if is_usual else (branch.other, branch.taken)
        self._emit(f"if {'not ' * is_usual}{self._read(branch.condition)}:")
        onwards = self._fork(self._depth).follow(usual)
        self._lines += self._fork(self._depth + 1).follow(rare) + onwards

    def _switch(self, switch: Switch) -> None:
        """Follows the hottest cases. The others are left to the segment's own exit."""
        chooser, cases = self._read(switch.chooser), self._tree.constant(switch.targets)
        tests = [(f"{chooser} == {self._tree.constant(case)}", target) for case, target in switch.targets.items()]
        tests.append((f"type({chooser}) is int and {chooser} not in {cases}", switch.otherwise))
        for test, target in sorted(tests, key=lambda each: -each[1].heat)[:_MOST_CASES]:
            if target.heat >= _WARM:
                self._emit(f"if {test}:")
                self._lines += self._fork(self._depth + 1).follow(target)

    def _fork(self, depth: int) -> _Path:
        frames = [replace(frame, values=dict(frame.values)) for frame in self._frames]
        return _Path(self._tree, frames, depth, self._cost, self._branches + 1)

    def _inlinable(self, call: Call) -> Code | None:
        code = self._tree.processor.plain_functions.get(call.callee)
        if code is None or code.parameter_count != len(call.arguments) or len(self._frames) > _MOST_CALLS:
            return None
        is_recursive = any(frame.code is code for frame in self._frames)
        if is_recursive or code.entry.heat < _WARM or self._tree.steps_left <= 0:
            return None
        return code if self._tree.processor.may_inline(self._frames[-1].code, call.callee) else None

    def _return(self, way: Return) -> Segment | None:
        result = "None" if way.result is None else self._read(way.result)
        site = self._frames[-1].site
        assert site is not None
        if self._frames[-1].registers:
            self._emit(f"leave({result})")
            self._frames.pop()
        else:
            self._frames.pop()
            self._write(site.result, result)
        return site.normal

    def _go_to(self, segment: Segment) -> Segment | None:
        self._settle()
        if segment is self._tree.start and len(self._frames) == 1:
            self._emit("if processor.steps_left >= 0: continue")
        self._emit(f"return {self._tree.constant(segment)}")
        return None

    def _settle(self) -> None:
        """Leaves the processor as if it had made the steps one by one."""
        self._activate()
        self._emit(f"processor.steps_left -= {self._cost}")

    def _activate(self) -> None:
        constant = self._tree.constant
        for frame in self._frames:
            if not frame.registers:
                name = self._tree.variable()
                self._emit(f"{name} = {constant(frame.code.template)}[:]")
                for slot, value in frame.values.items():
                    self._emit(f"{name}[{slot}] = {value}")
                self._emit(f"stack[-1].site = {constant(frame.site)}\npush({constant(frame.code)}, {name})")
                frame.registers = name

    def _read(self, slot: int) -> str:
        frame = self._frames[-1]
        initial = frame.code.template[slot]
        if type(initial) is int and slot not in frame.code.thread_locals:
            return self._tree.constant(initial)
        if frame.registers:
            return f"{frame.registers}[{slot}]"
        return frame.values.get(slot) or self._tree.constant(initial)

    def _target(self, slot: int) -> str:
        """A variable is assigned only once on a path, so any number of slots can stand for it."""
        frame = self._frames[-1]
        if frame.registers:
            return f"{frame.registers}[{slot}]"
        frame.values[slot] = self._tree.variable()
        return frame.values[slot]

    def _write(self, slot: int, value: str) -> None:
        if self._frames[-1].registers:
            self._emit(f"{self._target(slot)} = {value}")
        else:
            self._frames[-1].values[slot] = value

    def _emit(self, text: str) -> None:
        calls = tuple((frame.site, frame.code) for frame in self._frames if frame.site and not frame.registers)
        owner = LineOwner(self._instruction, calls)
        self._lines += [_Line(self._depth, line, owner) for line in text.splitlines()]
