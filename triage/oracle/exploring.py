"""Which runs to make of one coroutine, to reach its suspend points and blocks."""

from collections import deque
from dataclasses import replace

from splitter.ir.function import Function
from splitter.ir.instructions import Block, Instruction
from splitter.ir.values import Integer

from .driving import Plan
from .verdicts import Coverage
from .world.trace import ThrowPoint, Trace

_MOST_SEEDS = 24
_MOST_RESUMES = 2000


class Explorer:
    """Each seed gets a run that resumes to the end. From it follow runs that destroy at a suspend, or throw at a
    call, where no run has yet. New seeds are tried until `patience` in a row have reached nothing new.

    `gentle` leaves out what the calls of an optimised module may not expect of an unknown world.
    """

    def __init__(self, function: Function, patience: int, gentle: bool) -> None:
        self.function = function
        self.suspends = {call for call in function.intrinsic_calls() if call.intrinsic.startswith("coro.suspend")}
        self._goals: set[Block | Instruction] = {*function.blocks, *self.suspends}
        self._reached: set[Block | Instruction] = set()
        self._tried: set[Instruction | ThrowPoint] = set()
        self._waiting: deque[Plan] = deque()
        self._patience, self._gentle = patience, gentle
        self._seeds = self._fruitless = 0
        self._most_resumes = min(2 * len(self.suspends) + 4, _MOST_RESUMES)
        compared = [user.operands for user in function.instructions() if user.opcode in ("icmp", "switch")]
        hints = {operand.value for operands in compared for operand in operands if isinstance(operand, Integer)}
        self._hints = tuple(sorted(hints))

    def next_plan(self) -> Plan | None:
        if self._waiting:
            return self._waiting.popleft()
        is_covered = self._goals <= self._reached and self._seeds >= min(self._patience, 2)
        if is_covered or self._fruitless >= self._patience or self._seeds >= _MOST_SEEDS:
            return None
        self._seeds += 1
        self._fruitless += 1
        is_bold = self._seeds % 2 == 0 and not self._gentle
        return Plan(self.function, self._seeds, is_bold, self._most_resumes, hints=self._hints)

    def is_plain(self, plan: Plan) -> bool:
        """Whether it resumes to the end, with no exception."""
        return plan.throw_at is None and plan.resumes == self._most_resumes

    def count(self, trace: Trace) -> None:
        """Takes in what a run has reached, whoever planned it."""
        self._tried |= trace.destroyed_at
        if new := self._goals.intersection(trace.reached) - self._reached:
            self._reached |= new
            self._fruitless = 0

    def branch_from(self, plan: Plan, trace: Trace) -> None:
        for count, stop in enumerate(trace.stops):
            if stop not in self._tried:
                self._tried.add(stop)
                self._waiting.append(replace(plan, resumes=count))
        for point in trace.throw_points if plan.throw_at is None else ():
            is_allocation = point.invoke is None
            if point not in self._tried and not (is_allocation and self._gentle):
                self._tried.add(point)
                self._waiting.append(replace(plan, throw_at=point))

    def coverage(self) -> Coverage:
        suspends = len(self.suspends & self._reached)
        blocks = len(self._reached) - suspends
        return Coverage(self.function.ref, len(self.suspends), suspends, len(self.function.blocks), blocks)
