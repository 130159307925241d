"""Undefined behaviour in the source's terms: the access, the object's life, and who wrote the access.

A false accusation is as bad as a false alarm. C++ cannot name a variable whose life is over, so an instruction that
names a dead local is clang's. What else clang writes into a coroutine, such as the calls of destructors, could be
wrong in ways that look like the user's fault: there the author is unclear.
"""

from __future__ import annotations

import re
from dataclasses import dataclass
from itertools import pairwise

from splitter.ir.function import Function
from splitter.ir.instructions import CALLS, Instruction
from splitter.ir.names import bare
from splitter.ir.values import Value

from ..interpreter.halts import UndefinedBehaviour, UndefinedKind
from ..interpreter.memory import Allocation, Storage
from ..interpreter.program import base_of
from .source import LAMBDA, LineTable, Position
from .unbuilt import DESTRUCTOR
from .values import Misuse, Remark

_DEAD_OBJECT = (
    UndefinedKind.DEAD_STACK,
    UndefinedKind.OUTSIDE_LIFETIME,
    UndefinedKind.FREED,
    UndefinedKind.DOUBLE_FREE,
)
#: For the other kinds, the faulty value may have come from anywhere.
_ATTRIBUTABLE = (
    *_DEAD_OBJECT,
    UndefinedKind.NOT_SUSPENDED,
    UndefinedKind.NULL,
    UndefinedKind.OVERRUN,
    UndefinedKind.DIVISION,
)
_VERSION_BOUND = (
    UndefinedKind.OUTSIDE_LIFETIME,
    UndefinedKind.WRONG_SIZE,
    UndefinedKind.MISALIGNED,
    UndefinedKind.NOUNWIND,
    UndefinedKind.ASSUMPTION,
    UndefinedKind.PROMISE,
)

_TEMPORARY = re.compile(r"(?:ref|agg)\.tmp\d*|tmp\d*|\d+")
_MADE_BY_CLANG = re.compile(r"(?:__coro_gro|retval|coerce|gro\.active|cleanup\.[\w.]+|undef\.agg\.tmp)\d*")
_HANDLE_VERBS = {"coro.resume": "resumes", "coro.destroy": "destroys", "coro.done": "asks done() of"}


@dataclass(frozen=True)
class Life:
    """The calls that were under way when an object was made and when it died, innermost first."""

    birth: list[Position]
    death: list[Position]
    #: Of a local: what the very call that it belongs to was doing at the faulty access.
    holders: list[Position]


def has_life(fault: UndefinedBehaviour) -> bool:
    return fault.allocation is not None and fault.kind in (*_DEAD_OBJECT, UndefinedKind.OVERRUN)


