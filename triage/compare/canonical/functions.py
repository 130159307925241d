"""A whole function in canonical form, with a word on each way in which it is invalid."""

from collections.abc import Set

from splitter.cfg.dominance_violations import dominance_violations
from splitter.cfg.funclets import funclet_exits
from splitter.cfg.verify import malformations
from splitter.ir.errors import IRError
from splitter.ir.function import Function
from splitter.ir.printing import instruction_text
from splitter.ir.types import VOID
from splitter.ir.values import Constant, Value

from ..sides import Side
from ..spelling import HOLE, tidy
from .branches import simplify
from .graph import Node
from .listing import Named, Statement, statements
from .reading import read_graph
from .terms import Literal, Step, Term, is_slot


class CanonicalFunction:
    """`defects` say why it is invalid. Each is also a line of `head`, so that no rewrite can hide it."""

    def __init__(self, function: Function, side: Side) -> None:
        self.function = function
        self.side = side
        self.defects: list[str] = []
        self.head: list[Statement] = []
        self.body: list[Statement] = []
        try:
            self._read()
        except IRError as error:
            self.defects = [f"line {error.line} cannot be read: {error.message}"]
            lines = enumerate(function.source.replace(HOLE, "").split("\n"), function.line)
            self.head, self.body = [Statement(None, side.fingerprint(text), (), number) for number, text in lines], []
        self.head[:0] = [Statement(None, f"; invalid: {defect}", (), function.line) for defect in self.defects]

    def _read(self) -> None:
        function, side = self.function, self.side
        if defect := next((each.message for each in malformations(function)), ""):
            self.defects.append(defect)
            arguments = self._read_as_written()
        else:
            if strays := dominance_violations(function):
                self.defects.append("an instruction does not dominate all its uses")
            if any(len({edge.unwind_destination for edge in exits}) > 1 for exits in funclet_exits(function).values()):
                self.defects.append("the unwind edges out of a pad have different destinations")
            graph = read_graph(function, side, strays)
            simplify(graph, self._stored_indices)
            arguments, self.body = graph.arguments, statements(graph)
        first, *rest = side.spelling.header(function)
        self.head = [Statement(None, first, arguments, function.line)]
        self.head += [Statement(None, line, (), function.line) for line in rest]

    def _stored_indices(self, load: Term) -> Set[int] | None:
        """The suspend indices that a clone can find in its frame. One that is done is never resumed."""
        if not (isinstance(load, Step) and load.opcode == "load"):
            return None
        (address,) = load.operands
        if not is_slot(address):
            return None
        coroutine = self.side.coroutines[address.slot.coroutine]
        indices = coroutine.indices
        if address.slot.field != coroutine.layout.index_field or not indices.are_all_constant:
            return None
        is_resume = self.function is coroutine.functions.get(".resume")
        return indices.resumable if is_resume else indices.resumable | indices.final

    def _read_as_written(self) -> list[Term]:
        """Only the names are taken out."""
        function = self.function
        named: dict[Value, Named] = {block: Node(block.ref, block.line) for block in function.blocks}
        named |= {each: Term(each.type, each.ref) for each in function.instructions()}
        arguments = [Term(each.type, each.ref) for each in function.header.arguments]
        named.update(zip(function.header.arguments, arguments, strict=True))
        for block in function.blocks:
            self.body.append(Statement(named[block], "", (), block.line))
            for instruction in block.instructions:
                if instruction.opcode == "debug":
                    continue
                if instruction.opcode in ("phi", "switch"):
                    blank = instruction.copy()
                    blank.ref = blank.location = blank.attachments = ""
                    blank.operands = [Value(operand.type, HOLE) for operand in instruction.operands]
                    template = tidy(instruction_text(blank))
                else:
                    template = self.side.spelling.template(instruction)
                operands = [
                    self._literal(each) if isinstance(each, Constant) else named[each] for each in instruction.operands
                ]
                result = None if instruction.type is VOID else named[instruction]
                self.body.append(Statement(result, template, operands, instruction.line))
        return arguments

    def _literal(self, constant: Constant) -> Term:
        return Literal(constant.type, self.side.spelling.constant(constant))
