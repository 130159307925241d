"""Turns bitcode into IR text, with the LLVM that is nearest to the one that wrote it.

A newer reader upgrades what it reads, and may drop what matters in doing so: the funclet bundle of an old
coro.end, for one. Our own translation does not, so it should get the text as its author's LLVM prints it.
"""

import re
import string

from splitter.input import BITCODE_MAGIC
from splitter.ir.errors import IRError
from splitter.releases import LLVMLITE_SPELLING
from triage.running.diagnostics import outcomes
from triage.running.implementations.opt import Opt
from triage.sandbox import children
from triage.sandbox.errors import ChildError
from triage.sandbox.limits import Limits
from triage.toolchains.registry import Registry

CHAR6 = f"{string.ascii_lowercase}{string.ascii_uppercase}{string.digits}._"
# The writer always starts alike: the magic, a block's header, one abbreviation, and a record with its own name.
PRODUCER_BYTE = 12
PRODUCER_BIT = 38


def producer(data: bytes) -> int | None:
    """The major version of the LLVM that wrote the file, if it says."""
    start = data.find(BITCODE_MAGIC, 0, 64) + PRODUCER_BYTE
    bits = int.from_bytes(data[start : start + 16], "little") >> PRODUCER_BIT
    named = re.match(r"LLVM(\d+)\.", "".join(CHAR6[(bits >> 6 * index) & 63] for index in range(8)))
    return int(named[1]) if named else None


def disassemble(data: bytes, registry: Registry, limits: Limits) -> tuple[str, str]:
    """The text, and a note on how it was made."""
    written_by = producer(data)
    readers = [toolchain for toolchain in registry.toolchains() if toolchain.major >= (written_by or LLVMLITE_SPELLING)]
    if readers:
        finished = Opt(readers[0], limits).invoke(data, "-S", "-disable-verify")
        if finished.succeeded:
            return finished.stdout, _note(readers[0].name, readers[0].major, written_by)
        reason = outcomes.of_failed_process(finished, limits).message
    else:
        try:
            text = children.call(_disassemble, data, limits=limits, native=True)
            return text, _note("llvmlite", LLVMLITE_SPELLING, written_by)
        except ChildError as error:
            reason = str(error)
    if written_by and written_by > LLVMLITE_SPELLING and not readers:
        reason = f"it is from LLVM {written_by}; add an opt of that version with `corotriage toolchains add`"
    raise IRError(f"the bitcode cannot be read: {reason}")


def _note(reader: str, major: int, written_by: int | None) -> str:
    if written_by is None or written_by == major:
        return f"Read from bitcode by {reader}."
    return f"Read from LLVM {written_by}'s bitcode by {reader}, whose upgrade of it may hide a fault."


def _disassemble(data: bytes) -> str:
    from llvmlite import binding

    try:
        return str(binding.parse_bitcode(data, binding.create_context()))
    except RuntimeError as error:
        raise IRError(f"the bitcode cannot be read: {str(error).splitlines()[-1]}") from None
