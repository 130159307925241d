"""Which runs to make of one coroutine, to reach its suspend points and blocks."""

from collections import deque
from collections.abc import Iterator
from dataclasses import replace

from splitter.ir.function import Function
from splitter.ir.instructions import Block, Instruction

from .interpreter.coroutines.switch import is_final
from .interpreter.program import Program, compared_integers, remembered
from .reachability import reachable_blocks
from .steering import Steering, other_outcomes
from .verdicts import Coverage
from .world.trace import BranchOutcome, HandOver, Plan, ThrowPoint, Trace

_MOST_SEEDS = 24
_MOST_RESUMES = 2000
_STEERED_RUNS_PER_PATIENCE = 12


@remembered
def _has_thread_locals(program: Program) -> bool:
    """Without the intrinsic, the IR does not say on which thread an address is taken."""
    return any("@llvm.threadlocal.address" in each.source for each in program.module.definitions)


class Explorer:
    """Each seed gets a run that resumes to the end. From it follow runs that destroy at a suspend, throw at a call or
    resume within await_suspend, where no run has yet, and runs that are steered to the other side of a comparison.
    New seeds are tried until `patience` in a row have reached nothing new.

    `gentle` leaves out what the calls of an optimised module may not expect of an unknown world.
    """

    def __init__(self, function: Function, program: Program, patience: int, gentle: bool) -> None:
        self.function = function
        self.suspends = [call for call in function.intrinsic_calls() if call.intrinsic.startswith("coro.suspend")]
        self._program = program
        self._parts: set[Block | Instruction] = {*function.blocks, *self.suspends}
        blocks = reachable_blocks(function, program)
        self._goals: set[Block | Instruction] = {*blocks, *[call for call in self.suspends if call.block in blocks]}
        self._reached: set[Block | Instruction] = set()
        self._has_gone_on = False
        self._tried: set[Instruction | ThrowPoint | HandOver] = set()
        self._waiting: deque[Plan] = deque()
        self._outcomes: set[BranchOutcome] = set()
        self._to_steer: deque[Iterator[Plan]] = deque()
        self._steered_runs_left = _STEERED_RUNS_PER_PATIENCE * patience
        self._guesses: set[object] = set()
        self._unfinished: Plan | None = None
        self._patience, self._gentle = patience, gentle
        self._seeds = self._fruitless = 0
        self._most_resumes = min(2 * len(self.suspends) + 4, _MOST_RESUMES)
        self._hints = tuple(compared_integers(function))

    def next_plan(self) -> Plan | None:
        if self._waiting:
            return self._waiting.popleft()
        return self._steered_plan() or self._fresh_plan() or self._long_plan()

    def _steered_plan(self) -> Plan | None:
        while self._to_steer and self._steered_runs_left:
            if plan := next(self._to_steer[0], None):
                self._steered_runs_left -= 1
                return plan
            self._to_steer.popleft()
        return None

    def _fresh_plan(self) -> Plan | None:
        is_covered = self._goals <= self._reached and self._seeds >= min(self._patience, 2)
        if is_covered or self._fruitless >= self._patience or self._seeds >= _MOST_SEEDS:
            return None
        self._seeds += 1
        self._fruitless += 1
        is_even = self._seeds % 2 == 0
        return Plan(
            self.function,
            self._seeds,
            is_bold=is_even and not self._gentle,
            resumes=self._most_resumes,
            hints=self._hints,
            changes_globals=is_even,
            changes_threads=not is_even and _has_thread_locals(self._program),
        )

    def _long_plan(self) -> Plan | None:
        """A suspend may come after a long loop of others."""
        plan, self._unfinished = self._unfinished, None
        return replace(plan, resumes=_MOST_RESUMES) if plan and self.unreached_suspends() else None

    def is_plain(self, plan: Plan) -> bool:
        """Whether it resumes to the end, with no exception and no hand-over."""
        return plan.throw_at is None and plan.hand_over is None and plan.resumes >= self._most_resumes

    def count(self, trace: Trace) -> None:
        """Takes in what a run has reached, whoever planned it."""
        self._tried |= trace.destroyed_at
        self._has_gone_on = self._has_gone_on or self.function.ref in trace.continued
        if new := self._parts.intersection(trace.reached) - self._reached:
            self._reached |= new
            self._fruitless = 0

    def branch_from(self, trace: Trace) -> None:
        plan = trace.plan
        if plan.hand_over:
            return
        for count, stop in enumerate(trace.stops):
            self._try(stop, replace(plan, resumes=count))
        for point in trace.throw_points if plan.throw_at is None else ():
            if not (point.invoke is None and self._gentle):
                self._try(point, replace(plan, throw_at=point))
        for hand_over in trace.hand_overs:
            self._try(hand_over, replace(plan, hand_over=hand_over))
        if len(trace.stops) > plan.resumes == self._most_resumes < _MOST_RESUMES:
            self._unfinished = plan
        self._outcomes.update(trace.comparisons)
        self._to_steer.appendleft(self._steer(trace, own=True))
        if self._patience > 1:
            self._to_steer.append(self._steer(trace, own=False))

    def _try(self, point: Instruction | ThrowPoint | HandOver, plan: Plan) -> None:
        if point not in self._tried:
            self._tried.add(point)
            self._waiting.append(plan)

    def _steer(self, trace: Trace, own: bool) -> Iterator[Plan]:
        """At the coroutine's own comparisons, or at those of the functions that it calls."""
        plan, draws = trace.plan, trace.outside.draws
        for outcome, comparison in trace.comparisons.items() if draws else ():
            if (comparison.function is self.function) != own:
                continue
            for wanted in other_outcomes(outcome):
                for choice in Steering(self._program, comparison, draws).towards(wanted):
                    if wanted in self._outcomes:
                        break
                    guess = (wanted, draws[choice.draw].origin or choice.draw, choice.value)
                    if guess not in self._guesses:
                        self._guesses.add(guess)
                        resumes = plan.resumes if plan.throw_at else max(plan.resumes, self._most_resumes)
                        yield replace(plan, choices=(*plan.choices, choice), resumes=resumes)

    def unreached_suspends(self) -> list[Instruction]:
        """Without those that no values could lead to."""
        return [call for call in self.suspends if call in self._goals and call not in self._reached]

    @property
    def is_never_resumed(self) -> bool:
        """Whether it has come to a suspend with more to do, and no run has gone on from one."""
        return not self._has_gone_on and any(call in self._reached and not is_final(call) for call in self.suspends)

    def coverage(self) -> Coverage:
        suspends = len(self._reached.intersection(self.suspends))
        blocks = len(self._reached) - suspends
        return Coverage(self.function.ref, len(self.suspends), suspends, len(self.function.blocks), blocks)
