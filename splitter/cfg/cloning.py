"""Copies the part of a function, the template, that is feasible under assumptions. Straight runs of blocks join."""

from collections.abc import Container, Iterable, Mapping

from splitter.cfg.graph import reverse_postorder, reversed_graph
from splitter.cfg.sccp import SCCP, PhiTables
from splitter.ir.building import form_of
from splitter.ir.function import Function
from splitter.ir.instructions import BRANCHES, Block, Instruction, discard
from splitter.ir.values import FALSE, TRUE, Argument, Constant, Value, poison

from .fold import only_value


class Cloner:
    """Maps the template's values to those of the copy, whose body is `blocks`.

    `assumptions` give some values others, and name instructions to do without. `ambient` instructions are copied
    to `prologue` if they are needed and lie outside the part. `forbidden` terminators become `unreachable`.
    `results` replace instructions too, but only from where these stand, so a use that comes too early is noticed.
    If it `moves`, it takes the template's own instructions, and leaves it unusable.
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
        *,
        results: Mapping[Value, Value] | None = None,
        moves: bool = False,
    ) -> None:
        feasible = SCCP([entry], assumptions, tables)
        self._template = template
        self._tables = tables
        self._predecessors = reversed_graph(feasible.graph)
        self._known = {**feasible.constants, **assumptions}
        self._ambient = ambient
        self._forbidden = forbidden
        self._results = results or {}
        self._moves = moves
        self._phis: list[tuple[Instruction, list[Value]]] = []
        #: What each of the template's values has become so far. Constants stay themselves.
        self.copies: dict[Value, Value] = {argument: argument for argument in arguments}
        self.prologue: list[Instruction] = []
        self.blocks: list[Block] = []

        for target, run, successors in self._runs(feasible.graph, entry):
            self._copy_run(target, run, successors)
        for phi, operands in self._phis:
            phi.operands = [self.copy_of(operand) for operand in operands]

    def copy_of(self, value: Value) -> Value:
        """Raises LookupError for a value that the part does not have."""
        if value in self.copies:
            return self.copies[value]
        if value in self._known:
            copy = self.copy_of(self._known[value])
        elif type(value) is Instruction and value in self._ambient:
            copy = self._copy(value)
            self.prologue.append(copy)
        elif type(value) is Instruction or type(value) is Argument:
            raise LookupError(f"{value.ref} is not available in a part of {self._template.ref}")
        else:
            copy = value
        self.copies[value] = copy
        return copy

    def _runs(self, graph: dict[Block, list[Block]], entry: Block) -> list[tuple[Block, list[Block], list[Block]]]:
        """Each block of the copy, with the template's blocks that it is made of and the successors of the last."""
        copies, predecessors = self.copies, self._predecessors
        runs = []
        joins = False
        for block in reverse_postorder(graph, [entry]):  # in which nothing comes between two blocks that join
            if not joins:
                target, run = Block(block.ref, block.line), []
                self.blocks.append(target)
            copies[block] = target
            run.append(block)
            successors = graph[block]
            joins = (
                len(successors) == 1
                and len(predecessors[successors[0]]) == 1
                and successors[0] is not entry
                and block.instructions[-1].opcode in BRANCHES
            )
            if not joins:
                runs.append((target, run, successors))
        return runs

    def _copy(self, original: Instruction) -> Instruction:
        copies = self.copies
        operands = []
        for operand in original.operands:
            if operand in copies:
                operands.append(copies[operand])
            elif isinstance(operand, Constant):
                operands.append(operand)
            else:
                operands.append(self._for_debugger(operand) if original.opcode == "debug" else self.copy_of(operand))
        if self._moves:
            original.operands = operands
            return original
        return original.with_operands(operands)

    def _for_debugger(self, value: Value) -> Value:
        try:
            return self.copy_of(value)
        except LookupError:
            return poison(value.type)

    def _copy_run(self, target: Block, run: list[Block], successors: list[Block]) -> None:
        copies, known, results, copied = self.copies, self._known, self._results, target.instructions
        for block in run:
            instructions = block.instructions
            if len(instructions) == 1:
                continue
            start = self._copy_phis(block, target) if instructions[0].opcode == "phi" else 0
            for original in instructions[start:-1]:
                if original in known:
                    continue
                copy = self._copy(original)
                if copy.opcode == "select" and copy.condition in (TRUE, FALSE):
                    copies[original] = copy.if_true if copy.condition is TRUE else copy.if_false
                elif original in results:
                    copies[original] = self.copy_of(results[original])
                else:
                    copies[original] = copy
                    copy.block = target
                    copied.append(copy)

        terminator = instructions[-1]
        if len(successors) == 1 and terminator.opcode in BRANCHES:
            is_decided = len(terminator.operands) > 1
            copy = terminator if self._moves else terminator.with_operands([])
            copy.operands = [copies[successors[0]]]
            if is_decided:
                copy.form, copy.opcode, copy.attachments = form_of(self._template.module, "br label %_"), "br", ""
        elif terminator in self._forbidden:
            copy = Instruction(form_of(self._template.module, "unreachable"), [], "", terminator.location)
        else:
            copy = copies[terminator] = self._copy(terminator)
        copy.block = target
        copied.append(copy)

    def _copy_phis(self, block: Block, target: Block) -> int:
        sources = self._predecessors[block]
        phis = self._tables[block]
        for phi, values in phis:
            if phi in self._known:
                continue
            pairs: list[Value] = []
            for source in sources:
                pairs += (values[source], source)
            if only := only_value(phi, pairs[::2]):
                self.copies[phi] = self.copy_of(only)
                continue
            copy = self.copies[phi] = phi if self._moves else phi.with_operands([])
            target.append(copy)
            self._phis.append((copy, pairs))
        return len(phis)

    def place_prologue(self, frame: Value) -> None:
        """Allocas go first, and the rest as soon as the frame's address is there."""
        if not self.prologue:
            return
        addresses = [each for each in self.prologue if each.opcode != "alloca"]
        if isinstance(frame, Instruction):
            frame.block.insert(frame.block.instructions.index(frame) + 1, addresses)
        else:
            self.blocks[0].insert(0, addresses)
        self.blocks[0].insert(0, [each for each in self.prologue if each.opcode == "alloca"])


def prune(
    function: Function, assumptions: Mapping[Value, Value], tables: PhiTables, results: Mapping[Value, Value]
) -> None:
    """Leaves of a function only the part that is feasible from its entry."""
    template, arguments = function.blocks, function.header.arguments
    function.blocks = Cloner(function, template[0], arguments, assumptions, tables, results=results, moves=True).blocks
    discard(template)
