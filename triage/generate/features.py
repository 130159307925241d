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
    BRANCHES = "branches"
    LOOPS = "loops"
    EXIT_PHIS = "exit-phis"
    COMPUTED_GOTO = "computed-goto"
    ESCAPES = "escapes"
    ALIASES = "aliases"
    HIDDEN_ADDRESSES = "hidden-addresses"
    LIFETIMES = "lifetimes"
    ALIGNMENTS = "alignments"
    ARRAY_ALLOCAS = "array-allocas"
    DYNAMIC_ALLOCAS = "dynamic-allocas"
    BEFORE_BEGIN = "before-begin"
    BYVAL = "byval"
    SCALARS = "scalars"
    AGGREGATES = "aggregates"
    VECTORS = "vectors"
    INVOKES = "invokes"
    CLEANUPS = "cleanups"
    EARLY_DESTROY = "early-destroy"
    NESTED = "nested"
    FINAL_SUSPEND = "final-suspend"
    PROMISE = "promise"
    AWAITERS = "awaiters"
    SYMMETRIC_TRANSFER = "symmetric-transfer"
    UNWINDING = "unwinding"
    SHARED_CLEANUP = "shared-cleanup"
    AFTER_FREE = "after-free"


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
