"""A coroutine under construction: what is in scope, and what must be cleaned up on each way out.

Code is written in source order. `items` holds only what dominates the current block and is alive there, so a
statement may use any of it. A `Label` remembers the items of the place where it was made, and those, with its phis,
are the scope of its block.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol, TypeVar

from triage.generate.dice import Dice
from triage.generate.features import Feature
from triage.generate.function import Block, Function, Phi
from triage.generate.values import I32, NOBODY, POINTER, VALUE_TYPES, Address, Item, Local, Owner, Value, Wrapping

T = TypeVar("T", bound=Item)

DEEPEST_NESTING = 3


@dataclass
class Label:
    """A block that can be jumped to before it is written. Its first phis are given by each jump, the rest drawn."""

    block: Block
    items: list[Item]
    depth: int
    merged: list[Value | Address] = field(default_factory=list)
    reached: bool = False


@dataclass
class Cleanup:
    """One step of the way out of a scope. Without an action, it only marks where exceptions go."""

    action: Callable[[], None] | None
    reads: frozenset[str]
    destroy: Label
    pad: Label
    unwinding: Label
    catches: bool = False


class ExceptionModel(Protocol):
    personality: str
    thrower: str
    swallow: str

    def clean_up(self, body: "Body", cleanup: Cleanup) -> None:
        """Writes the pad that runs the cleanup's action and passes the exception on."""

    def catch(self, body: "Body", region: Cleanup) -> None:
        """Writes the pad that catches what the region throws, and leaves the body in ordinary code after it."""

    def end_coroutine(self, body: "Body", region: Cleanup) -> None:
        """Writes the pad with the unwinding coro.end, after which only the ramp goes on cleaning up."""


class Statement(NamedTuple):
    write: Callable[["Body"], None]
    weight: int
    feature: Feature | None = None
    fits: Callable[["Body"], object] = lambda body: True
    nests: bool = False


@dataclass
class Plan:
    """What the coroutines of one program share."""

    dice: Dice
    statements: Sequence[Statement]
    exceptions: ExceptionModel
    used: set[Feature] = field(default_factory=set)
    pieces: list[str] = field(default_factory=list)
    children: int = 0


