"""Gives functions, blocks and values names that say what they are. A name that a person chose stays."""

import re
from collections.abc import Iterator
from functools import partial

from splitter.cfg.graph import reverse_postorder, successor_graph
from splitter.ir.instructions import Block, Instruction
from splitter.ir.names import bare
from splitter.ir.types import I1, IntType, PointerType, Type
from splitter.ir.values import Value
from triage.outputs.symbols import demangle
from triage.running.diagnostics.stacks import short_name

from ..body import Body
from ..draft import Draft, Edit
from ..skeleton import Skeleton
from .simplifying import is_address_taken

_READABLE_SYMBOL = re.compile(r"(?!_Z|\.)[\w.]+", re.ASCII)
_READABLE_LOCAL = re.compile(r"%(?!call$)[A-Za-z][A-Za-z_.]{0,23}")

_BY_INTRINSIC = {
    "coro.begin": "hdl",
    "coro.alloc": "need.alloc",
    "coro.free": "frame",
    "coro.is_in_ramp": "in.ramp",
    "coro.suspend.retcon": "suspend",
    "coro.suspend.async": "suspend",
    "coro.id.retcon": "id",
    "coro.id.retcon.once": "id",
    "coro.id.async": "id",
    "coro.end": "in.resume",
}
_BY_OPCODE = {
    "alloca": "local",
    "load": "value",
    "getelementptr": "addr",
    "icmp": "cond",
    "fcmp": "cond",
    "call": "result",
    "invoke": "result",
    "landingpad": "exn",
    "cleanuppad": "pad",
    "catchpad": "catch.pad",
    "catchswitch": "dispatch",
    "extractvalue": "part",
    "insertvalue": "aggregate",
}
_BY_TYPE: dict[type[Type], str] = {PointerType: "p", IntType: "n"}
_BY_PAD = {"landingpad": "lpad", "cleanuppad": "ehcleanup", "catchswitch": "catch.dispatch", "catchpad": "catch"}


def symbols(draft: Draft) -> Iterator[Edit]:
    """`@"?consume@@YAXH@Z"` becomes `@consume`."""
    module = draft.module
    taken = set(module.names("@"))
    for ref in module.names("@"):
        if not _READABLE_SYMBOL.fullmatch(bare(ref)):
            wanted = _function_name(bare(ref)) if module.function(ref) else "global"
            yield partial(_rename, draft, ref, _unique(f"@{wanted}", taken))


def metadata_numbers(draft: Draft) -> Iterator[Edit]:
    numbered = [name for name in draft.module.names("!") if name[1].isdigit()]
    if renumbered := {name: f"!{number}" for number, name in enumerate(numbered) if name != f"!{number}"}:
        yield partial(draft.spellings.update, renumbered)


def block_order(body: Body) -> Iterator[Edit]:
    """Each block before those that it leads to, and exception handling last."""
    blocks = body.function.blocks
    order = reverse_postorder(body.skeleton.flow, blocks[:1])
    order = list(dict.fromkeys([*order, *reverse_postorder(successor_graph(blocks), blocks[:1]), *blocks]))
    if order != blocks:
        yield partial(blocks.__setitem__, slice(None), order)


def local_names(body: Body) -> Iterator[Edit]:
    roles = _roles(body)
    unreadable = [value for value in roles if not _READABLE_LOCAL.fullmatch(value.ref)]
    taken = {value.ref for value in roles} - {value.ref for value in unreadable}
    taken.update(block.ref for block in body.function.blocks if block not in roles)
    refs = {value: _unique(f"%{roles[value]}", taken) for value in unreadable}
    if any(value.ref != ref for value, ref in refs.items()):
        yield partial(_name, refs)


def _function_name(symbol: str) -> str:
    if "await_suspend_wrapper" in symbol:
        return "await_suspend_wrapper"
    readable = demangle(symbol)
    name = short_name(readable).rpartition("::")[2] if readable != symbol else ""
    if name.startswith("~"):
        return "destructor"
    return name if name.isascii() and name.isidentifier() and name != "operator" else "f"


def _unique(wanted: str, taken: set[str]) -> str:
    unique, count = wanted, 1
    while unique in taken:
        count += 1
        unique = f"{wanted}{count}"
    taken.add(unique)
    return unique


def _rename(draft: Draft, old: str, new: str) -> None:
    draft.spellings[old] = new
    draft.spellings[f"${old[1:]}"] = f"${new[1:]}"


def _name(refs: dict[Value, str]) -> None:
    for value, ref in refs.items():
        value.ref = ref


def _roles(body: Body) -> dict[Value, str]:
    function = body.function
    roles: dict[Value, str] = {}
    for argument in function.header.arguments:
        roles[argument] = "flag" if argument.type == I1 else _BY_TYPE.get(type(argument.type), "x")
    landmarks = _landmarks(body.skeleton)
    for block in function.blocks:
        if not is_address_taken(body, block):
            roles[block] = "entry" if block is function.blocks[0] else _block_role(block, landmarks)
        roles.update({each: landmarks.get(each) or _value_role(each) for each in block.instructions if each.ref})
    return roles


def _landmarks(skeleton: Skeleton) -> dict[Value, str]:
    """Where two roles fall to one block, the later one here wins."""
    roles: dict[Value, str] = {}
    roles.update({suspend.block: "await" for suspend in skeleton.suspends})
    for branches in skeleton.decisions.values():
        for switch in [branch for branch in branches if branch.opcode == "switch"]:
            roles.update({block: "resume" if case.ref == "0" else "destroy" for case, block in switch.cases})
    for role, calls in (
        ("free", skeleton.releases),
        ("cleanup", skeleton.frees),
        ("end", skeleton.ends),
        ("alloc", skeleton.allocations),
        ("begin", skeleton.begins),
    ):
        roles.update({call.block: role for call in calls})
    roles.update(dict.fromkeys(skeleton.allocations, "mem"))
    roles.update({id_.promise: "promise" for id_ in skeleton.ids if id_.intrinsic == "coro.id"})
    return roles


def _block_role(block: Block, landmarks: dict[Value, str]) -> str:
    if block.pad:
        return _BY_PAD[block.pad.opcode]
    by_ending = {"ret": "exit", "unreachable": "trap", "resume": "eh.resume"}
    return landmarks.get(block) or by_ending.get(block.terminator.opcode) or ("merge" if block.phis else "cont")


def _value_role(instruction: Instruction) -> str:
    if instruction.intrinsic:
        return _BY_INTRINSIC.get(instruction.intrinsic) or instruction.intrinsic.removeprefix("coro.")
    return _BY_OPCODE.get(instruction.opcode, instruction.opcode)
