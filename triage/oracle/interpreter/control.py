"""Branches, returns and calls: the instructions that end a segment."""

from collections.abc import Callable

from splitter.ir.instructions import Instruction
from splitter.ir.values import Global, InlineAsm

from .code import Code, Leave, Segment, Site
from .data import Registers, Vague, known
from .halts import Fault, Kind


def _branch(code: Code, branch: Instruction) -> Leave:
    targets = [code.edge(branch.block, block) for block in branch.successors]
    taken, other = targets[0], targets[-1]
    if len(targets) == 1:
        return lambda registers: taken
    condition = code.slot(branch.operands[0])
    return lambda registers: taken if registers[condition] else other


def _switch(code: Code, switch: Instruction) -> Leave:
    (value, default), *cases = switch.incoming
    chooser, otherwise = code.slot(value), code.edge(switch.block, default)
    targets = {code.template[code.slot(case)]: code.edge(switch.block, block) for case, block in cases}
    return lambda registers: targets.get(known(registers[chooser], "branches on"), otherwise)


def _indirect_branch(code: Code, branch: Instruction) -> Leave:
    chooser, program = code.slot(branch.operands[0]), code.processor.program
    targets = {
        program.block_address(code.function.ref, block.ref): code.edge(branch.block, block)
        for block in branch.successors
    }

    def leave(registers: Registers) -> Segment:
        address = known(registers[chooser], "jumps to")
        if address not in targets:
            meant = program.space.symbol_at(address) or f"the address {address}"
            raise Fault(Kind.BAD_JUMP, f"jumps to {meant}, which is not one of its own blocks")
        return targets[address]

    return leave


def _return(code: Code, ret: Instruction) -> Leave:
    leave = code.processor.leave
    if not ret.operands:
        return lambda registers: leave(None)
    result = code.slot(ret.operands[0])
    return lambda registers: leave(registers[result])


def _unreachable(code: Code, instruction: Instruction) -> Leave:
    def leave(registers: Registers) -> Segment:
        raise Fault(Kind.UNREACHABLE, "reaches an unreachable instruction")

    return leave


def site_of(code: Code, call: Instruction) -> Site:
    unwind = call.unwind_destination
    return Site(code, call, code.result(call), code.after(call), code.edge(call.block, unwind) if unwind else None)


def call(code: Code, instruction: Instruction) -> Leave:
    processor, callee = code.processor, instruction.callee
    site, slots = site_of(code, instruction), [code.slot(argument) for argument in instruction.arguments]
    direct = processor.callee_named(callee.ref) if isinstance(callee, Global | InlineAsm) else None
    pointer = 0 if direct else code.slot(callee)
    is_tail = "musttail" in instruction.form.flags

    def leave(registers: Registers) -> Segment | None:
        processor.stack[-1].site = site
        target = direct or processor.callee_at(registers[pointer])
        arguments = [registers[slot] for slot in slots]
        return processor.tail_call(target, site, arguments) if is_tail else target(site, arguments)

    return _checking_arguments(code, instruction, leave) if processor.checks_arguments else leave


def _checking_arguments(code: Code, call: Instruction, leave: Leave) -> Leave:
    promises = [
        (code.slot(argument), any(word.startswith(("nonnull", "dereferenceable(")) for word in attributes))
        for argument, attributes in zip(call.arguments, call.form.argument_attributes, strict=True)
        if "noundef" in attributes
    ]

    def check(registers: Registers) -> Segment | None:
        for slot, is_nonnull in promises:
            if type(registers[slot]) is Vague:
                raise Fault(Kind.UNDEFINED, "passes an undefined value as noundef")
            if is_nonnull and registers[slot] == 0:
                raise Fault(Kind.NULL, "passes null as nonnull")
        return leave(registers)

    return check if promises else leave


EXITS: dict[str, Callable[[Code, Instruction], Leave]] = {
    "br": _branch,
    "switch": _switch,
    "indirectbr": _indirect_branch,
    "ret": _return,
    "unreachable": _unreachable,
    "call": call,
    "invoke": call,
    "callbr": call,  # the assembly always falls through
}
