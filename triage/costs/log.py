"""What a compiler is asked to print while it works, so that no cost takes a compilation of its own.

The finished module does not tell what a frame holds: its type is gone, and addresses have been folded together. So each
coroutine is printed just before and just after coro-split. Only those functions are, which takes little time.
"""

import re
from collections import Counter
from dataclasses import dataclass, field

from msgspec.structs import replace

from splitter.ir.names import NAME, bare

from .records import decode, encode

#: As opt and as clang spell it. LLVM has these remarks from 17 on.
REMARKS, CLANGS_REMARKS = "-pass-remarks=coro-", ("-Rpass=coro-", "-fno-caret-diagnostics")
FOR_THE_BACK_END = ("-Rpass-analysis=prolog-?epilog", "-fno-caret-diagnostics")
MOST_NAMED = 1_000_000  # characters; the system limits a command's length

#: Unlike -print-before and -print-after, these write each function at once, not word by word. LLVM 15 wants the class.
_DUMPS = ("-print-changed=quiet", "-print-before-changed", "-filter-passes=coro-split,CoroSplitPass")
_DEFINED = re.compile(rf"define [^@\n]*(@{NAME})\(")
BANNER = re.compile(r"^(?:; )?\*\*\* IR Dump (Before|After) CoroSplitPass on .*\n", re.MULTILINE)
_SPLIT = re.compile(r"remark: .*Split '(.+)' \(frame_size=(\d+)")
_ELIDED = re.compile(r"remark: (?:.*: )?'([^']+)' elided in '([^']+)'")
_STACK = re.compile(r"remark: (?:.*: )?(\d+) stack bytes in function(?: '([^']+)')?")
_OUR_REMARK = re.compile(r"^.*(?:remark: |note: could not determine the original source location).*\n?", re.MULTILINE)


def for_the_passes(module: str) -> tuple[str, ...]:
    """opt's arguments."""
    starts = (
        module.rfind("\ndefine ", 0, call.start()) + 1 for call in re.finditer(r"token @llvm\.coro\.id\(", module)
    )
    names = dict.fromkeys(bare(found[1]) for start in starts if (found := _DEFINED.match(module, start)))
    if not names or sum(map(len, names)) + 30 * len(names) > MOST_NAMED:
        return (REMARKS,)
    chosen = (f"-filter-print-funcs={name}" for name in names if len(name) < MOST_NAMED // 10)
    # The filter applies to the output too, unless it has the star. That adds nothing to the dumps.
    return REMARKS, *_DUMPS, "-filter-print-funcs=*", *chosen


def without_ours(stderr: str) -> str:
    """What the compiler would have printed anyway."""
    first, *dumps = BANNER.split(stderr)
    return _OUR_REMARK.sub("", first + "".join(dump.rpartition("\n}\n")[2] for dump in dumps[1::2]))


def with_stack_sizes(costs: str, module: str, printed: str) -> str:
    """The encoded records, with what the back end has said of their resume functions."""
    remarks = _STACK.findall(printed)
    names = [name for _, name in remarks]
    if not all(names):  # up to LLVM 17 they name no function, and come in the order of the module
        headers = re.findall(r"^define (?!available_externally).*", module, re.MULTILINE)
        names = [bare(found[1]) for header in headers if (found := _DEFINED.match(header))]
    sizes = (
        {name: int(size) for name, (size, _) in zip(names, remarks, strict=True)} if len(names) == len(remarks) else {}
    )
    return encode([replace(cost, stack_size=sizes.get(f"{cost.symbol}.resume")) for cost in decode(costs)])


@dataclass
class Log:
    """Functions go by their bare names."""

    before: dict[str, str] = field(default_factory=dict)
    after: dict[str, str] = field(default_factory=dict)
    frame_sizes: dict[str, int] = field(default_factory=dict)
    elisions: Counter[tuple[str, str]] = field(default_factory=Counter)  # by coroutine and caller

    @classmethod
    def read(cls, printed: str) -> "Log":
        log = cls()
        _, *dumps = BANNER.split(printed)
        for moment, dump in zip(dumps[::2], dumps[1::2], strict=True):
            for text in dump.split("\n}\n")[:-1]:
                if found := _DEFINED.search(text):
                    (log.before if moment == "Before" else log.after).setdefault(bare(found[1]), text[found.start() :])
        remarks = "".join(line for line in printed.splitlines(keepends=True) if "remark: " in line)
        log.frame_sizes = {name: int(size) for name, size in _SPLIT.findall(remarks)}
        log.elisions.update(_ELIDED.findall(remarks))
        return log
