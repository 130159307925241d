"""The steps of a reduction, in their order. A step is a list of edits, and the search finds those that can be made."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from .body import Body
from .draft import Draft, Edit
from .edits import attributes, control, exceptions, functions, instructions, metadata, naming, signatures, types
from .edits import simplifying as simple

Lister = Callable[[Draft], Iterable[Edit]]


@dataclass(frozen=True)
class ReductionStep:
    name: str  # shown while it runs
    edits: Lister
    #: Whether what is left behaves as it did, so that it cannot have gained a flaw or undefined behaviour.
    is_safe: bool = False


def _in_bodies(edits: Callable[[Body], Iterable[Edit]]) -> Lister:
    def of_all(draft: Draft) -> Iterator[Edit]:
        for body in draft.bodies:
            yield from edits(body)

    return of_all


_DEBUG_INFO = ReductionStep("debug info", metadata.debug_info, is_safe=True)
_COROUTINES = ReductionStep("coroutines", functions.coroutines, is_safe=True)
_FUNCTIONS = ReductionStep("functions", functions.ordinary_functions)
_CALLERS = ReductionStep("callers", functions.callers, is_safe=True)
_DECORATIONS = ReductionStep("attributes", attributes.decorations, is_safe=True)
_DETOURS = ReductionStep("detours", _in_bodies(simple.everything), is_safe=True)
_EFFECTS = ReductionStep("instructions", _in_bodies(instructions.effects))
_UNUSED_ARGUMENTS = ReductionStep("unused arguments", signatures.unused_arguments, is_safe=True)

#: These cut to the one failing coroutine, and parse no function.
ISOLATING = (
    _DEBUG_INFO,
    ReductionStep("linkage", functions.local_coroutines, is_safe=True),
    _CALLERS,
    _COROUTINES,
    ReductionStep("aliases", functions.aliases, is_safe=True),
    _FUNCTIONS,
)

#: From the coarsest to the finest, and over again for as long as any of them gets somewhere.
SHRINKING = (
    _DEBUG_INFO,
    _DECORATIONS,
    ReductionStep("metadata", metadata.other_kinds, is_safe=True),
    ReductionStep("later suspend points", _in_bodies(control.later_suspend_points)),
    ReductionStep("suspend points", _in_bodies(control.suspend_points)),
    _DETOURS,
    ReductionStep("destroy paths", _in_bodies(control.destroy_paths)),
    ReductionStep("shared cleanups", _in_bodies(control.shared_cleanups)),
    ReductionStep("unwind edges", _in_bodies(exceptions.invokes)),
    ReductionStep("funclets", _in_bodies(exceptions.funclets)),
    ReductionStep("branches", _in_bodies(control.side_branches)),
    _DETOURS,
    ReductionStep("resumed exceptions", _in_bodies(exceptions.resumed_exceptions)),
    _EFFECTS,
    ReductionStep("allocator", _in_bodies(instructions.allocator)),
    ReductionStep("calls", _in_bodies(instructions.callees)),
    ReductionStep("results", _in_bodies(signatures.results)),
    ReductionStep("values", _in_bodies(instructions.values)),
    ReductionStep("call arguments", _in_bodies(instructions.call_arguments)),
    ReductionStep("chains of values", _in_bodies(instructions.links)),
    ReductionStep("computations", _in_bodies(instructions.computations)),
    ReductionStep("blocks", _in_bodies(control.edges)),
    ReductionStep("catch handlers", _in_bodies(exceptions.handlers)),
    _DETOURS,
    *(ReductionStep(kind.__name__.replace("_", " "), _in_bodies(kind), is_safe=True) for kind in simple.KINDS),
    _CALLERS,
    _COROUTINES,
    _FUNCTIONS,
    ReductionStep("variables", functions.initializers),
    ReductionStep("metadata nodes", metadata.references, is_safe=True),
)

#: What is left has to read well.
POLISHING = (
    ReductionStep("leftovers", functions.leftovers, is_safe=True),
    ReductionStep("arguments", _in_bodies(signatures.like_arguments)),
    _UNUSED_ARGUMENTS,
    ReductionStep("typed memory", _in_bodies(types.typed_memory), is_safe=True),
    ReductionStep("types", types.short_types, is_safe=True),
    ReductionStep("last attributes", attributes.all_attributes),
    ReductionStep("block order", _in_bodies(naming.block_order), is_safe=True),
    ReductionStep("local names", _in_bodies(naming.local_names), is_safe=True),
    ReductionStep("global names", naming.symbols),
    ReductionStep("metadata numbers", naming.metadata_numbers, is_safe=True),
)

BY_NAME = {step.name: step for step in (*ISOLATING, *SHRINKING, *POLISHING)}
