"""Branches, returns and calls: the instructions that end a segment."""

from collections.abc import Callable, Sequence
from operator import itemgetter

from splitter.ir.function import Function
from splitter.ir.instructions import Instruction
from splitter.ir.types import PTR
from splitter.ir.values import Global, InlineAsm

from .code import Branch, Call, Code, ExitMaker, Jump, Leave, Return, Segment, Site, Switch
from .data import Datum, Registers, known
from .halts import UndefinedBehaviour, UndefinedKind
from .processor import Callee, Processor, wrong_convention
from .promises import values
from .snippets import described

_BY_NUMBER = {"cc0": "", "cc8": "fastcc", "cc9": "coldcc", "cc10": "ghccc"}


def _branch(code: Code, branch: Instruction) -> Leave:
    targets = [code.edge(branch.block, block) for block in branch.successors]
    taken, other = targets[0], targets[-1]
    if len(targets) == 1:
        return described(lambda registers: taken, Jump(taken))
    condition = code.slot(branch.condition)
    return described(lambda registers: taken if registers[condition] else other, Branch(condition, taken, other))


def _switch(code: Code, switch: Instruction) -> Leave:
    chooser, otherwise = code.slot(switch.condition), code.edge(switch.block, switch.successors[0])
    targets = {code.template[code.slot(case)]: code.edge(switch.block, block) for case, block in switch.cases}

    def leave(registers: Registers) -> Segment:
        return targets.get(known(registers[chooser], "branches on"), otherwise)

    return described(leave, Switch(chooser, targets, otherwise))


def _indirect_branch(code: Code, branch: Instruction) -> Leave:
    chooser, program = code.slot(branch.pointer), code.processor.program
    targets = {
        program.block_address(code.function.ref, block.ref): code.edge(branch.block, block)
        for block in branch.successors
    }

    def leave(registers: Registers) -> Segment:
        address = known(registers[chooser], "jumps to")
        if address not in targets:
            meant = program.space.symbol_at(address) or f"the address {address}"
            raise UndefinedBehaviour(UndefinedKind.BAD_JUMP, f"jumps to {meant}, which is not one of its own blocks")
        return targets[address]

    return leave


def _return(code: Code, ret: Instruction) -> Leave:
    leave = code.processor.leave
    if not ret.operands:
        return described(lambda registers: leave(None), Return(None))
    result = code.slot(ret.value)
    if check := values.on_result(code):
        return lambda registers: leave(check(registers[result]))
    return described(lambda registers: leave(registers[result]), Return(result))


def _unreachable(code: Code, instruction: Instruction) -> Leave:
    def leave(registers: Registers) -> Segment:
        raise UndefinedBehaviour(UndefinedKind.UNREACHABLE, "reaches an unreachable instruction")

    return leave


def site_of(code: Code, call: Instruction) -> Site:
    unwind, onwards = call.unwind_destination, code.after(call)
    check = values.after_call(code, call) if code.is_part or code.processor.is_pedantic else None
    normal = Segment(lambda registers: onwards, call, (check,)) if check else onwards
    return Site(code, call, code.result(call), normal, code.edge(call.block, unwind) if unwind else None)


def _gatherer(slots: list[int]) -> Callable[[Registers], Sequence[Datum]]:
    if len(slots) > 1:
        return itemgetter(*slots)
    return itemgetter(slice(slots[0], slots[0] + 1) if slots else slice(0))


def call(code: Code, instruction: Instruction) -> Leave:
    processor, callee = code.processor, instruction.callee
    site, slots = site_of(code, instruction), [*map(code.slot, instruction.arguments)]
    site.convention = instruction.form.convention
    is_tail = "musttail" in instruction.form.flags
    checks = values.on_arguments(code, instruction) if code.is_part or processor.is_pedantic else []
    direct, pointer = None, 0
    if isinstance(callee, Global | InlineAsm):
        named = processor.callee_named(callee.ref)
        direct = _minding_convention(processor, callee.ref, site, named)
        if direct is named and not (is_tail or checks):
            return described(_plain_call(code, callee.ref, named, site, slots), Call(callee.ref, site, slots))
    else:
        pointer = code.slot(callee)
    targets: dict[Datum, Callee] = {}
    gather = _gatherer(slots)

    def find(address: Datum) -> Callee:
        target = processor.callee_at(address)
        targets[address] = _minding_convention(processor, processor.program.space.symbol_at(address), site, target)
        return targets[address]

    def leave(registers: Registers) -> Segment | None:
        processor.stack[-1].site = site
        target = direct or targets.get(registers[pointer]) or find(registers[pointer])
        arguments = [*gather(registers)]
        for position, check in checks:
            arguments[position] = check(arguments[position])
        return processor.tail_call(target, site, arguments) if is_tail else target(site, arguments)

    return leave


def _plain_call(code: Code, ref: str, target: Callee, site: Site, slots: list[int]) -> Leave:
    """Goes straight into the function, once that has been compiled and has turned out to be plain."""
    processor, gather, count = code.processor, _gatherer(slots), len(slots)
    is_direct = not processor.is_pedantic and processor.may_inline(code, ref)
    plain_functions, parameters = processor.plain_functions if is_direct else {}, slice(1, 1 + count)

    def leave(registers: Registers) -> Segment | None:
        processor.stack[-1].site = site
        callee = plain_functions.get(ref)
        if callee is None or callee.parameter_count != count:
            return target(site, [*gather(registers)])
        own = callee.template.copy()
        own[parameters] = gather(registers)
        if callee.leaf_result is None:
            processor.push(callee, own)
            return callee.entry
        registers[site.result] = processor.run_leaf(callee, own)
        return site.normal

    return leave


def _minding_convention(processor: Processor, name: str | None, site: Site, target: Callee) -> Callee:
    """A function without a body has the convention that the input declares it with."""
    function = processor.program.function(name) if name and name[0] == "@" and not name.startswith("@llvm.") else None
    if function is None or site.call is None or _fits(processor, site.call, function):
        return target

    def refuse(site: Site, arguments: list[Datum]) -> Segment:
        raise wrong_convention(function, site.convention or "")

    return refuse


def _fits(processor: Processor, call: Instruction, callee: Function) -> bool:
    """Libraries make frames by hand, as for std::noop_coroutine, and resume through a frame's header by hand. Both
    mix C's convention with fastcc, and every compiler has to let that work."""
    used, stated = call.form.convention, callee.header.convention
    used, stated = _BY_NUMBER.get(used, used), _BY_NUMBER.get(stated, stated)
    if used == stated:
        return True
    if {used, stated} != {"", "fastcc"} or [argument.type for argument in call.arguments] != [PTR]:
        return False
    if processor.program.clone_name(callee.ref):
        return stated == "fastcc" and type(call.callee) is not Global
    return type(call.callee) is not Global or not callee.is_declaration


EXITS: dict[str, ExitMaker] = {
    "br": _branch,
    "switch": _switch,
    "indirectbr": _indirect_branch,
    "ret": _return,
    "unreachable": _unreachable,
    "call": call,
    "invoke": call,
    "callbr": call,  # the assembly always falls through
}