class Account:
    """Of one fault. `access` is the faulty instruction and the calls that led to it."""

    def __init__(self, fault: UndefinedBehaviour, access: list[Position], life: Life, table: LineTable) -> None:
        self.fault, self.access, self.life, self.table = fault, access, life, table
        self.object: Allocation | None = fault.allocation if has_life(fault) else None
        maker = self.object.maker if self.object else None
        is_local = self.object is not None and self.object.storage is Storage.STACK
        #: Of a local: its alloca or argument, and the function that has it.
        self.local: Value | None = self.object.origin if self.object and is_local else None
        self.owner: Function | None = maker.function if self.local and maker else None
        self.coroutine = self.object.guests[-1].name if self.object and self.object.guests else ""
        instruction = table.instruction_at(access[0])
        self.handle_verb = _HANDLE_VERBS.get(instruction.intrinsic, "") if instruction else ""

    def misuse(self) -> Misuse:
        at, deed = self.table.innermost(self.access), self._deed()
        remarks = [Remark(at, f"{at.function} {deed}"), *self._life_remarks()] if at else []
        is_clangs = self._is_named_when_dead()
        is_users = bool(at) and not is_clangs and (not self.table.has_source or self._is_surely_the_users())
        return Misuse(
            str(self.fault.kind),
            deed,
            self._cause() if is_users else "",
            tuple(remarks),
            "compiler" if is_clangs else "user" if is_users else "unclear",
            is_version_bound=self.fault.kind in _VERSION_BOUND and not is_clangs,
        )

    # Whose it is

    def _is_named_when_dead(self) -> bool:
        """Whether a function hands on or uses a local of its own that was dead before that instruction began."""
        if self.local is None or not self.table.has_source or self.fault.kind not in _DEAD_OBJECT:
            return False
        for position in self.life.holders:
            instruction = self.table.instruction_at(position)
            if instruction and position not in self.life.death[1:] and _names(instruction, self.local):
                return True
        return False

    def _is_surely_the_users(self) -> bool:
        if self.fault.kind not in _ATTRIBUTABLE or (self.coroutine and self.fault.kind is UndefinedKind.OVERRUN):
            return False
        if self.local is not None and _MADE_BY_CLANG.fullmatch(bare(self.local.ref)):
            return False
        if self.fault.kind in _DEAD_OBJECT and not self.life.death:
            return False
        # A destructor that ran too early or once too often kills an object that the user had every right to.
        is_heap = self.object is not None and self.local is None and not self.coroutine
        if is_heap and _is_destructor_call(self._in_coroutine(self.life.death)):
            return False
        instruction = self._in_coroutine(self.access)
        if instruction is None:
            return True
        is_own_frame = instruction.intrinsic.startswith("coro.") and "await.suspend" not in instruction.intrinsic
        if _is_destructor_call(instruction):
            return self._is_out_of_clangs_hands(instruction)
        return bool(instruction.location) and not is_own_frame

    def _is_out_of_clangs_hands(self, destruction: Instruction) -> bool:
        """Whether a variable of the user's is destroyed, and touches a dead local of an ordinary function."""
        destroyed = base_of(destruction.first_input) if destruction.arguments else None
        is_variable = isinstance(destroyed, Instruction) and destroyed.opcode == "alloca"
        if destroyed is None or not is_variable or _MADE_BY_CLANG.fullmatch(bare(destroyed.ref)):
            return False
        return self.owner is not None and not self.owner.is_coroutine and self.fault.kind in _DEAD_OBJECT

    def _in_coroutine(self, calls: list[Position]) -> Instruction | None:
        """What the innermost coroutine among them is doing."""
        for position in calls:
            if (function := self.table.module.function(position[0])) and function.is_coroutine:
                return self.table.instruction_at(position)
        return None

    # In words

    @property
    def _is_closure(self) -> bool:
        held = self.local.form.element_type.text if isinstance(self.local, Instruction) else ""
        return bool(re.fullmatch(r"%class\.anon(?:\.\d+)*", held))

    @property
    def _accessor(self) -> str:
        at = self.table.innermost(self.access)
        return at.function if at else ""

    def _name(self) -> str:
        if self.coroutine:
            return f"the frame of {self.table.name_of(self.coroutine)}"
        if self.local is None or self.owner is None or not self.table.has_source:
            return str(self.object)
        name, owner = bare(self.local.ref), self.table.name_of(self.owner.ref)
        if self._is_closure:
            return "its closure" if self._accessor == LAMBDA else "a lambda's closure"
        if _TEMPORARY.fullmatch(name):
            return f"a temporary of {owner}"
        if _MADE_BY_CLANG.fullmatch(name):
            return f"the return object of {owner}" if name.startswith(("__coro_gro", "retval")) else "a temporary"
        # LLVM numbers a name only if it is taken.
        stem = next((name[:end] for end in _ends_of_stems(name) if f"%{name[:end]}" in self.owner.names), name)
        is_parameter = name.endswith(".addr") or f"%{stem}" in (each.ref for each in self.owner.header.arguments)
        return f"the {'parameter' if is_parameter else 'local'} '{stem.removesuffix('.addr')}' of {owner}"

    def _deed(self) -> str:
        kind, verb = self.fault.kind, "writes to" if self.fault.verb == "writes" else self.fault.verb
        if self.object is not None and kind is UndefinedKind.OVERRUN:
            return self.fault.detail.replace(str(self.object), self._name())
        if kind is UndefinedKind.DOUBLE_FREE:
            return f"frees {self._name()} a second time"
        if self.object is not None and self.coroutine and self.handle_verb:
            return f"{self.handle_verb} {self.table.name_of(self.coroutine)} after its frame was freed"
        if self.object is not None:
            when = "after its lifetime has ended" if self.life.death else "before its lifetime has begun"
            return f"{verb} {self._name()} {when if self.local else 'after it was freed'}"
        if kind is UndefinedKind.NULL and self.handle_verb:
            is_done = self.fault.verb == "calls"
            return f"{self.handle_verb} {'a coroutine at its final suspend' if is_done else 'a null handle'}"
        return re.sub(r'@(?:"[^"]*"|[\w.$]+)', lambda found: self.table.name_of(found[0]), self.fault.detail)

    def _life_remarks(self) -> list[Remark]:
        noun = "the frame" if self.coroutine else "the closure" if self._is_closure else "the object"
        if self.local and self.owner:
            made = self.table.declaration_of(self.local, self.owner)
        else:
            made = self.table.innermost(self.life.birth[bool(self.coroutine) :])
        has_begun = self.life.death or self.fault.kind is UndefinedKind.OVERRUN
        remarks = [Remark(made, f"{noun} is made")] if made and has_begun else []
        death = self.life.death if self.fault.kind in _DEAD_OBJECT else []
        destroyer = self._destroyer()
        if died := self.table.innermost(death[death.index(destroyer) :] if destroyer else death):
            how = "the coroutine is destroyed" if destroyer else "the coroutine ends, which frees its frame"
            end = f"{noun} dies" if self.local else f"{noun} is freed"
            remarks.append(Remark(died, how if destroyer or self.coroutine else end))
        return remarks

    def _destroyer(self) -> Position | None:
        """The call of destroy() that the object died in, if it lay in a coroutine."""
        holder = self.coroutine or (self.owner.ref if self.owner and self.owner.is_coroutine else "")
        death = self.life.death
        for inner, outer in pairwise(death):
            if inner[0] == holder:
                call = self.table.instruction_at(outer)
                return outer if call and call.intrinsic == "coro.destroy" else None
        return None

    def _cause(self) -> str:
        kind = self.fault.kind
        if not self.table.has_source:
            return ""
        if kind is UndefinedKind.NOT_SUSPENDED or (kind is UndefinedKind.NULL and self.handle_verb):
            return "A handle may be resumed only while its coroutine is suspended, and not once it is done()."
        if kind not in _DEAD_OBJECT:
            return ""
        if self.coroutine and not self._destroyer():
            return (
                "A coroutine whose final_suspend() does not suspend frees its own frame, promise and all, as it ends. "
                "Suspend there, and let the handle's owner destroy it."
            )
        if self._destroyer():
            return "destroy() ends the frame, with its promise and its locals. Give the handle one owner, and keep it."
        inside = self._in_coroutine(self.access)
        runner = next((ref for ref, line in self.access if self.table.instruction_at((ref, line)) is inside), "")
        if inside and (self._is_closure or _goes_through_this(inside)) and self.table.name_of(runner) == LAMBDA:
            return (
                "Captures live in the closure, not in the coroutine's frame. "
                "Pass them as parameters, or keep the closure alive until the coroutine is done."
            )
        if inside and not (self.owner and self.owner.ref == runner):
            return (
                "For a reference, a pointer, a view or 'this', the frame holds only the address. "
                "Pass the object by value, or keep it alive until the coroutine is done."
            )
        return "A pointer or a reference has outlived its object."


def _is_destructor_call(instruction: Instruction | None) -> bool:
    return bool(instruction and instruction.opcode in CALLS and DESTRUCTOR.search(instruction.callee.ref))


def _names(instruction: Instruction, local: Value) -> bool:
    """Whether the address that it uses, or one that it passes, is the local's own or that of a member."""
    if instruction.opcode in ("load", "store"):
        addresses = [instruction.pointer]
    else:
        addresses = instruction.arguments if instruction.opcode in CALLS else []
    return any(base_of(address) is local for address in addresses)


def _goes_through_this(instruction: Instruction) -> bool:
    base = base_of(instruction.pointer) if instruction.opcode in ("load", "store") else None
    return isinstance(base, Instruction) and base.opcode == "load" and base.pointer.ref == "%this.addr"


def _ends_of_stems(name: str) -> range:
    """Where the name might have ended before digits were added to it."""
    return range(len(name.rstrip("0123456789")), len(name))
