"""What a generated C++ program can contain, and which of it a seed switches on."""

from collections.abc import Collection, Mapping
from enum import StrEnum

from triage.generate.dice import Dice


class Feature(StrEnum):
    TEMPORARIES = "temporaries"
    CONDITIONALS = "conditionals"
    ARGUMENTS = "arguments"
    INITIALISERS = "initialisers"
    NEW = "new"
    BRANCHES = "branches"
    LOOPS = "loops"
    YIELDS = "yields"
    ADDRESSES = "addresses"
    EXCEPTIONS = "exceptions"
    EARLY_DESTROY = "early-destroy"
    INTERRUPTS = "interrupts"
    RETHROW = "rethrow"
    AWAITERS = "awaiters"
    HAND_OVER = "hand-over"
    SELF_DESTROY = "self-destroy"
    SYMMETRIC_TRANSFER = "symmetric-transfer"
    NESTED = "nested"
    FAILED_START = "failed-start"
    EAGER = "eager"
    DETACHED = "detached"
    PROMISE_OBJECTS = "promise-objects"
    CONVERTED_RETURN = "converted-return"
    REFERENCED_RETURN = "referenced-return"
    PARAMETERS = "parameters"
    TRIVIAL_ABI = "trivial-abi"
    OVER_ALIGNED = "over-aligned"
    ALLOCATOR = "allocator"
    LAMBDAS = "lambdas"
    TEMPLATES = "templates"
    THREAD_LOCALS = "thread-locals"
    ELIDABLE = "elidable"
    INLINING = "inlining"


# A feature on the left has nothing to work on without the one on the right. The standard does not promise that a
# frame is over-aligned, so such a program aligns its own.
NEEDS = {
    Feature.OVER_ALIGNED: Feature.ALLOCATOR,
    Feature.ELIDABLE: Feature.NESTED,
    Feature.FAILED_START: Feature.NESTED,
    Feature.RETHROW: Feature.EXCEPTIONS,
}

# Together, these would make a program undefined, or make it depend on something that is disputed.
CONFLICTS = (
    # An exception may leave a coroutine only for the driver: not for a ramp, nor for an await_suspend.
    (Feature.RETHROW, Feature.EAGER),
    (Feature.RETHROW, Feature.DETACHED),
    (Feature.RETHROW, Feature.HAND_OVER),
    (Feature.RETHROW, Feature.SYMMETRIC_TRANSFER),
    # An eager child runs while its parent does, and only a suspended coroutine may be destroyed.
    (Feature.SELF_DESTROY, Feature.EAGER),
    # The return object may be converted as late as the ramp's return, when a detached frame can be gone.
    (Feature.REFERENCED_RETURN, Feature.DETACHED),
    (Feature.REFERENCED_RETURN, Feature.CONVERTED_RETURN),
)

# How often a feature is drawn, against the others. The rare ones mostly meet a known fault, which hides the rest.
WEIGHTS: Mapping[Feature, int] = {
    **dict.fromkeys(Feature, 10),
    Feature.EARLY_DESTROY: 30,
    Feature.NESTED: 20,
    Feature.TEMPORARIES: 20,
    Feature.INTERRUPTS: 15,
    Feature.INLINING: 15,
    Feature.FAILED_START: 6,
    Feature.CONVERTED_RETURN: 6,
    Feature.RETHROW: 4,
    Feature.REFERENCED_RETURN: 4,
}

MOST_GAIN = 3
#: So many programs of average worth are counted to each feature, so that one lucky seed moves little.
PRIOR = 20


def _conflict(features: Collection[Feature]) -> tuple[Feature, Feature] | None:
    return next((pair for pair in CONFLICTS if all(feature in features for feature in pair)), None)


def draw(dice: Dice, weights: Mapping[Feature, int]) -> set[Feature]:
    """A few features that go together. One that `weights` leaves out has its usual weight."""
    left = {**WEIGHTS, **weights}
    if min(left.values()) < 0 or not any(left.values()):
        raise ValueError("no weight may be negative, and one must be positive")
    drawn: set[Feature] = set()
    for _ in range(dice.between(4, 10)):
        if any(left.values()):
            feature = dice.weighted(list(left.items()))
            del left[feature]
            if not _conflict({*drawn, feature}):
                drawn.add(feature)
    return drawn


def favouring(yields: Mapping[Feature, tuple[int, float]]) -> dict[Feature, int]:
    """Weights for a hunt. `yields` says in how many programs each feature was, and what their finds were worth.

    One that does better than the average is drawn up to three times as often. None is drawn less than usual.
    """
    tried, worth = (sum(column) for column in zip((0, 0.0), *yields.values(), strict=True))
    if not worth:
        return {}
    average = worth / tried
    gains = {
        feature: (its_worth + PRIOR * average) / (its_programs + PRIOR) / average
        for feature, (its_programs, its_worth) in yields.items()
    }
    return {feature: round(WEIGHTS[feature] * min(gain, MOST_GAIN)) for feature, gain in gains.items() if gain > 1}


def complete(features: Collection[Feature]) -> frozenset[Feature]:
    """These features with those that they need."""
    if pair := _conflict(features):
        raise ValueError(f"one program cannot have both {pair[0]} and {pair[1]}")
    return frozenset({*features, *(NEEDS[feature] for feature in features if feature in NEEDS)})
