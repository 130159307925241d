"""`corotriage generate`: print the program of one seed."""

from collections.abc import Sequence
from enum import StrEnum
from typing import TypeVar

import click

AnyFeature = TypeVar("AnyFeature", bound=StrEnum)


@click.command()
@click.option("--seed", type=click.IntRange(min=0), required=True, help="The same seed gives the same program.")
@click.option("--retcon", is_flag=True, help="Use the retcon or retcon.once ABI.")
@click.option("--async", "async_", is_flag=True, help="Use the async ABI.")
@click.option("--funclets", is_flag=True, help="Target Windows, with its exception funclets.")
@click.option("--cpp", "is_cpp", is_flag=True, help="Write C++20, not IR.")
@click.option("--expected", is_flag=True, help="With --cpp: print what the program must print.")
@click.option("--feature", "names", multiple=True, metavar="NAME", help="Use these features, not a random few.")
def command(
    seed: int, retcon: bool, async_: bool, funclets: bool, is_cpp: bool, expected: bool, names: tuple[str, ...]
) -> None:
    """Print a random coroutine program with a main that drives it."""
    from triage.generate import Feature, Variant, cpp, generate

    asked = {Variant.RETCON: retcon, Variant.ASYNC: async_, Variant.FUNCLETS: funclets}
    variants = [variant for variant, is_asked in asked.items() if is_asked]
    if len(variants) + is_cpp > 1:
        raise click.UsageError("One program takes only one of --retcon, --async, --funclets and --cpp.")
    if expected and not is_cpp:
        raise click.UsageError("Only a C++ program has an expected output. Add --cpp.")
    try:
        if is_cpp:
            program = cpp.generate(seed, _features(names, cpp.Feature))
            text = program.expected if expected else program.text
        else:
            text = generate(seed, variants[0] if variants else Variant.SWITCH, _features(names, Feature)).text
    except ValueError as error:
        raise click.UsageError(str(error)) from None
    click.echo(text, nl=False)


def _features(names: Sequence[str], known: type[AnyFeature]) -> list[AnyFeature]:
    if unknown := [name for name in names if name not in list(known)]:
        raise click.UsageError(f"There is no feature {unknown[0]!r}. Choose from {', '.join(known)}.")
    return [known(name) for name in names]
