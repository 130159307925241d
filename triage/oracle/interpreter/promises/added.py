"""Which promises in the parts of a coroutine did splitting add?

Each part is made from one function of the input. A promise is new if the part makes it more often than that
function did, in the same kind of place.
"""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from splitter.ir.function import Function
from splitter.ir.instructions import CALLS, Instruction
from splitter.ir.metadata import node_text
from splitter.ir.module import Module
from splitter.ir.values import Global

from ..program import Program, remembered
from .words import attachments, loaded, on_function, on_pointer

#: These hold for memory or for the future, so no single step can check them.
_UNCHECKED_WORDS = (
    *("noalias", "readonly", "readnone", "writeonly", "nocapture", "captures", "dead_on_", "initializes", "returned"),
    *("writable", "nofree", "memory(", "nounwind", "noreturn", "willreturn", "nosync", "norecurse", "speculatable"),
    *("llvm.invariant.start", "!"),
)
#: A body with none of these makes no promise, and need not be parsed.
_SIGNS = (
    *_UNCHECKED_WORDS,
    "#",
    "memonly",
    "noundef",
    "nonnull",
    "dereferenceable",
    "range(",
    "nofpclass",
    "ptr align",
)
#: An optimiser infers all other promises.
_NEVER_INFERRED = "!invariant"
_ON_MEMORY = ("tbaa", "alias.scope", "noalias", "invariant.load", "invariant.group")
#: A tag that may alias anything, and the one that LLVM gives its reloads from the frame.
_HARMLESS_TYPES = ('"omnipotent char"', ' Slot"')


class Promise(NamedTuple):
    #: Such as "a load of i32", or "argument 0 of @use".
    place: str
    word: str


@remembered
def added_by(program: Program, part: Function) -> set[Promise]:
    """Empty for a function that is no part of a split coroutine."""
    origin = program.origin_of(part)
    if origin is None:
        return set()
    body = part.source.partition("\n")[2]
    made = _in_body(part) if any(sign in body for sign in _SIGNS) else Counter()
    return set(made and made - _made_by_input(program, origin))


@remembered
def _made_by_input(program: Program, coroutine: Function) -> Counter[Promise]:
    return _in_body(coroutine)


def unchecked(output: Program, is_optimised: bool) -> list[str]:
    """Sentences on the new promises that running does not check, apart from those that LLVM usually adds."""

    @cache
    def made_elsewhere() -> set[Promise]:
        return {promise for function in output.original.definitions for promise in _in_body(function)}

    sentences = []
    for part in output.module.definitions:
        origin = output.origin_of(part)
        if origin is None or (is_optimised and _NEVER_INFERRED not in part.source):  # spares parsing it
            continue
        new = [promise for promise in added_by(output, part) if _is_unusual(promise, part, is_optimised)]
        new = [promise for promise in new if not _is_inlined(promise, made_elsewhere(), is_optimised)]
        if not is_optimised:
            new += _added_to_header(output, part, origin)
        for place, word in sorted(new)[:1]:
            sentences.append(
                f"In {part.ref} the output adds {word.split()[0] if word[0] == '!' else word} to {place}, "
                "and the oracle cannot check that promise."
            )
    return sentences


def _is_unusual(promise: Promise, part: Function, is_optimised: bool) -> bool:
    if is_optimised:
        return promise.word.startswith(_NEVER_INFERRED)
    if promise.word.startswith(("!alias.scope", "!noalias")):
        return "@llvm.experimental.noalias.scope.decl" not in part.source  # which the inliner leaves with its scopes
    if promise.word == "nounwind":
        return False  # the inliner hands it down, and runs that throw show a handler that is lost
    return promise.word.startswith(_UNCHECKED_WORDS)


def _is_inlined(promise: Promise, old: set[Promise], is_optimised: bool) -> bool:
    """A coroutine intrinsic's attributes go to the call that it becomes. One `!invariant.load` looks like any
    other, so only an optimiser is trusted to have brought it in."""
    if "invariant" in promise.word:
        return is_optimised and any(word == promise.word for _, word in old)
    return promise in old or Promise(re.sub(r"@.*", "a pointer", promise.place), promise.word) in old


def _added_to_header(output: Program, part: Function, origin: Function) -> list[Promise]:
    old = set(_in_header(origin))
    if part.ref != origin.ref:
        old = {promise for promise in old if promise.place == "the function"}
        old |= {promise for prototype in output.prototypes_of(origin) for promise in _in_header(prototype)}
        old.add(Promise("parameter 0", "noalias"))  # LLVM says so of a retcon buffer, and up to 15 of a frame
    return [each for each in _in_header(part) if each not in old and each.word.startswith(_UNCHECKED_WORDS)]


def _in_header(function: Function) -> Iterator[Promise]:
    yield from (Promise("the function", word) for word in on_function(function.attributes))
    yield from (Promise("the result", word) for word in function.header.return_attributes)
    for position, parameter in enumerate(function.header.arguments):
        yield from (Promise(f"parameter {position}", word) for word in on_pointer(parameter.attributes))


def _in_body(function: Function) -> Counter[Promise]:
    alike: dict[object, list[Instruction]] = {}
    for instruction in function.instructions():
        is_call = instruction.opcode in CALLS
        if is_call or instruction.attachments:
            key = (instruction.form, instruction.attachments, is_call and callee_of(instruction))
            alike.setdefault(key, []).append(instruction)
    counts: Counter[Promise] = Counter()
    digests: dict[str, int] = {}
    for instructions in alike.values():
        for promise in _of_instruction(function.module, instructions[0], digests):
            counts[promise] += len(instructions)
    return counts


def callee_of(call: Instruction) -> str:
    return call.callee.ref if type(call.callee) is Global and not call.intrinsic.startswith("coro.") else "a pointer"


def access_place(access: Instruction) -> str:
    return f"a {access.opcode} of {access.value.type if access.opcode == 'store' else access.type}"


def _of_instruction(module: Module, instruction: Instruction, digests: dict[str, int]) -> Iterator[Promise]:
    form = instruction.form
    if instruction.opcode not in CALLS:
        place = access_place(instruction)
        yield from (Promise(place, word) for word in loaded(module, instruction))
    else:
        callee = callee_of(instruction)
        place = f"a call of {callee}"
        if instruction.intrinsic == "invariant.start":
            yield Promise("the code", "llvm.invariant.start")
        elif callee.startswith("@llvm."):
            return
        yield from (Promise(place, word) for word in on_function(module.expand(form.attributes)))
        if not instruction.intrinsic:
            yield from (Promise(f"the result of {callee}", word) for word in form.return_attributes)
        for position, words in enumerate(form.argument_attributes):
            yield from (Promise(f"argument {position} of {callee}", word) for word in on_pointer(words))
    for kind, node in attachments(instruction).items():
        if kind in _ON_MEMORY and not (kind == "tbaa" and _is_harmless(module, node)):
            yield Promise(place, f"!{kind} {_digest(module, node, digests)}")


def _is_harmless(module: Module, tag: str) -> bool:
    base = re.search(r"!\d+", node_text(module, tag))
    return base is not None and any(name in node_text(module, base[0]) for name in _HARMLESS_TYPES)


def _digest(module: Module, node: str, digests: dict[str, int]) -> int:
    """Of what a node says, whatever its number is in this module."""
    if node not in digests:
        digests[node] = 0  # a scope refers to itself
        text = re.sub(r"!\d+", lambda inner: str(_digest(module, inner[0], digests)), node_text(module, node))
        digests[node] = hash(text.replace(" ", ""))
    return digests[node]
