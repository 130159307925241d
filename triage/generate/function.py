"""The text of one function, written block by block."""

from collections import Counter
from dataclasses import dataclass, field


@dataclass
class Phi:
    name: str
    type: str
    incoming: list[str] = field(default_factory=list)


@dataclass
class Block:
    """Its phis are kept apart from its lines, because a back edge adds to them after the block is written."""

    name: str
    phis: list[Phi] = field(default_factory=list)
    lines: list[str] = field(default_factory=list)


class Function:
    def __init__(self, name: str) -> None:
        self.name = name
        self.current = Block("entry")
        self.funclet: str | None = None
        self._blocks = [self.current]
        self._allocas = 0
        self._stems: Counter[str] = Counter()

    def fresh(self, stem: str) -> str:
        self._stems[stem] += 1
        return f"{stem}{self._stems[stem]}"

    def block(self, stem: str) -> Block:
        return Block(self.fresh(stem))

    def start(self, block: Block) -> None:
        self._blocks.append(block)
        self.current = block

    def emit(self, instruction: str) -> None:
        if self.funclet and instruction.startswith("call "):
            instruction += self.bundle
        self.current.lines.append(instruction)

    def define(self, stem: str, instruction: str) -> str:
        """Emits an instruction that has a result, and gives the result's name."""
        name = f"%{self.fresh(stem)}"
        self.emit(instruction)
        self.current.lines[-1] = f"{name} = {self.current.lines[-1]}"
        return name

    def alloca(self, stem: str, operands: str) -> str:
        """A static alloca, at the top of the entry block."""
        name = f"%{self.fresh(stem)}"
        self._blocks[0].lines.insert(self._allocas, f"{name} = alloca {operands}")
        self._allocas += 1
        return name

    @property
    def bundle(self) -> str:
        return f' [ "funclet"(token {self.funclet}) ]' if self.funclet else ""

    def text(self, header: str) -> str:
        paragraphs = []
        for block in self._blocks:
            phis = [f"{phi.name} = phi {phi.type} {', '.join(phi.incoming)}" for phi in block.phis]
            paragraphs.append("\n  ".join([f"{block.name}:", *phis, *block.lines]))
        return header + " {\n" + "\n\n".join(paragraphs) + "\n}"
