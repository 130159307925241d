"""Cuts a module out of what opt prints under -print-before."""

import re

BANNER = re.compile(r"^(?:; )?\*\*\* IR Dump Before CoroSplitPass on .*\n", re.MULTILINE)
# A line that no printed module has: what opt says after the dump, if it goes on to fail.
FOREIGN_LINE = re.compile(
    r"""^(?![\s;%@!$}]|$
    |(?:[-\w$.]+|"[^"\n]*"):(?:$|\ +;)
    |(?:source_filename|target|module|define|declare|attributes)\ )""",
    re.MULTILINE | re.VERBOSE,
)


def first_before_split(printed: str) -> str:
    """The first module dumped before coro-split; empty if there is none."""
    dumps = BANNER.split(printed, maxsplit=2)
    return up_to_end_of_module(dumps[1]) if len(dumps) > 1 else ""


def up_to_end_of_module(dump: str) -> str:
    end = FOREIGN_LINE.search(dump)
    return dump[: end.start()] if end else dump
