"""The design of a program's task type and driver. A trait is a feature, or a choice that features leave open."""

from triage.generate.cpp.features import Feature
from triage.generate.dice import Dice

# These shape the task type or the driver, so a program has them whatever its statements are.
ALWAYS_USED = frozenset(
    {
        Feature.EARLY_DESTROY,
        Feature.INTERRUPTS,
        Feature.RETHROW,
        Feature.EAGER,
        Feature.DETACHED,
        Feature.PROMISE_OBJECTS,
        Feature.CONVERTED_RETURN,
        Feature.REFERENCED_RETURN,
        Feature.ALLOCATOR,
        Feature.THREAD_LOCALS,
        Feature.ELIDABLE,
        Feature.INLINING,
    }
)

# Each of these has an even chance in a program with its feature. An await_transform is left out where tasks are
# awaited, since GCC 12 would copy them.
OPTIONS = {
    "counted-awaiters": Feature.TEMPORARIES,
    "task-in-registers": Feature.TRIVIAL_ABI,
    "wide-promise": Feature.OVER_ALIGNED,
    "sees-parameters": Feature.PARAMETERS,
    "await-transform": Feature.AWAITERS,
}


def choose_traits(dice: Dice, features: frozenset[Feature]) -> frozenset[str]:
    traits: set[str] = {*features}
    traits.update(trait for trait, feature in OPTIONS.items() if feature in features and dice.chance(0.5))
    if dice.chance(0.25):
        traits.add("void")
    if Feature.ALLOCATOR in features:
        traits.add(dice.pick(["plain-new", "nothrow-new", "placed-new"]))

    if Feature.FAILED_START in features:
        traits.add(dice.pick(["constructor-throws", "return-object-throws"]))

    # How a parent starts its child, and how the child gives control back. A detached one has only the driver for that.
    ways = ["parks"]
    if Feature.SYMMETRIC_TRANSFER in features:
        ways += ["transfers"] * 4
    if Feature.HAND_OVER in features:
        ways += ["resumes"] * 3
    traits.add(f"start-{dice.pick(ways)}")
    traits.add("end-parks" if Feature.DETACHED in features else f"end-{dice.pick(ways)}")
    return frozenset(traits)
