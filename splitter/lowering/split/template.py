"""Makes the template, and cuts the split functions out of it. `lowering.coroutine` says what a template is."""

from collections.abc import Iterable

from splitter.analysis.crossing import SuspendCrossing
from splitter.cfg.cloning import Cloner, prune
from splitter.cfg.edit import fold_in
from splitter.cfg.sccp import PhiTables
from splitter.ir.function import Function
from splitter.ir.header import Header
from splitter.ir.instructions import Block, Instruction
from splitter.ir.types import IntType, Type
from splitter.ir.values import FALSE, NONE, TRUE, Integer, Value
from splitter.lowering.cleanup import results_in_ramp
from splitter.lowering.coroutine import ACROSS_SUSPEND, IN_RAMP, Coroutine, Template
from splitter.lowering.empty_cleanups import remove_empty_cleanups

from .abi.base import Abi, Twin
from .debug.subprograms import Subprogram
from .funclets import agree_on_destinations, leave_funclets_at_ends


class CoroCloner:
    """Keeps what only the cutting needs to know of the making.

    `returns` are the coroutine's own `ret`s. `error_slot` is the alloca for `swifterror` operands, for which a function
    with such an argument uses that argument.
    """

    def __init__(self, abi: Abi, returns: set[Instruction], error_slot: Instruction | None) -> None:
        self._abi = abi
        self._forbidden = set() if abi.keeps_returns else returns
        self._error_slot = error_slot
        #: The markers for what coro.size and coro.align return, by intrinsic and type.
        self._measures: dict[tuple[str, Type], Value] = {}
        self._funclet_exits: list[Instruction] = []

    def make_template(self, coroutine: Coroutine, explains: bool) -> Template:
        """Gives the function its final graph, with markers in place of what differs between the split functions."""
        function, shape, abi = coroutine.function, coroutine.shape, self._abi
        coroutine.edit.cut_after(
            {
                shape.begin: "%after.begin",
                **dict.fromkeys(shape.suspends, "%after.suspend"),
                **dict.fromkeys(shape.ends, "%after.end"),
                **dict.fromkeys(abi.frees, "%after.free"),
            }
        )
        self._funclet_exits = leave_funclets_at_ends(coroutine)
        abi.lower_suspends()
        abi.lower_ends()

        markers: dict[Value, Value] = dict.fromkeys(shape.ends, NONE)
        markers.update(dict.fromkeys(shape.calls["coro.frame"], abi.frame.pointer))
        markers.update(dict.fromkeys(shape.calls["coro.is_in_ramp"], IN_RAMP))
        for call in (*shape.calls["coro.size"], *shape.calls["coro.align"]):
            markers[call] = self._measures.setdefault((call.intrinsic, call.type), Value(call.type, ""))
        markers.update(abi.lowered)
        function.remove(markers)
        function.redirect({**markers, shape.begin: abi.frame.pointer})
        flow = coroutine.edit.finish()

        in_clones = {IN_RAMP: FALSE, ACROSS_SUSPEND: FALSE}
        crossing = SuspendCrossing(flow, shape.begin.block.successors[0], abi.points, in_clones)
        for point in abi.points:
            if point.resume not in crossing.points:  # nothing leads to it, now that the graph is exact
                builder = coroutine.builder()
                builder.add("unreachable")
                point.resume.instructions.clear()
                builder.append_to(point.resume)
        return Template(coroutine, crossing, abi.frame, abi.frees, abi.releases, explains)

    def cut_out_functions(self, template: Template, for_debugger: Iterable[Instruction], is_cleaned_next: bool) -> None:
        """Once the frame is laid out. Every clone gets the ambient instructions `for_debugger`, needed or not."""
        function, frame = template.function, template.frame
        in_ramp = self._abi.set_up_frame()
        shared: dict[Value, Value] = {ACROSS_SUSPEND: FALSE}
        for (question, type_), marker in self._measures.items():
            assert isinstance(type_, IntType)
            shared[marker] = Integer(type_, frame.allocated_size if question == "coro.size" else frame.align)
        tables = PhiTables()
        subprogram = Subprogram(function) if "!dbg" in function.header.attachments else None

        for ref, header, entry, assumptions, twin in self._abi.clones():
            assumptions = {**shared, **assumptions, **self._error_argument(header), IN_RAMP: FALSE}
            copy = Cloner(function, entry, header.arguments, assumptions, tables, template.ambient, self._forbidden)
            for instruction in for_debugger:
                copy.copy_of(instruction)
            copy.place_prologue(copy.copy_of(frame.pointer))
            clone = function.sibling(ref, header, copy.blocks)
            if exits := [copy.copies[leaving] for leaving in self._funclet_exits if leaving in copy.copies]:
                agree_on_destinations(clone, [each for each in exits if isinstance(each, Instruction)])
            if subprogram is not None:
                subprogram.give_copy_to(clone)
            _put_away(clone, twin)

        results = results_in_ramp(function, template.shape) if is_cleaned_next else {}
        # The ramp branches on coro.alloc, so its answer must be known before the walk begins.
        shared.update((call, results[call]) for call in template.shape.calls["coro.alloc"] if call in results)
        assumptions = {**shared, **in_ramp, **self._error_argument(function.header), IN_RAMP: TRUE}
        prune(function, assumptions, tables, results)
        if is_cleaned_next:
            if template.shape.begin not in in_ramp:
                remove_empty_cleanups(function)
            _put_away(function, None)

    def _error_argument(self, header: Header) -> dict[Value, Value]:
        argument = next((each for each in header.arguments if "swifterror" in each.attributes), None)
        return {self._error_slot: argument} if self._error_slot and argument else {}


def _put_away(function: Function, twin: Twin | None) -> None:
    """Turns a split function into text, unless a later pass has work in it. Its twin takes over its blocks."""
    has_work_left = any(call.intrinsic.startswith("coro.") for call in function.intrinsic_calls())
    printed: dict[Block, str] = {}
    if twin is not None:
        function = function.sibling(twin.ref, function.header, function.give_up_blocks(printed))
        for block in fold_in(function, twin.marker, twin.constant):
            del printed[block]
    if not has_work_left:
        function.settle(printed)
