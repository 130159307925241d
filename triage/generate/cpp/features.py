"""What a generated C++ program can contain, and which of it a seed switches on."""

from collections.abc import Collection, Mapping
from enum import StrEnum

from triage.generate.dice import Dice


class Feature(StrEnum):
    TEMPORARIES = "temporaries"  # suspends among them
    CONDITIONALS = "conditionals"  # suspends in ?:, && and ||
    ARGUMENTS = "arguments"  # suspends among by-value arguments
    INITIALISERS = "initialisers"  # suspends in aggregates, arrays and initialiser lists
    NEW = "new"  # suspends in new-expressions
    BRANCHES = "branches"  # ifs, switches and early returns
    LOOPS = "loops"  # with suspends in their heads too
    YIELDS = "yields"
    ADDRESSES = "addresses"  # kept across suspends
    EXCEPTIONS = "exceptions"  # throwing expressions and awaiters, and handlers
    EARLY_DESTROY = "early-destroy"  # one more run for each suspend, which is destroyed there
    INTERRUPTS = "interrupts"  # one more run for each suspend, which throws there
    RETHROW = "rethrow"  # from unhandled_exception
    AWAITERS = "awaiters"  # those that decline, and operator co_await
    HAND_OVER = "hand-over"  # await_suspend resumes the coroutine at once
    SELF_DESTROY = "self-destroy"  # await_suspend destroys it
    SYMMETRIC_TRANSFER = "symmetric-transfer"  # await_suspend returns a handle
    NESTED = "nested"  # awaited coroutines
    FAILED_START = "failed-start"  # the promise's constructor or get_return_object throws
    EAGER = "eager"  # no initial suspend
    DETACHED = "detached"  # no final suspend
    PROMISE_OBJECTS = "promise-objects"  # a promise, and initial and final awaiters, that print
    CONVERTED_RETURN = "converted-return"  # get_return_object gives a proxy
    REFERENCED_RETURN = "referenced-return"  # get_return_object gives a reference
    PARAMETERS = "parameters"  # by-value parameters, and member coroutines
    TRIVIAL_ABI = "trivial-abi"  # objects and tasks in registers
    OVER_ALIGNED = "over-aligned"  # to 64
    ALLOCATOR = "allocator"  # the promise's own operator new, which paints freed frames
    LAMBDAS = "lambdas"  # as coroutines, and suspends in captures
    TEMPLATES = "templates"  # as coroutines
    THREAD_LOCALS = "thread-locals"  # with resumes on other threads
    ELIDABLE = "elidable"  # coro_await_elidable
    INLINING = "inlining"  # callers that can be inlined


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
