"""What the splitter decided for a coroutine, and why."""

from typing import Literal, NamedTuple

Place = Literal["frame", "stack", "recomputed", "register"]


class Decision(NamedTuple):
    """`value` is its name in the output (`%v5` for an unnamed `%5`), and `line` is in the input.

    A `register` is an SSA value that crosses no suspend, and so needs no place.
    """

    value: str
    line: int
    place: Place
    reason: str


class Slot(NamedTuple):
    """`values` are those that share it; `resume`, `destroy` and `index` are the switch ABI's own."""

    offset: int
    size: int
    align: int
    type: str
    values: tuple[str, ...]


class Explanation(NamedTuple):
    function: str
    abi: str
    frame_size: int
    frame_align: int
    slots: tuple[Slot, ...]
    decisions: tuple[Decision, ...]

    def describe(self) -> str:
        """As `corosplit --explain` prints it."""
        lines = [f"{self.function}: {self.abi} ABI, frame of {self.frame_size} bytes aligned to {self.frame_align}"]
        for slot in self.slots:
            values = ", ".join(slot.values)
            lines.append(f"  offset {slot.offset:<5} size {slot.size:<5} align {slot.align:<3} {values}: {slot.type}")
        width = max((len(decision.value) for decision in self.decisions), default=0)
        for value, line, place, reason in self.decisions:
            lines.append(f"  line {line:<5} {value:<{min(width, 30)}}  {place:<10}  {reason}")
        return "\n".join(lines)
