"""From a function's IR to a `Graph`."""

from collections import Counter
from contextlib import suppress

from splitter.cfg.dominance_violations import DominanceViolation
from splitter.cfg.graph import reverse_postorder, successor_graph
from splitter.ir.errors import IRError
from splitter.ir.function import Function
from splitter.ir.instructions import COMPUTATIONS, Block, Instruction
from splitter.ir.reading.attributes import attribute_argument
from splitter.ir.types import I32, VOID, StructType
from splitter.ir.values import Aggregate, Global, Integer, Value

from ..sides import Side
from ..spelling import HOLE, LITERAL_CONSTANTS_SINCE
from .graph import Edge, Graph, Node
from .terms import DEEPEST_FORMULA, Phi, Role, SlotPlace, Step, Term, Terms, is_slot, number_of

DIVISIONS = frozenset({"udiv", "sdiv", "urem", "srem"})
PURE = COMPUTATIONS - DIVISIONS
INVOKE_EDGES = f" to label {HOLE} unwind label {HOLE}"


def read_graph(function: Function, side: Side, strays: list[DominanceViolation]) -> Graph:
    """The function's phis must agree with its edges."""
    return _Reader(function, side, strays).read()


class _Reader:
    def __init__(self, function: Function, side: Side, strays: list[DominanceViolation]) -> None:
        self.function = function
        self.side = side
        self.spelling = side.spelling
        self.layout = side.module.layout
        coroutines = side.frames.get(function, ())
        self.frame_types = {each.type_name: each for each in coroutines}
        self.frames = {ref: each for each in coroutines for ref in each.addresses[function].frames}
        self.phis: dict[Instruction, Term] = {}
        self.terms = Terms()
        self.known: dict[Value, Term] = {}
        self.nodes: dict[Block, Node] = {}
        self.entered_once: set[Block] = set()  # their phis have only one value to take
        self.exits: dict[str, tuple[Node, list[Term]]] = {}
        # Where a definition does not dominate its use, it does matter where each stands. So both become effects,
        # and the use names a stand-in that the definition's place is marked with.
        self.stand_ins = {
            stray.definition: Step(_like(stray.definition), "stray", "", (), Role.EFFECT) for stray in strays
        }
        self.strays = {(stray.use, stray.definition) for stray in strays}
        self.stray_users = {stray.use for stray in strays}

    def read(self) -> Graph:
        arguments = [Term(argument.type, argument.ref) for argument in self.function.header.arguments]
        self.known.update(zip(self.function.header.arguments, arguments, strict=True))
        successors = successor_graph(self.function.blocks)
        blocks = reverse_postorder(successors, self.function.blocks[:1])
        entries = Counter([target for block in blocks for target in successors[block]])
        with_stray_phis = {use.block for use in self.stray_users if use.opcode == "phi"}
        self.entered_once = {block for block, count in entries.items() if count == 1} - with_stray_phis

        # Splitting leaves many blocks that only one jump leads to. Each goes on in the node of that jump.
        continued: set[Block] = set()
        for block in blocks:
            if block not in self.nodes:
                self.nodes[block] = Node(block.ref, block.line)
            targets = successors[block]
            if len(targets) == 1 and targets[0] in self.entered_once and block.terminator.opcode == "br":
                self.nodes[targets[0]] = self.nodes[block]
                continued.add(block)

        for block in blocks:
            self._read_body(block)
            if block not in continued:
                self._read_terminator(block.terminator, self.nodes[block])
        self._connect()
        return Graph(self.nodes[blocks[0]], arguments, self.terms)

    # Operands

    def _operand(self, user: Instruction, value: Value) -> Term:
        if self.strays and (user, value) in self.strays:
            assert isinstance(value, Instruction)
            return self.stand_ins[value]
        return self.known.get(value) or self._constant(value)

    def _constant(self, value: Value) -> Term:
        if isinstance(value, Integer):
            term: Term = self.terms.literal(value.type, value.ref, value.value)
        elif isinstance(value, Aggregate) and isinstance(value.type, StructType):
            term = self._member_by_member(value)
        elif self._is_unset(value) and isinstance(value.type, StructType):
            term = self.terms.literal(value.type, "poison")
        else:
            term = self.terms.literal(value.type, self.spelling.constant(value))
        self.known[value] = term
        return term

    def _is_unset(self, value: Value) -> bool:
        return value.ref == "poison" or (value.ref == "undef" and self.spelling.version < LITERAL_CONSTANTS_SINCE)

    def _member_by_member(self, struct: Aggregate) -> Term:
        """LLVM folds `insertvalue` on constants, and our splitter does not."""
        term: Term = self.terms.literal(struct.type, "poison")
        for index, member in enumerate(struct.members):
            if not self._is_unset(member):
                template = f"insertvalue {struct.type} {HOLE}, {member.type} {HOLE}, {index}"
                like = Term(struct.type, "%constant")
                term = self.terms.formula(like, "insertvalue", template, (term, self._constant(member)), (index,))
        return term

    # Instructions

    def _read_body(self, block: Block) -> None:
        steps: list[Step] = []
        for instruction in block.instructions[:-1]:
            if instruction.opcode == "debug":
                continue
            self.known[instruction] = self._read_instruction(instruction, steps)
            if stand_in := self.stand_ins.get(instruction):
                stand_in.template = f"{instruction.type} {HOLE}  ; does not dominate all its uses"
                stand_in.operands = [self.known[instruction]]
                steps.append(stand_in)
        self.nodes[block].steps += steps

    def _read_instruction(self, instruction: Instruction, steps: list[Step]) -> Term:
        """`steps` are those of its block so far."""
        if instruction.opcode == "phi":
            return self._read_phi(instruction)
        if instruction.opcode in PURE and instruction not in self.stray_users:
            operands = [self._operand(instruction, each) for each in instruction.operands]
            if max([operand.depth for operand in operands]) < DEEPEST_FORMULA:
                return self._formula(instruction, operands)
        step = self._step(instruction)
        if step.size and step.role is Role.READ and not (steps and steps[-1].role is Role.EFFECT):
            with suppress(IRError):  # metadata may hold only where the load stands
                step.is_safe = ", !" not in step.template and self._cannot_fail(instruction, step)
        steps.append(step)
        return step

    def _read_phi(self, instruction: Instruction) -> Term:
        like = Phi(instruction.type, instruction.ref, instruction.line)
        value: Term = like
        if instruction.block in self.entered_once:
            (given,) = [given for given, source in instruction.incoming if source in self.nodes]
            value = self._operand(instruction, given)
        else:
            self.phis[instruction] = like
        flags = " ".join(sorted(instruction.form.flags))
        return self.terms.formula(like, "flags", f"assumed {flags} {like.type} {HOLE}", (value,)) if flags else value

    def _formula(self, instruction: Instruction, operands: list[Term]) -> Term:
        if instruction.opcode == "getelementptr" and (slot := self._slot(instruction, operands)):
            return slot
        template = self.spelling.template(instruction)
        detail = instruction.form.indices or (instruction.form.predicate,)
        return self.terms.formula(_like(instruction), instruction.opcode, template, operands, detail)

    def _step(self, instruction: Instruction) -> Step:
        operands = [self._operand(instruction, each) for each in instruction.operands if type(each) is not Block]
        is_stray = instruction in self.stray_users
        role = Role.EFFECT if is_stray else _role(instruction)
        step = Step(_like(instruction), instruction.opcode, self.spelling.template(instruction), operands, role)
        if step.opcode in ("load", "store") and not instruction.form.flags and not is_stray:
            accessed = step.type if step.opcode == "load" else instruction.value.type
            with suppress(IRError):  # it has no fixed size
                step.size = self.layout.store_size(accessed)
        return step

    def _slot(self, instruction: Instruction, operands: list[Term]) -> Term | None:
        """`getelementptr %f.Frame, ptr %frame, i32 0, i32 4` is the slot 4 of `%frame`, whichever value that holds."""
        element, base = instruction.form.element_type.text, operands[0]
        if element != "i8" and element not in self.frame_types:
            return None
        numbers = [number_of(index) for index in operands[1:3]]
        rest = operands[3:]
        if (coroutine := self.frame_types.get(element)) and len(numbers) == 2 and numbers[0] == 0:
            found = coroutine.layout.slots.get(-1 if numbers[1] is None else numbers[1])
        elif (coroutine := self.frames.get(instruction.pointer.ref)) and element == "i8" and len(numbers) == 1:
            found = coroutine.layout.at_offset.get(-1 if numbers[0] is None else numbers[0])
        else:
            return None
        if found is None:
            return None
        like, slot = _like(instruction), base
        if found.offset or not (coroutine.has_header or coroutine.name in self.side.by_offset):
            slot = self.terms.formula(like, "slot", "", (base,), SlotPlace(coroutine.name, found.field, found.offset))
        if not rest:
            return slot
        indices = [self.terms.integer(I32, 0), *rest]
        listed = ", ".join([f"{operand.type} {HOLE}" for operand in (slot, *indices)])
        template = " ".join(["getelementptr", *sorted(instruction.form.flags), f"{found.type}, {listed}"])
        return self.terms.formula(like, "getelementptr", template, (slot, *indices))

    def _cannot_fail(self, load: Instruction, step: Step) -> bool:
        """Whether it stays within an alloca, a variable of this module or what an argument promises."""
        (address,), pointer, size, align = step.operands, load.pointer, 0, 0
        variable = self.side.module.variable(pointer.ref) if isinstance(pointer, Global) else None
        if is_slot(address):
            frame = next(
                (each for each in self.function.header.arguments if self.known[each] is address.operands[0]), None
            )
            size = int(attribute_argument(frame.attributes, "dereferenceable") or 0) if frame else 0
            size -= address.slot.offset
            align = self.side.coroutines[address.slot.coroutine].layout.guaranteed_alignment(address.slot.offset)
        elif isinstance(pointer, Instruction) and pointer.opcode == "alloca" and pointer.count is None:
            size, align = self.layout.size(pointer.form.element_type), pointer.form.align
        elif variable and "extern_weak" not in variable.linkage and variable.kind in ("global", "constant"):
            size, align = self.layout.size(variable.value_type), variable.align
        natural = self.layout.alignment(load.type)
        return step.size <= size and (load.form.align or natural) <= (align or natural)

    # Terminators and edges

    def _read_terminator(self, terminator: Instruction, node: Node) -> None:
        node.last_line = terminator.line
        if terminator.attachments:
            implied = {"llvm.loop.mustprogress"} if "mustprogress" in self.function.attributes else set()
            node.loop_promises = {*self.spelling.metadata.loop_promises(terminator.attachments)} - implied
        targets = [self.nodes[block] for block in terminator.successors]
        if terminator.opcode == "br" and len(targets) == 1:
            node.edges = [Edge(targets[0], {})]
        elif terminator.opcode in ("br", "switch"):
            node.subject = self._operand(terminator, terminator.condition)
            cases: list[int | None] = [1]
            if terminator.opcode == "br":
                targets.reverse()
            else:
                cases = [number_of(self._constant(value)) for value, _ in terminator.cases]
            node.edges = [Edge(target, {}, case) for target, case in zip(targets, [None, *cases], strict=True)]
        elif terminator.opcode == "invoke" and not self._can_unwind(terminator):
            step = self.known[terminator] = self._step(terminator)
            step.opcode, step.template = "call", "call" + step.template.removeprefix("invoke").replace(INVOKE_EDGES, "")
            node.steps.append(step)
            node.edges = [Edge(targets[0], {})]
        else:
            step = self.known[terminator] = self._step(terminator)
            follows_tail_call = bool(node.steps) and node.steps[-1].template.startswith("musttail ")
            if step.opcode in ("ret", "resume", "unreachable") and not follows_tail_call:
                node.edges = [self._edge_to_exit(step)]
            else:
                node.terminator, node.edges = step, [Edge(target, {}) for target in targets]
                if terminator in self.stand_ins:
                    self.stand_ins[terminator] = step

    def _can_unwind(self, invoke: Instruction) -> bool:
        """Funclets may catch hardware faults, which no attribute rules out."""
        pad = invoke.successors[-1].pad
        if pad is None or pad.opcode != "landingpad" or invoke in self.stand_ins:
            return True
        return "nounwind" not in self.spelling.promises(invoke)

    def _edge_to_exit(self, step: Step) -> Edge:
        """All returns of a function share one block, as do all that resume an exception."""
        if step.template not in self.exits:
            phis: list[Term] = [Phi(operand.type, "%result", step.line) for operand in step.operands]
            shared = Step(step, step.opcode, step.template, phis, Role.EFFECT)
            node = Node(f"%{step.opcode}", step.line, terminator=shared, last_line=step.line)
            self.exits[step.template] = (node, phis)
        node, phis = self.exits[step.template]
        return Edge(node, dict(zip(phis, step.operands, strict=True)))

    def _connect(self) -> None:
        moves: dict[tuple[Node, Node], dict[Term, Term]] = {}
        for phi, variable in self.phis.items():
            for value, source in phi.incoming:
                if source in self.nodes:
                    assigned = moves.setdefault((self.nodes[source], self.nodes[phi.block]), {})
                    assigned[variable] = self._operand(phi, value)
        for node in dict.fromkeys(self.nodes.values()):
            for edge in node.edges if moves else ():
                edge.moves.update(moves.get((node, edge.target), ()))
            if node.terminator is not None and node.terminator.opcode in ("indirectbr", "callbr"):
                for edge in node.edges:
                    _fix_name(edge.target)


def _like(instruction: Instruction) -> Term:
    return Term(instruction.type, instruction.ref, instruction.line)


def _role(instruction: Instruction) -> Role:
    opcode, flags = instruction.opcode, instruction.form.flags
    if opcode == "alloca":
        is_fixed = isinstance(instruction.count, Integer | None) and "inalloca" not in flags
        return Role.STACK if is_fixed else Role.READ
    if opcode in COMPUTATIONS or opcode == "freeze" or (opcode == "load" and not flags):
        return Role.READ
    return Role.EFFECT


def _fix_name(node: Node) -> None:
    """A `blockaddress` spells the block's name, so that name is part of what the function means."""
    if not (node.steps and node.steps[0].opcode == "address"):
        mark = f"; its address is that of {node.name}"
        node.steps.insert(0, Step(Term(VOID, "", node.line), "address", mark, (), Role.EFFECT))
