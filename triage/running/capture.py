"""Gets the module as it stands just before coro-split, under a pipeline that optimises first.

LLVM takes coroutines through the pipeline one at a time, so with several there is no moment at which all stand
before coro-split: when the second does, the first is split and the third is not yet optimised. For those the
pipeline is run with the splitting held back. Each coroutine is then as coro-split would get it, except that
no coroutine has been inlined into another.
"""

import re
from dataclasses import dataclass

from splitter.input import up_to_end_of_module
from splitter.ir.strings import STRING
from triage.costs.log import BANNER
from triage.toolchains.implementations import Implementation

from . import pipelines
from .implementations.opt import Opt
from .inspection import coroutines_of

TRIPLE = re.compile(rf"target triple\s*=\s*{STRING}")
MOST_DUMPS = 20


@dataclass(frozen=True)
class Capture:
    text: str
    exact: bool  # whether the pipeline really passes through this very module


def capture(opt: Opt, text: str, passes: str, reference: Implementation | None = None) -> Capture | None:
    """None if the pipeline fails before it gets there, or the module has no coroutine.

    A library cannot say which passes a preset stands for. It then runs those that the `reference` names.
    """
    coroutines = coroutines_of(text, opt.limits)
    if len(coroutines) == 1 and (dumped := capture_for(opt, text, passes, coroutines[0])):
        return dumped
    if not coroutines:
        return None
    if "coro-split" in passes:
        return _held_back(opt, text, passes)
    if (spelt_out := opt.spelt_out(text, passes)) is not None:
        return _held_back(opt, text, spelt_out)
    borrowed = reference and Opt(reference, opt.limits).spelt_out("".join(TRIPLE.findall(text)[:1]), passes)
    if borrowed and (held_back := _held_back(opt, text, borrowed)):
        return held_back
    # At the first coroutine's turn, too, none is split yet, though the others are not optimised.
    first = capture_for(opt, text, passes, ",".join(coroutines[:MOST_DUMPS]))
    return first and Capture(first.text, exact=False)


def capture_for(opt: Opt, text: str, passes: str, coroutine: str) -> Capture | None:
    """The module when this coroutine's turn comes."""
    printing = ("-print-before=coro-split", "-print-module-scope", f"-filter-print-funcs={coroutine}")
    printed = opt.invoke(text, "-disable-output", "-disable-verify", f"-passes={passes}", *printing).stderr
    dumps = BANNER.split(printed, maxsplit=2)[2::2]
    return Capture(up_to_end_of_module(dumps[0]), exact=True) if dumps else None


def _held_back(opt: Opt, text: str, spelt_out: str) -> Capture | None:
    # 15 prints the coroutine passes of its O0 pipeline in a form that it cannot read.
    head = pipelines.before_splitting(spelt_out.replace("CoroConditionalWrapper", pipelines.STANDARD_PIPELINE))
    if not head:
        return None
    finished = opt.invoke(text, "-S", f"-passes={head}")
    return Capture(finished.stdout, exact=False) if finished.succeeded else None
