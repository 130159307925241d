"""Copies the part of a function, the template, that is feasible under assumptions. Straight runs of blocks join."""

from collections.abc import Container, Iterable, Mapping

from splitter.cfg.graph import reverse_postorder, reversed_graph
from splitter.cfg.sccp import SCCP, PhiTables
from splitter.ir.building import form_of
from splitter.ir.function import Function
from splitter.ir.instructions import Block, Instruction
from splitter.ir.values import FALSE, TRUE, Argument, Value, poison

from .fold import only_value


class Cloner(dict[Value, Value]):
    """Maps the template's values to those of the copy, whose body is `blocks`.

    `assumptions` give some values others, and name instructions to do without. `ambient` instructions are copied
    to `prologue` if they are needed and lie outside the part. `forbidden` terminators become `unreachable`.
    """

    def __init__(
        self,
        template: Function,
        entry: Block,
        arguments: Iterable[Argument],
        assumptions: Mapping[Value, Value],
        tables: PhiTables,
        ambient: Container[Value] = (),
        forbidden: Container[Instruction] = (),
    ) -> None:
        super().__init__((argument, argument) for argument in arguments)
        feasible = SCCP([entry], assumptions, tables)
        self._template = template
        self._tables = tables
        self._jump = form_of(template.module, "br label %_")
        self._graph = feasible.graph
        self._predecessors = reversed_graph(feasible.graph)
        self._jumping = {
            block
            for block, successors in feasible.graph.items()
            if len(successors) == 1 and block.instructions[-1].opcode in ("br", "switch")
        }
        self._known = {**feasible.constants, **assumptions}
        self._ambient = ambient
        self._forbidden = forbidden
        self._phis: list[tuple[Instruction, list[Value]]] = []
        self.prologue: list[Instruction] = []
        self.blocks: list[Block] = []

        order = reverse_postorder(feasible.graph, [entry])
        targets = [self._target(block) for block in order]
        for block, target in zip(order, targets, strict=True):
            self._copy_block(block, target)
        for phi, operands in self._phis:
            phi.operands = [self[operand] for operand in operands]

    def __missing__(self, value: Value) -> Value:
        if value in self._known:
            copy = self[self._known[value]]
        elif isinstance(value, Instruction) and value in self._ambient:
            copy = self._copy_of(value)
            self.prologue.append(copy)
        elif isinstance(value, Instruction | Argument):
            raise LookupError(f"{value.ref} is not available in a part of {self._template.ref}")
        else:
            copy = value
        self[value] = copy
        return copy

    def _target(self, block: Block) -> Block:
        sources = self._predecessors[block]
        if len(sources) == 1 and sources[0] in self._jumping:
            target = self[sources[0]]
            assert isinstance(target, Block)
        else:
            target = Block(block.ref, block.line)
            self.blocks.append(target)
        self[block] = target
        return target

    def _copy_of(self, original: Instruction) -> Instruction:
        operands: list[Value] = []
        if original.opcode == "debug":
            operands += map(self._for_debugger, original.operands)
        else:
            for operand in original.operands:
                operands.append(self[operand])
        return original.with_operands(operands)

    def _for_debugger(self, value: Value) -> Value:
        try:
            return self[value]
        except LookupError:
            return poison(value.type)

    def _copy_block(self, block: Block, target: Block) -> None:
        instructions = block.instructions
        known, copied = self._known, target.instructions
        start = self._copy_phis(block, target) if instructions[0].opcode == "phi" else 0
        for original in instructions[start:-1]:
            if original in known:
                continue
            copy = self._copy_of(original)
            if copy.opcode == "select" and copy.condition in (TRUE, FALSE):
                self[original] = copy.if_true if copy.condition is TRUE else copy.if_false
                continue
            self[original] = copy
            copy.block = target
            copied.append(copy)

        terminator = instructions[-1]
        if block in self._jumping:
            successor = self._graph[block][0]
            if len(self._predecessors[successor]) == 1:
                return
            copy = Instruction(self._jump, [self[successor]], "", terminator.location)
            if len(terminator.operands) == 1:
                copy.attachments = terminator.attachments
        elif terminator in self._forbidden:
            copy = Instruction(form_of(self._template.module, "unreachable"), [], "", terminator.location)
        else:
            copy = self[terminator] = self._copy_of(terminator)
        target.append(copy)

    def _copy_phis(self, block: Block, target: Block) -> int:
        sources = self._predecessors[block]
        phis = self._tables[block]
        for phi, values in phis:
            if phi in self._known:
                continue
            incoming = [values[source] for source in sources]
            if only := only_value(phi, incoming):
                self[phi] = self[only]
                continue
            copy = self[phi] = phi.copy()
            target.append(copy)
            self._phis.append((copy, [each for pair in zip(incoming, sources, strict=True) for each in pair]))
        return len(phis)

    def place_prologue(self, frame: Value) -> None:
        """Allocas go first, and the rest as soon as the frame's address is there."""
        addresses = [each for each in self.prologue if each.opcode != "alloca"]
        if isinstance(frame, Instruction):
            frame.block.insert(frame.block.instructions.index(frame) + 1, addresses)
        else:
            self.blocks[0].insert(0, addresses)
        self.blocks[0].insert(0, [each for each in self.prologue if each.opcode == "alloca"])
