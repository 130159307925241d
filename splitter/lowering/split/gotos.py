"""Computed goto. The address of a block names one function, but a coroutine's block ends up in several.

So such addresses become small numbers, wherever in the module they stand:

    @table = constant [1 x ptr] [ptr blockaddress(@f, %one)]        [ptr inttoptr (i64 1 to ptr)]
    indirectbr ptr %target, [label %one]                      =>    switch i64 %number, ... [ i64 1, label %one ]
"""

import re

from splitter.analysis.shape import Shape, functions_with_intrinsics
from splitter.cfg.edit import CFGEdit, replace_terminator
from splitter.ir.building import Builder
from splitter.ir.function import Function
from splitter.ir.module import Module
from splitter.ir.names import NAME, canonical
from splitter.ir.strings import substitute
from splitter.ir.types import I64
from splitter.ir.values import Integer, Value

_BLOCK_ADDRESS = rf"\bblockaddress\s*\(\s*(@{NAME})\s*,\s*(%{NAME})\s*\)"


def read_with_numbered_blocks(text: str) -> Module:
    numbers: dict[str, dict[str, int]] = {
        function.ref: {} for function in functions_with_intrinsics(Module(text)) if Shape(function).ids
    }

    def number(found: re.Match[str]) -> str:
        labels = numbers.get(canonical(found[1]))
        if labels is None:
            return found[0]
        newlines = "\n" * found[0].count("\n")
        return f"inttoptr (i64 {labels.setdefault(canonical(found[2]), len(labels) + 1)} to ptr){newlines}"

    module = Module(substitute(_BLOCK_ADDRESS, number, text))
    for function in module.definitions:
        if numbers.get(function.ref):
            _switch_on_numbers(function, numbers[function.ref])
    return module


def _switch_on_numbers(function: Function, numbers: dict[str, int]) -> None:
    for block in function.blocks[:]:
        jump = block.terminator
        if jump.opcode != "indirectbr":
            continue
        builder = Builder.near(function, jump)
        builder.add("unreachable")
        cases: list[Value] = [builder.new_block("%no.such.label")]
        for target in dict.fromkeys(jump.successors):
            if target.ref in numbers:
                cases += (Integer(I64, numbers[target.ref]), target)
        builder.add("switch i64 %_, label %_ []", builder.cast("ptrtoint", jump.pointer, I64, "%label"), *cases)
        replace_terminator(block, builder)
    CFGEdit(function).finish()
