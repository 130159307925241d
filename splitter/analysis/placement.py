"""Must a local live in the frame, or can each of the split functions keep its own on the stack?

Where LLVM's choice is safe, this makes the same one, so that the two outputs differ only where it matters.
"""

from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

from splitter.cfg.graph import shortest_path
from splitter.ir.instructions import BINARY_OPERATIONS, CALLS, CASTS, Block, Instruction
from splitter.ir.layout import DataLayout
from splitter.ir.values import Argument, Value

from .addresses import Local, Users
from .contents import carries_contents
from .crossing import SuspendCrossing, SuspendPoint
from .lifetimes import Lifetimes, touched_across_suspend
from .pointers import through_variable
from .shape import declined

#: What is cheaper to do again after a suspend than to keep, and the most instructions to repeat for one value.
REMATERIALIZABLE = CASTS | BINARY_OPERATIONS | {"getelementptr", "icmp", "fcmp", "select", "fneg"}
MAX_REMATERIALIZED = 32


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
        released: set[Block],
        restores: Iterable[Instruction],
    ) -> None:
        self._layout = layout
        self._crossing = crossing
        self._users = users
        self._released = released
        self._saves = {restore: through_variable(restore.pointer, users) for restore in restores}

    def place(self, locals_: list[Local], trusts_markers: bool) -> dict[Local, Placement]:
        marked = [local for local in locals_ if local.starts and local.type and trusts_markers]
        suspended = Lifetimes(self._crossing, marked).suspended() if marked else {}
        placements: dict[Local, Placement] = {}
        touches: dict[Local, list[Block]] = {}
        for local in locals_:
            has_markers = bool(local.starts) and trusts_markers
            placement = self._settled(local) or (
                self._by_markers(local, suspended.get(local)) if has_markers else self._by_escape(local)
            )
            if placement is not None:
                placements[local] = placement
            else:
                uses = [*local.starts, *local.exposures] if has_markers else [*local.users, *local.starts, *local.ends]
                blocks = [use.block for use in uses]
                if isinstance(local.value, Argument):
                    blocks.append(self._crossing.entry)
                touches[local] = list(dict.fromkeys(blocks))  # a set's order would change the reason from run to run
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
        if "catchpad" in [user.opcode for user in local.users]:
            return Placement(False, "the runtime writes a caught exception into it, and needs it on the stack")
        if len(local.aliases) > 1 and (kept := self._alias_kept_across_suspend(local)):
            return Placement(True, f"its address is kept in {kept[0].ref} across {kept[1]}")
        return None

    def _by_markers(self, local: Local, point: SuspendPoint | None) -> Placement | None:
        if point is not None:
            return Placement(True, f"its lifetime spans {point}")
        if not local.ends and not self._is_used_after_release(local):
            return Placement(True, "its lifetime never ends")
        if local.exposures:
            return None  # it must keep its address if it starts again
        return Placement(False, "its lifetime spans no suspend")

    def _by_escape(self, local: Local) -> Placement | None:
        escapes, frameless = local.escapes, self._crossing.frameless
        if isinstance(local.value, Argument):
            # What a function keeps this early cannot be updated, so moving the argument would not help it.
            escapes = [each for each in escapes if each.opcode not in CALLS or each.block not in frameless]
        if isinstance(local.value, Argument) or self._is_used_after_release(local):
            escapes = [each for each in escapes if each.block in self._crossing.leading_to_suspend]
        return Placement(True, f"its address escapes at line {escapes[0].line}") if escapes else None

    def _by_uses(self, local: Local, blocks: list[Block], later: Block | None, has_markers: bool) -> Placement:
        if has_markers:
            if later is None:
                return Placement(False, "its lifetime spans no suspend")
            line = local.exposures[0].line
            return Placement(True, f"its address is kept at line {line}, and it starts again after a suspend")
        if later is None:
            return Placement(False, "no suspend comes between two of its uses")
        if len(blocks) == 1 and not carries_contents(self._layout, local, self._in_order(local.users)):
            return Placement(False, "the one block that uses it writes it before reading it")
        line = next((user.line for user in local.users if user.block is later), later.line)
        return Placement(True, f"it is used before a suspend, and again at line {line}")

    def _is_used_after_release(self, local: Local) -> bool:
        return not local.blocks.isdisjoint(self._released)

    def _crossing_use(self, value: Value) -> SuspendPoint | None:
        home = self._crossing.home(value)
        for user in self._users.get(value, ()):
            if user.intrinsic.startswith("lifetime."):
                continue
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
            sources = [
                depths.get(operand, MAX_REMATERIALIZED) for operand in alias.operands if operand in local.aliases
            ]
            depths[alias] = max(sources) + 1 if alias.opcode in REMATERIALIZABLE else MAX_REMATERIALIZED
            if depths[alias] >= MAX_REMATERIALIZED and (point := self._crossing_use(alias)):
                return alias, point
        return None

    @cached_property
    def _positions(self) -> dict[Instruction, int]:
        return {each: position for block in self._crossing.graph for position, each in enumerate(block.instructions)}

    def _in_order(self, instructions: list[Instruction]) -> list[Instruction]:
        """Of one block."""
        return sorted(set(instructions), key=self._positions.__getitem__)

    def _place_dynamic(self, local: Local, alloca: Instruction) -> Placement:
        crossing = self._crossing
        for alias in local.aliases:
            if point := self._crossing_use(alias):
                raise declined(alloca, f"its size is not a constant, and it is used after {point}")
        is_loaded_later = any(crossing.crosses(alloca.block, crossing.home(alias)) for alias in local.aliases)
        kept = local.exposures if is_loaded_later else local.escapes
        if kept and (point := self._suspend_while_allocated(local, alloca)):
            where = f"its address escapes at line {kept[0].line}"
            raise declined(alloca, f"its size is not a constant, {where}, and it still exists at {point}")
        return Placement(False, "its size is not a constant, and it is gone before any suspend")

    def _suspend_while_allocated(self, local: Local, alloca: Instruction) -> SuspendPoint | None:
        crossing = self._crossing
        ends = set(local.ends)

        def frees(instruction: Instruction) -> bool:
            save = self._saves.get(instruction)
            return instruction in ends or (save is not None and not self._comes_before(alloca, save))

        if any(frees(each) for each in self._releases.get(alloca.block, ()) if self._comes_before(alloca, each)):
            return None

        def onward(block: Block) -> list[Block]:
            is_kept = block in crossing.leading_to_suspend and not any(map(frees, self._releases.get(block, ())))
            return crossing.graph[block] if is_kept else []

        path = shortest_path(onward, crossing.graph[alloca.block], crossing.points.__contains__)
        return crossing.points[path[-1]] if path else None

    @cached_property
    def _releases(self) -> dict[Block, list[Instruction]]:
        """Each block's calls that can give stack memory back."""
        kinds = ("lifetime.end", "stackrestore")
        return {
            block: [each for each in block.instructions if each.intrinsic in kinds] for block in self._crossing.graph
        }

    def _comes_before(self, first: Instruction, second: Value) -> bool:
        """On every path."""
        if not isinstance(second, Instruction):
            return False
        if first.block is second.block:
            return self._positions[first] < self._positions[second]
        return self._crossing.whole_dominators.dominates(first.block, second.block)
