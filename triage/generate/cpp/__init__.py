"""Random C++20 coroutine programs, each with the output that the standard requires of it.

Objects print their construction and destruction where the standard fixes the order. Elsewhere they are only counted,
as are frames, whose allocation may be elided; the counts must be back at zero after each run.
"""

from collections.abc import Collection, Mapping
from contextlib import ExitStack, suppress
from typing import NamedTuple

from triage.generate.cpp import awaits, control, coroutines, declarations, expressions, runtime
from triage.generate.cpp.features import WEIGHTS, Feature, complete, draw
from triage.generate.cpp.run import Destroyed, Run
from triage.generate.cpp.traits import ALWAYS_USED, choose_traits
from triage.generate.cpp.tree import Plan, Scope
from triage.generate.dice import Dice

__all__ = ["WEIGHTS", "Feature", "Program", "generate"]

EXPRESSIONS = (*expressions.RULES, *awaits.RULES, *coroutines.EXPRESSIONS)
STATEMENTS = (*declarations.RULES, *control.RULES, *coroutines.STATEMENTS)

# A program runs once more for each suspend, so its output grows with the square of their number.
RESUMES = range(2, 17)


class Program(NamedTuple):
    """`features` are those that the text really has, `command` prints the text again, and `expected` is its output."""

    name: str
    text: str
    features: tuple[Feature, ...]
    command: str
    expected: str


def generate(seed: int, features: Collection[Feature] = (), weights: Mapping[Feature, int] | None = None) -> Program:
    """The program of this seed. Unless `features` names them it draws a few, by `weights` laid over WEIGHTS."""
    if seed < 0:
        raise ValueError("a seed cannot be negative")

    # Features have dice of their own, so that naming those that were drawn gives the same program.
    chosen = features or draw(Dice(2 * seed), weights or {})
    plan, call, resumes = _draft(Dice(2 * seed + 1), complete(chosen))
    main, expected = _main(plan, call, resumes)
    traits = plan.traits - (plan.features - plan.used)
    code = "\n\n".join([*plan.definitions, runtime.driver(traits).replace("$", call.text), main])

    used = tuple(feature for feature in Feature if feature in plan.used)
    options = [f"--feature {feature}" for feature in Feature if feature in chosen and (features or weights)]
    command = " ".join([f"corotriage generate --cpp --seed {seed}", *options])
    heading = f"// {command}\n// Features: {', '.join(used) or 'none'}"
    text = f"{heading}\n{runtime.needed_by(code, traits).strip()}\n\n{code}\n"
    return Program(f"cpp-seed-{seed}.cpp", text, used, command, expected)


def _draft(dice: Dice, features: frozenset[Feature]) -> tuple[Plan, coroutines.Call, int]:
    """Draws coroutines until they nest if they may, suspend a few times and overflow no int. Counts the resumes."""
    while True:
        plan = Plan(dice, features, choose_traits(dice, features), EXPRESSIONS, STATEMENTS, dice.between(3, 7))
        plan.used.update(features & ALWAYS_USED)
        call = coroutines.root_call(Scope(plan))
        if Feature.NESTED in features - plan.used:
            continue
        with suppress(OverflowError):
            resumes = _drive(call, Run()).resumes
            if resumes in RESUMES:
                # An interruption can lead to a path with larger values.
                _main(plan, call, resumes)
                return plan, call, resumes


def _main(plan: Plan, call: coroutines.Call, resumes: int) -> tuple[str, str]:
    """The text of `main`, which runs to the end and then stops at each suspend in turn, and all that it prints."""
    has_interrupts = Feature.INTERRUPTS in plan.features
    plain = ", false" if has_interrupts else ""
    loop = f"for (int stop = 0; stop < {resumes}; ++stop)"
    lines, runs = [f"drive(-1{plain});"], [Run()]
    if Feature.EARLY_DESTROY in plan.features:
        lines.append(f"{loop} drive(stop{plain});")
        runs += [Run(stop) for stop in range(resumes)]
    if has_interrupts:
        lines.append(f"{loop} drive(stop, true);")
        runs += [Run(stop, interrupts=True) for stop in range(resumes)]
    body = "".join(f"  {line}\n" for line in lines)
    return f"int main() {{\n{body}}}", "".join(f"{line}\n" for run in runs for line in _drive(call, run).lines)


def _drive(call: coroutines.Call, run: Run) -> Run:
    run.say("drive", run.stop)
    with suppress(Destroyed), ExitStack() as task:
        outcome = call.complete(run, task)
        run.say("failure" if outcome.has_failed else "result", outcome.value)
    run.say("alive 0, allocated 0")
    return run
