"""What a generated program can contain, and which of it a seed switches on."""

from collections.abc import Collection
from enum import StrEnum

from triage.generate.dice import Dice


class Variant(StrEnum):
    """The ABI and the exception model. `funclets` is the switch ABI on Windows."""

    SWITCH = "switch"
    RETCON = "retcon"
    ASYNC = "async"
    FUNCLETS = "funclets"


class Feature(StrEnum):
    BRANCHES = "branches"  # ifs, switches, breaks and early returns, with phis where they merge
    LOOPS = "loops"  # counted, and some irreducible
    EXIT_PHIS = "exit-phis"  # in destroy paths, landing pads and funclets
    COMPUTED_GOTO = "computed-goto"  # through a select or a global table
    ESCAPES = "escapes"  # addresses given to functions, or left in a global for the driver
    ALIASES = "aliases"  # addresses through GEP, select and phi
    HIDDEN_ADDRESSES = "hidden-addresses"  # inside integers, aggregates and other locals
    LIFETIMES = "lifetimes"  # markers: nested, restarted, with a suspend in the gap, or never ended
    ALIGNMENTS = "alignments"  # of locals, promises and byval arguments, up to 64
    ARRAY_ALLOCAS = "array-allocas"  # with an element count
    DYNAMIC_ALLOCAS = "dynamic-allocas"  # run-time sizes, allocas outside the entry block, and coro.alloca.*
    BEFORE_BEGIN = "before-begin"  # statements before coro.begin
    BYVAL = "byval"  # an argument that is used like any local
    SCALARS = "scalars"  # from i1 to i128, and floats
    AGGREGATES = "aggregates"
    VECTORS = "vectors"  # of up to 64 bytes
    INVOKES = "invokes"  # calls that throw, and handlers that catch
    CLEANUPS = "cleanups"  # destructors, run on every way out of a scope
    EARLY_DESTROY = "early-destroy"  # the driver stops the coroutine on the way
    NESTED = "nested"  # child coroutines, which may borrow a local
    FINAL_SUSPEND = "final-suspend"
    PROMISE = "promise"  # which the driver reads
    AWAITERS = "awaiters"  # coro.await.suspend.void and .bool, and one that resumes the coroutine itself
    SYMMETRIC_TRANSFER = "symmetric-transfer"  # to a child and back
    UNWINDING = "unwinding"  # exceptions that leave the coroutine, with or without an unwinding coro.end
    SHARED_CLEANUP = "shared-cleanup"  # reached both before and after coro.begin
    AFTER_FREE = "after-free"  # values that are used after the frame is freed


SWITCH_ONLY = frozenset(
    {
        Feature.FINAL_SUSPEND,
        Feature.PROMISE,
        Feature.AWAITERS,
        Feature.SYMMETRIC_TRANSFER,
        Feature.UNWINDING,
        Feature.SHARED_CLEANUP,
        Feature.AFTER_FREE,
    }
)

# A feature on the left has nothing to work on without the one on the right.
NEEDS = {Feature.SHARED_CLEANUP: Feature.UNWINDING, Feature.UNWINDING: Feature.INVOKES}

# These go wrong mostly in company, which an even draw would seldom give them.
COMPANIONS = {
    Feature.BEFORE_BEGIN: (Feature.ALIASES, Feature.HIDDEN_ADDRESSES, Feature.ESCAPES),
    Feature.LIFETIMES: (Feature.LOOPS, Feature.ESCAPES, Feature.ALIASES),
    Feature.ALIASES: (Feature.BRANCHES, Feature.LOOPS),
    Feature.UNWINDING: (Feature.FINAL_SUSPEND, Feature.CLEANUPS),
    Feature.INVOKES: (Feature.EXIT_PHIS, Feature.CLEANUPS),
}

# On today's LLVM, most programs with one of these fail for that reason, and show nothing else.
MASKING = (Feature.AFTER_FREE, Feature.SHARED_CLEANUP)


def available(variant: Variant) -> list[Feature]:
    is_switch = variant in (Variant.SWITCH, Variant.FUNCLETS)
    return [feature for feature in Feature if is_switch or feature not in SWITCH_ONLY]


def choose(dice: Dice, variant: Variant, wanted: Collection[Feature]) -> frozenset[Feature]:
    """The wanted features or else a random few, with those that they need."""
    chosen = set(wanted)
    if not chosen:
        chosen.update(dice.sample(available(variant), dice.between(2, 6)))
        chosen.difference_update(feature for feature in MASKING if dice.chance(0.6))
        for feature, companions in COMPANIONS.items():
            if feature in chosen and dice.chance(0.5):
                chosen.add(dice.pick(companions))
    if variant is Variant.FUNCLETS:
        chosen.add(Feature.UNWINDING if dice.chance(0.5) else Feature.INVOKES)
    for feature, needed in NEEDS.items():
        if feature in chosen:
            chosen.add(needed)
    return frozenset(chosen)
