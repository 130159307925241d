"""Must a local live in the frame, or can each of the split functions keep its own on the stack?

Where LLVM's choice is safe, this makes the same one, so that the two outputs differ only where it matters.
"""

from collections.abc import Collection, Container
from typing import NamedTuple

from ..ir.instructions import BINARY_OPERATIONS, CASTS, Block, Instruction
from ..ir.layout import DataLayout
from ..ir.values import Argument, Integer, Value
from .addresses import Local, Users
from .crossing import SuspendCrossing, SuspendPoint
from .flow import reachable
from .lifetimes import Lifetimes, touched_across_suspend
from .pointers import base_and_offset
from .shape import declined

#: What is cheaper to do again after a suspend than to keep, and the most instructions to repeat for one value.
RECOMPUTABLE = CASTS | BINARY_OPERATIONS | {"getelementptr", "icmp", "fcmp", "select", "fneg"}
MAX_RECOMPUTED = 32


class Placement(NamedTuple):
    in_frame: bool
    reason: str


class Placer:
    """`released` are the blocks in which the frame may be gone; `restores`, the calls of llvm.stackrestore."""

    def __init__(
        self,
        layout: DataLayout,
        crossing: SuspendCrossing,
        users: Users,
        released: Container[Block],
        restores: Collection[Instruction],
    ) -> None:
        self._layout = layout
        self._crossing = crossing
        self._users = users
        self._released = released
        self._restores = restores

    def place(self, locals_: list[Local], trusts_markers: bool) -> dict[Local, Placement]:
        marked = [local for local in locals_ if local.starts and local.type and trusts_markers]
        suspended = Lifetimes(self._crossing, marked).suspended() if marked else {}
        placements: dict[Local, Placement] = {}
        touches: dict[Local, set[Block]] = {}
        for local in locals_:
            has_markers = bool(local.starts) and trusts_markers
            placement = self._settled(local) or (
                self._by_markers(local, suspended.get(local)) if has_markers else self._by_escape(local)
            )
            if placement is not None:
                placements[local] = placement
            else:
                uses = local.starts if has_markers else [*local.users, *local.starts, *local.ends]
                touches[local] = {use.block for use in uses}
                if isinstance(local.value, Argument):
                    touches[local].add(self._crossing.entry)
        crossed = touched_across_suspend(self._crossing, touches)
        for local, blocks in touches.items():
            has_markers = bool(local.starts) and trusts_markers
            placements[local] = self._by_uses(local, blocks, crossed.get(local), has_markers)
        return {local: placements[local] for local in locals_}

    def _settled(self, local: Local) -> Placement | None:
        if isinstance(local.value, Instruction):
            if "!coro.outside.frame" in local.value.attachments:
                return Placement(False, "it is marked !coro.outside.frame")
            if local.type is None:
                return self._place_dynamic(local, local.value)
        if not self._crossing.points:
            return Placement(False, "the coroutine never suspends")
        home = self._crossing.home(local.value)
        if home in self._crossing.frameless and home not in self._crossing.leading_to_begin:
            return Placement(False, "it is allocated where the frame may not exist")
        if any(user.opcode == "catchpad" for user in local.users):
            return Placement(False, "the runtime writes a caught exception into it, and needs it on the stack")
        if len(local.aliases) > 1 and (kept := self._alias_kept_across_suspend(local)):
            return Placement(True, f"its address is kept in {kept[0].ref} across {kept[1]}")
        return None

    def _by_markers(self, local: Local, point: SuspendPoint | None) -> Placement | None:
        if point is not None:
            return Placement(True, f"its lifetime spans {point}")
        if not local.ends and not self._is_used_after_release(local):
            return Placement(True, "its lifetime never ends")
        if local.escapes:
            return None  # it must keep its address if it starts again
        return Placement(False, "its lifetime ends before every suspend")

    def _by_escape(self, local: Local) -> Placement | None:
        escapes = local.escapes
        if isinstance(local.value, Argument):
            escapes = [each for each in escapes if each.block not in self._crossing.frameless]
        if isinstance(local.value, Argument) or self._is_used_after_release(local):
            escapes = [each for each in escapes if each.block in self._crossing.leading_to_suspend]
        return Placement(True, f"its address escapes at line {escapes[0].line}") if escapes else None

    def _by_uses(self, local: Local, blocks: set[Block], later: Block | None, has_markers: bool) -> Placement:
        if has_markers:
            if later is None:
                return Placement(False, "its lifetime ends before every suspend")
            return Placement(True, f"it escapes at line {local.escapes[0].line}, and starts again after a suspend")
        if later is None:
            return Placement(False, "no suspend comes between two of its uses")
        if len(blocks) == 1 and not self._carries_contents(local, later):
            return Placement(False, "the one block that uses it writes it before reading it")
        line = next((user.line for user in local.users if user.block is later), later.line)
        return Placement(True, f"it is used before a suspend, and again at line {line}")

    def _is_used_after_release(self, local: Local) -> bool:
        return any(user.block in self._released for user in local.users)

    def _crossing_use(self, value: Value) -> SuspendPoint | None:
        home = self._crossing.home(value)
        for user in self._users.get(value, ()):
            for block in self._crossing.use_blocks(value, user):
                if self._crossing.crosses(home, block):
                    return self._crossing.crossed_point(home, block)
        return None

    def _alias_kept_across_suspend(self, local: Local) -> tuple[Value, SuspendPoint] | None:
        """An alias that cannot be recomputed would carry the address of a stack that is gone."""
        depths = {local.value: 0}
        for alias in local.aliases:
            if not isinstance(alias, Instruction) or alias is local.value:
                continue
            sources = [depths.get(operand, MAX_RECOMPUTED) for operand in alias.operands if operand in local.aliases]
            depths[alias] = max(sources) + 1 if alias.opcode in RECOMPUTABLE else MAX_RECOMPUTED
            if depths[alias] >= MAX_RECOMPUTED and (point := self._crossing_use(alias)):
                return alias, point
        return None

    def _carries_contents(self, local: Local, block: Block) -> bool:
        """Whether the only block that uses a local may read what it wrote the last time round."""
        users = set(local.users)
        everything = range(self._layout.size(local.type)) if local.type else range(0)
        certainly_written: list[range] = []
        possibly_written: list[range] = []
        exposed: list[range] = []
        for user in block.instructions:
            if user not in users or user in local.aliases:
                continue
            for span, reads, writes in self._accesses(local, user):
                reached = everything if span is None else span
                if reads and not _is_covered(reached, certainly_written):
                    exposed.append(reached)
                if writes and span is None:
                    possibly_written.append(reached)
                elif writes:
                    certainly_written.append(reached)
                    possibly_written += [reached] if exposed else []
        return any(_overlap(read, write) for read in exposed for write in possibly_written)

    def _accesses(self, local: Local, user: Instruction) -> list[tuple[range | None, bool, bool]]:
        """Each as its bytes, where they are known, whether it reads, and whether it writes."""

        def span(pointer: Value, size: int | None) -> range | None:
            base, offset = base_and_offset(self._layout, pointer)
            return None if base is not local.value or offset is None or size is None else range(offset, offset + size)

        operands = user.operands
        if user.opcode == "load":
            return [(span(operands[0], self._layout.store_size(user.type)), True, False)]
        if user.opcode == "store":
            return [(span(operands[1], self._layout.store_size(operands[0].type)), False, True)]
        if user.intrinsic.startswith(("memcpy", "memmove", "memset")):
            size = operands[3].value if isinstance(operands[3], Integer) else None
            found = [(operands[2], True, False), (operands[1], False, True)]
            return [
                (span(pointer, size), reads, writes) for pointer, reads, writes in found if pointer in local.aliases
            ]
        if user.opcode == "icmp":
            return []
        for argument, attributes in zip(user.arguments, user.form.argument_attributes, strict=True):
            if argument is local.value and local.type and any(each.startswith("sret") for each in attributes):
                return [(range(self._layout.size(local.type)), False, True)]
        return [(None, True, True)]

    def _place_dynamic(self, local: Local, alloca: Instruction) -> Placement:
        for alias in local.aliases:
            if point := self._crossing_use(alias):
                raise declined(alloca, f"its size is not a constant, and it is used after {point}")
        if local.escapes and (point := self._suspend_while_allocated(alloca, [*local.ends, *self._restores])):
            where = f"its address escapes at line {local.escapes[0].line}"
            raise declined(alloca, f"its size is not a constant, {where}, and it still exists at {point}")
        return Placement(False, "its size is not a constant, and it is gone before any suspend")

    def _suspend_while_allocated(self, alloca: Instruction, ends: list[Instruction]) -> SuspendPoint | None:
        rest_of_block = alloca.block.instructions[alloca.block.instructions.index(alloca) :]
        if not set(ends).isdisjoint(rest_of_block):
            return None
        graph = self._crossing.graph
        reached = reachable(graph, graph[alloca.block], avoiding={end.block for end in ends})
        return next((point for resume, point in self._crossing.points.items() if resume in reached), None)


def _overlap(first: range, second: range) -> bool:
    return first.start < second.stop and second.start < first.stop


def _is_covered(span: range, by: list[range]) -> bool:
    position = span.start
    for cover in sorted(by, key=lambda each: each.start):
        if cover.start <= position:
            position = max(position, cover.stop)
    return position >= span.stop
