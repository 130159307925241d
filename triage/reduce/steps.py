"""The steps of a reduction, in their order. A step is a list of edits, and the search finds those that can be made."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from .body import Body
from .draft import Draft, Edit
from .edits import attributes, control, exceptions, functions, instructions, metadata, naming, signatures, types
from .edits import simplifying as simple

Lister = Callable[[Draft], Iterable[Edit]]


@dataclass(frozen=True)
class Step:
    name: str  # shown while it runs
    edits: Lister
    #: Whether what is left behaves as it did, so that it cannot have gained a flaw or undefined behaviour.
    is_safe: bool = False


def _in_bodies(edits: Callable[[Body], Iterable[Edit]]) -> Lister:
    def of_all(draft: Draft) -> Iterator[Edit]:
        for body in draft.bodies:
            yield from edits(body)

    return of_all


_DEBUG_INFO = Step("debug info", metadata.debug_info, is_safe=True)
_COROUTINES = Step("coroutines", functions.coroutines, is_safe=True)
_FUNCTIONS = Step("functions", functions.ordinary_functions)
_CALLERS = Step("callers", functions.callers, is_safe=True)
_DECORATIONS = Step("attributes", attributes.decorations, is_safe=True)
_DETOURS = Step("detours", _in_bodies(simple.everything), is_safe=True)
_EFFECTS = Step("instructions", _in_bodies(instructions.effects))
_UNUSED_ARGUMENTS = Step("unused arguments", signatures.unused_arguments, is_safe=True)

#: These cut to the one failing coroutine, and parse no function.
ISOLATING = (
    _DEBUG_INFO,
    Step("linkage", functions.local_coroutines, is_safe=True),
    _CALLERS,
    _COROUTINES,
    Step("aliases", functions.aliases, is_safe=True),
    _FUNCTIONS,
)

#: From the coarsest to the finest, and over again for as long as any of them gets somewhere.
SHRINKING = (
    _DEBUG_INFO,
    _DECORATIONS,
    Step("metadata", metadata.other_kinds, is_safe=True),
    Step("later suspend points", _in_bodies(control.later_suspend_points)),
    Step("suspend points", _in_bodies(control.suspend_points)),
    _DETOURS,
    Step("destroy paths", _in_bodies(control.destroy_paths)),
    Step("shared cleanups", _in_bodies(control.shared_cleanups)),
    Step("unwind edges", _in_bodies(exceptions.invokes)),
    Step("funclets", _in_bodies(exceptions.funclets)),
    Step("branches", _in_bodies(control.side_branches)),
    _DETOURS,
    Step("resumed exceptions", _in_bodies(exceptions.resumed_exceptions)),
    _EFFECTS,
    Step("allocator", _in_bodies(instructions.allocator)),
    Step("calls", _in_bodies(instructions.callees)),
    Step("results", _in_bodies(signatures.results)),
    Step("values", _in_bodies(instructions.values)),
    Step("call arguments", _in_bodies(instructions.call_arguments)),
    Step("chains of values", _in_bodies(instructions.links)),
    Step("computations", _in_bodies(instructions.computations)),
    Step("blocks", _in_bodies(control.edges)),
    Step("catch handlers", _in_bodies(exceptions.handlers)),
    _DETOURS,
    *(Step(kind.__name__.replace("_", " "), _in_bodies(kind), is_safe=True) for kind in simple.KINDS),
    _CALLERS,
    _COROUTINES,
    _FUNCTIONS,
    Step("variables", functions.initializers),
    Step("metadata nodes", metadata.references, is_safe=True),
)

#: What is left has to read well.
POLISHING = (
    Step("leftovers", functions.leftovers, is_safe=True),
    Step("arguments", _in_bodies(signatures.like_arguments)),
    _UNUSED_ARGUMENTS,
    Step("typed memory", _in_bodies(types.typed_memory), is_safe=True),
    Step("types", types.short_types, is_safe=True),
    Step("last attributes", attributes.all_attributes),
    Step("block order", _in_bodies(naming.block_order), is_safe=True),
    Step("local names", _in_bodies(naming.local_names), is_safe=True),
    Step("global names", naming.symbols),
    Step("metadata numbers", naming.metadata_numbers, is_safe=True),
)

BY_NAME = {step.name: step for step in (*ISOLATING, *SHRINKING, *POLISHING)}
