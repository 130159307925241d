"""Who calls each coroutine, and whether the frame then comes from the heap."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection

from splitter.ir.module import Module
from splitter.ir.names import NAME, bare
from triage.outputs.names import coroutine_of
from triage.outputs.symbols import demangle

from .log import Log
from .records import Calls, Place, shortened
from .terms import Sources

_CALL = re.compile(rf"(@{NAME})\(.*(?:\n          to label .*)?")
#: Where a ramp is inlined, the function that it stores to destroy the frame says whether that is to be freed.
_MENTION = re.compile(rf"(@{NAME})(\(|, )")

Pair = tuple[str, str]  # a coroutine and its caller


def calls_of(coroutines: Collection[str], sources: Sources, output: Module, log: Log) -> dict[str, list[Calls]]:
    sites: dict[Pair, list[Place]] = defaultdict(list)
    callers = {bare(function.ref): function for function in sources.module.definitions}
    for caller, function in callers.items():
        for call in _CALL.finditer(function.source, len(function.header_source)):
            if bare(call[1]) in coroutines:
                sites[bare(call[1]), caller].append(sources.place_in(call[0]))

    allocations, elisions = _in_the_output(coroutines, output)
    if log.frame_sizes:
        elisions = Counter()
        for (coroutine, caller), count in log.elisions.items():
            elisions[coroutine_of(coroutine), coroutine_of(caller)] += count
    else:  # without remarks, a frame that has been optimised away leaves no other trace than a missing allocation
        compiled = {bare(function.ref) for function in output.definitions}
        for pair, places in sites.items():
            if pair[1] in compiled:
                elisions[pair] = max(elisions[pair], len(places) - allocations[pair])

    found = defaultdict(list)
    for pair in dict.fromkeys([*sites, *elisions, *allocations]):
        coroutine, caller = pair
        place = sources.place_in(callers[caller].header_source) if caller in callers else Place()
        found[coroutine].append(
            Calls(shortened(demangle(caller)), place, tuple(sites.get(pair, ())), elisions[pair], allocations[pair])
        )
    return found


def _in_the_output(coroutines: Collection[str], output: Module) -> tuple[Counter[Pair], Counter[Pair]]:
    """How many frames each function takes from the heap, and how many it visibly keeps itself."""
    allocations: Counter[Pair] = Counter()
    elisions: Counter[Pair] = Counter()
    for function in output.definitions:
        name = bare(function.ref)
        for ref, following in _MENTION.findall(function.source, len(function.header_source)):
            symbol = bare(ref)
            coroutine = coroutine_of(symbol)
            if coroutine not in coroutines:
                continue
            pair, use = (coroutine, coroutine_of(name)), symbol.removeprefix(coroutine) + following
            is_its_own_frame = name in (coroutine, f"{coroutine}.noalloc")
            if use == "(" or (use == ".destroy, " and not is_its_own_frame):
                allocations[pair] += 1
            elif use == ".cleanup, " and not is_its_own_frame:
                elisions[pair] += 1
    return allocations, elisions
