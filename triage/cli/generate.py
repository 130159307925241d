"""`corotriage generate`: print the program of one seed."""

import click


@click.command()
@click.option("--seed", type=click.IntRange(min=0), required=True, help="The same seed gives the same program.")
@click.option("--retcon", is_flag=True, help="Use the retcon or retcon.once ABI.")
@click.option("--async", "async_", is_flag=True, help="Use the async ABI.")
@click.option("--funclets", is_flag=True, help="Target Windows, with its exception funclets.")
@click.option("--feature", "names", multiple=True, metavar="NAME", help="Use these features, not a random few.")
def command(seed: int, retcon: bool, async_: bool, funclets: bool, names: tuple[str, ...]) -> None:
    """Print a random coroutine program with a main that drives it."""
    from triage.generate import Feature, Variant, generate

    asked = {Variant.RETCON: retcon, Variant.ASYNC: async_, Variant.FUNCLETS: funclets}
    variants = [variant for variant, is_asked in asked.items() if is_asked] or [Variant.SWITCH]
    if len(variants) > 1:
        raise click.UsageError("One program takes only one of --retcon, --async and --funclets.")
    if unknown := [name for name in names if name not in list(Feature)]:
        raise click.UsageError(f"There is no feature {unknown[0]!r}. Choose from {', '.join(Feature)}.")
    try:
        program = generate(seed, variants[0], [Feature(name) for name in names])
    except ValueError as error:
        raise click.UsageError(str(error)) from None
    click.echo(program.text, nl=False)
