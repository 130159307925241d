"""Random coroutine programs in LLVM 22's IR: well formed, free of undefined behaviour, and fixed by their seed."""

from collections.abc import Collection
from typing import NamedTuple

from triage.generate import addresses, allocas, arithmetic, children, control, exceptions, runtime
from triage.generate.abi import async_, retcon, switch
from triage.generate.body import Body, Plan
from triage.generate.dice import Dice
from triage.generate.features import Feature, Variant, available, choose

__all__ = ["Feature", "Program", "Variant", "available", "generate"]

STATEMENTS = (
    *arithmetic.STATEMENTS,
    *allocas.STATEMENTS,
    *addresses.STATEMENTS,
    *control.STATEMENTS,
    *exceptions.STATEMENTS,
    *children.STATEMENTS,
)
WRITERS = {
    Variant.SWITCH: switch.write,
    Variant.FUNCLETS: switch.write,
    Variant.RETCON: retcon.write,
    Variant.ASYNC: async_.write,
}
TARGET = """\
target datalayout = "e-m:{mangling}-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "{triple}"\
"""
LINUX = TARGET.format(mangling="e", triple="x86_64-unknown-linux-gnu")
WINDOWS = TARGET.format(mangling="w", triple="x86_64-pc-windows-msvc")

# More resumes than any program's loops allow.
UNLIMITED = 1000


class Program(NamedTuple):
    """`features` are those that the text really has, and `command` prints the text again."""

    name: str
    text: str
    features: tuple[Feature, ...]
    command: str


def generate(seed: int, variant: Variant = Variant.SWITCH, features: Collection[Feature] = ()) -> Program:
    """The program of this seed. It draws a few features by itself, unless `features` names them."""
    if seed < 0:
        raise ValueError("a seed cannot be negative")
    if missing := sorted(set(features) - set(available(variant))):
        raise ValueError(f"the {variant} ABI has no {', '.join(missing)}")

    dice = Dice(seed * len(Variant) + list(Variant).index(variant))
    on_windows = variant is Variant.FUNCLETS
    plan = Plan(dice, STATEMENTS, exceptions.Funclets() if on_windows else exceptions.LandingPads())
    body = Body(plan, "task", choose(dice, variant, features), budget=dice.between(8, 16))
    WRITERS[variant](body)
    code = "\n\n".join([*plan.pieces, _main(body)])

    used = tuple(feature for feature in Feature if feature in plan.used)
    options = [] if variant is Variant.SWITCH else [f"--{variant}"]
    options += [f"--feature {feature}" for feature in Feature if feature in features]
    command = " ".join([f"corotriage generate --seed {seed}", *options])
    heading = f"; {command}\n; Features: {', '.join(used) or 'none'}"
    text = "\n\n".join([heading, WINDOWS if on_windows else LINUX, code, runtime.needed_by(code)])
    return Program(f"{variant}-seed-{seed}.ll", text, used, command)


def _main(body: Body) -> str:
    """Drives the coroutine to its end, and then again with another argument: to the end, or twice part of the way."""
    limits = [UNLIMITED, UNLIMITED]
    if body.wants(Feature.EARLY_DESTROY):
        limits[1:] = [body.dice.between(0, 1), body.dice.between(1, 4)]
    calls = "".join(f"  call void @drive(i32 {body.dice.between(0, 99)}, i32 {limit})\n" for limit in limits)
    return f"define i32 @main() {{\n{calls}  ret i32 0\n}}"
