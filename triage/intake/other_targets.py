"""Lets a source for another platform include <coroutine>, which is often all that it needs of that platform."""

from importlib.resources import files

from msgspec.structs import replace

from triage.clang.flags import Flags
from triage.clang.unit import Unit

from .neighbours import includes

FOLDER = "stand-ins"
PATH = f"{FOLDER}/coroutine"
SEARCHED_LAST = f"-idirafter{FOLDER}"  # so the target's own wins, where it is installed


def with_stand_in(unit: Unit) -> Unit:
    """The header is one of the unit's own, so it shows on the case's page and goes into its reports."""
    headers = {path: text for path, text in unit.headers.items() if path != PATH}
    flags = unit.flags.without(SEARCHED_LAST)
    texts = (unit.text, *headers.values()) if flags.target and not unit.is_preprocessed else ()
    if any(include.spelling == "coroutine" for text in texts for include in includes(text)):
        headers[PATH] = files(__package__).joinpath("coroutine.h").read_text()
        flags += Flags((SEARCHED_LAST,))
    return replace(unit, headers=headers, flags=flags)
