"""Puts the costs of a file's coroutines together. It reads users' IR, so it is called in a child."""

import hashlib
from contextlib import suppress

from splitter.ir.errors import IRError
from splitter.ir.module import Module
from splitter.ir.names import bare
from triage.clang.emitted import without_use_lists
from triage.outputs.coroutines import split_coroutines
from triage.outputs.symbols import demangle

from . import fields, frames, records, resuming
from .bodies import PrintedFunction
from .calls import calls_of
from .log import Log
from .records import Cost, Place, quoted, shortened
from .terms import Sources, SourceTerms


def measure(emitted: str, finished: str, printed: str, files: dict[str, str]) -> str:
    """The records, encoded. `emitted` is the front end's module, and `printed` what `log` asked the compiler for."""
    sources, output, log = Sources(Module(without_use_lists(emitted)), files), Module(finished), Log.read(printed)
    coroutines = {bare(function.ref): function for function in sources.module.definitions if function.is_coroutine}
    split = split_coroutines(output)
    calls = calls_of(coroutines, sources, output, log)
    has_debug_info = "emissionKind: FullDebug" in emitted

    bodies = {symbol: PrintedFunction(text) for symbol, text in log.before.items() if symbol in log.after}
    laid_out = {}
    for symbol, before in bodies.items():
        with suppress(IRError):  # a type that only a pass knows
            laid_out[symbol] = fields.fields_of(before, PrintedFunction(log.after[symbol]), sources.module)
    sizes = {symbol: fields.size_of(found) for symbol, found in laid_out.items() if found}
    stated = {symbol: each.stated[0] for symbol, each in split.items() if each.stated} | log.frame_sizes

    costs = []
    for symbol, function in coroutines.items():
        if not (size := stated.get(symbol) or sizes.get(symbol)):
            continue  # nothing calls it, or it never suspends
        source = PrintedFunction(function.source)
        terms = SourceTerms(sources, source)
        slots: tuple[records.Slot, ...] = ()
        if symbol in sizes:
            guests = {stated.get(each) or sizes.get(each, 0): each for each in calls if _is_elided(each, symbol, log)}
            elided = {bytes_: quoted(demangle(each)) for bytes_, each in guests.items()}
            slots = frames.slots_of(laid_out[symbol], bodies[symbol], terms, elided)
        resume = split[symbol].functions.get(".resume") if symbol in split else None
        variables = [member.variable for slot in slots for member in slot.members if member.variable]
        cost = Cost(
            key=_key(symbol, terms.place, files),
            symbol=symbol,
            name=shortened(demangle(symbol)),
            place=terms.place,
            frame_size=size,
            slots=slots,
            is_whole=sizes.get(symbol) == size,
            calls=tuple(calls.get(symbol, ())),
            transfers=resuming.transfers(source, resume) if resume else None,
            debug_info=resuming.debug_info(resume, variables) if resume and has_debug_info else None,
        )
        costs.append(cost)
    return records.encode(costs)


def _is_elided(coroutine: str, caller: str, log: Log) -> bool:
    """Without remarks, any coroutine that the caller names may be."""
    return (coroutine, caller) in log.elisions if log.frame_sizes else coroutine in log.before[caller]


def _key(symbol: str, place: Place, files: dict[str, str]) -> str:
    """By the text of its file, since two files may each have a static coroutine of one name."""
    return hashlib.sha256(f"{symbol} {place.line} {files.get(place.path, place.path)}".encode()).hexdigest()[:20]