class Body:
    def __init__(self, plan: Plan, name: str, features: frozenset[Feature], budget: int) -> None:
        self.plan = plan
        self.dice = plan.dice
        self.function = Function(name)
        self.emit = self.function.emit
        self.define = self.function.define
        self.features = features
        self.budget = budget
        self.items: list[Item] = []
        self.cleanups: list[Cleanup] = []
        self.exits: list[Label] = []
        self.nesting = 0
        self.in_loop = False
        self.may_unwind = False
        self.has_invokes = False
        # The ABI sets these as it gets to them.
        self.handle: str | None = None
        self.suspend: Callable[[Body], None] | None = None
        self.has_coro_alloca = False

    def wants(self, feature: Feature, probability: float = 1.0) -> bool:
        """Whether to use a feature here. A yes counts it as covered, so ask last."""
        if feature not in self.features or not self.dice.chance(probability):
            return False
        self.plan.used.add(feature)
        return True

    # Statements

    def fill(self, count: int) -> None:
        """Writes up to `count` random statements."""
        for _ in range(count):
            if self.budget <= 0:
                return
            self.budget -= 1
            statement = self.dice.weighted([(each, self._weight(each)) for each in self.plan.statements])
            if statement.feature:
                self.plan.used.add(statement.feature)
            statement.write(self)

    def _weight(self, statement: Statement) -> int:
        if statement.feature and statement.feature not in self.features:
            return 0
        if (statement.nests and self.nesting >= DEEPEST_NESTING) or not statement.fits(self):
            return 0
        is_overdue = statement.feature and statement.feature not in self.plan.used
        return statement.weight * (3 if is_overdue else 1)

    @contextmanager
    def scope(self) -> Iterator[None]:
        """On leaving, prints what was made inside, runs its cleanups and forgets what died with it."""
        outer, depth = list(self.items), len(self.cleanups)
        self.nesting += 1
        yield
        self.nesting -= 1
        inner = [item for item in self.items if item not in outer]
        self.observe(inner)
        while len(self.cleanups) > depth:
            if action := self.cleanups[-1].action:
                action()
            with self.aside():
                self.pop_cleanup()
        dead = {item.name for item in inner if isinstance(item, Owner)}
        self.items = [item for item in self.items if not item.owners & dead]

    @contextmanager
    def aside(self) -> Iterator[None]:
        """Writes other blocks, then comes back to the unfinished one."""
        block, items = self.function.current, self.items
        yield
        self.function.current, self.items = block, items

    # Values

    def visible(self, kind: type[T]) -> list[T]:
        return [item for item in self.items if isinstance(item, kind)]

    def add(self, item: T) -> T:
        self.items.append(item)
        return item

    def apply(self, steps: Sequence[str], operand: str) -> str:
        for step in steps:
            operand = self.define("t", step.replace("$", operand))
        return operand

    def number(self, value: Value | None = None) -> str:
        """An i32 operand: what the given value carries, or any value in scope."""
        value = value or self.dice.pick(self.visible(Value))
        value.used = True
        return self.apply(value.wrapping.unpack, value.name)

    def condition(self) -> str:
        bit = self.define("bit", f"and i32 {self.number()}, {self.dice.pick((1, 2, 4))}")
        return self.define("cond", f"icmp ne i32 {bit}, 0")

    def value_type(self) -> Wrapping:
        for feature in self.dice.sample(list(VALUE_TYPES), len(VALUE_TYPES)):
            if self.wants(feature, 0.6):
                return self.dice.pick(VALUE_TYPES[feature])
        return I32

    def show(self, number: str) -> None:
        self.emit(f"call void @show(i32 {number})")

    def cell(self, local: Local, index: int | None = None) -> Address:
        """The address of one of a local's cells, made on the spot."""
        cells = local.layout.cells
        offset, indices = self.dice.pick(cells) if index is None else cells[index]
        if offset == 0:
            return Address(local.name, local.owners, local.align)
        path = self.dice.pick(
            (f"{local.layout.type}, ptr {local.name}, {indices}", f"i8, ptr {local.name}, i64 {offset}")
        )
        name = self.define("cell", f"getelementptr inbounds {path}")
        return Address(name, local.owners, min(local.align, offset & -offset))

    def load(self, address: Address) -> str:
        pointer = self.apply(address.wrapping.unpack, address.name)
        return self.define("read", f"load i32, ptr {pointer}, align {address.align}")

    def observe(self, items: Sequence[Item]) -> None:
        """Prints one sum of these items, so that a fault in any of them shows in the trace.

        A few are left out: an object that the coroutine never names again is a case of its own.
        """
        numbers = []
        for item in items:
            if isinstance(item, Value) and not item.used:
                numbers.append(self.number(item))
            elif isinstance(item, Address) and self.dice.chance(0.8):
                numbers.append(self.load(item))
            elif isinstance(item, Local) and self.dice.chance(0.8):
                numbers.append(self.load(self.cell(item)))
        if numbers:
            total = numbers[0]
            for number in numbers[1:]:
                total = self.define("sum", f"add i32 {total}, {number}")
            self.show(total)

    # Control flow

    def label(self, stem: str, given: Sequence[str] = (), values: int = 0, addresses: bool = False) -> Label:
        """A label with a phi for each `given` type, `values` phis of values, and perhaps one of addresses."""
        label = Label(self.function.block(stem), list(self.items), len(self.cleanups))
        label.block.phis = [Phi(f"%{self.function.fresh('phi')}", type) for type in given]
        label.merged = [Value(f"%{self.function.fresh('phi')}", self.value_type()) for _ in range(values)]
        if addresses and self._pointers(None) and self.wants(Feature.ALIASES, 0.8):
            owners = NOBODY.union(*(item.owners for item in self.items if isinstance(item, Local | Address)))
            label.merged.append(Address(f"%{self.function.fresh('either')}", owners))
        label.block.phis += [Phi(item.name, item.wrapping.type) for item in label.merged]
        return label

    def join(self, stem: str, given: Sequence[str] = ()) -> Label:
        return self.label(stem, given, values=self.dice.between(0, 2), addresses=True)

    def edge(self, label: Label, *given: str) -> str:
        """Records an edge from the current block, and gives the operand that names its target."""
        label.reached = True
        operands = [*given, *(self._incoming(item) for item in label.merged)]
        for phi, operand in zip(label.block.phis, operands, strict=True):
            phi.incoming.append(f"[ {operand}, %{self.function.current.name} ]")
        return f"label %{label.block.name}"

    def _incoming(self, phi: Value | Address) -> str:
        if isinstance(phi, Address):
            return self.dice.pick(self._pointers(phi.owners))
        values = [value.name for value in self.visible(Value) if value.wrapping == phi.wrapping]
        return self.dice.pick(values[-3:]) if values else "zeroinitializer"

    def _pointers(self, owners: frozenset[str] | None) -> list[str]:
        """The pointers to cells that can be named without an instruction, as a phi needs them."""
        found: list[Item] = [local for local in self.visible(Local) if local.layout.cells[0][0] == 0]
        found += [address for address in self.visible(Address) if address.wrapping == POINTER]
        return [item.name for item in found if owners is None or item.owners <= owners]

    def jump(self, label: Label, *given: str) -> None:
        self.emit(f"br {self.edge(label, *given)}")

    def branch(self, condition: str, then: Label, otherwise: Label) -> None:
        self.emit(f"br i1 {condition}, {self.edge(then)}, {self.edge(otherwise)}")

    def place(self, label: Label) -> None:
        self.function.start(label.block)
        self.items = [*label.items, *label.merged]

    # Ways out

    def push_cleanup(
        self, action: Callable[[], None] | None, reads: frozenset[str] = NOBODY, phis: bool = True
    ) -> Cleanup:
        """`reads` names the objects that have to stay alive until the action has run."""
        values = int(phis and self.wants(Feature.EXIT_PHIS, 0.8))
        destroy, pad = self.label("destroy", values=values), self.label("pad", values=values)
        self.cleanups.append(Cleanup(action, reads, destroy, pad, self.label("unwinding", ["{ ptr, i32 }"])))
        return self.cleanups[-1]

    def pop_cleanup(self) -> None:
        """Writes the innermost cleanup for the paths that were destroyed, or threw, while it was in force."""
        cleanup = self.cleanups.pop()
        if cleanup.action and cleanup.destroy.reached:
            self.place(cleanup.destroy)
            self.observe(cleanup.destroy.merged)
            cleanup.action()
            self.jump(self.destroy_target())
        self.plan.exceptions.clean_up(self, cleanup)

    def destroy_target(self) -> Label:
        """Where a suspend goes when it is told to stop. The ABI's own way out is the first of `exits`."""
        pending = [cleanup.destroy for cleanup in self.cleanups if cleanup.action]
        return pending[-1] if pending else self.exits[0]

    def may_throw(self) -> bool:
        return self.may_unwind or any(cleanup.catches for cleanup in self.cleanups)

    def invoke(self, call: str, pad: Label) -> str:
        """Invokes a function that returns an i32, and goes on in the block where it has returned."""
        self.has_invokes = True
        self.plan.used.add(Feature.INVOKES)
        returned = self.label("returned")
        result = self.define(
            "got", f"invoke {call}{self.function.bundle} to {self.edge(returned)} unwind {self.edge(pad)}"
        )
        self.place(returned)
        return result

    def text(self, signature: str) -> str:
        personality = f" personality ptr {self.plan.exceptions.personality}" if self.has_invokes else ""
        return self.function.text(f"define {signature} presplitcoroutine{personality}")
