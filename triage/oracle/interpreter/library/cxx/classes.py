"""The symbols that a class of the library has: its members, constructors, destructors and vtable."""

from collections.abc import Callable, Mapping
from typing import TypeAlias

from ...data import Datum, known
from ...processor import Processor
from ..model import Model
from ..objects import WORD, Static, View, Word, delete

#: Takes a view in the place of `this`, and then the other arguments.
Method: TypeAlias = Callable[..., Datum]


def member(class_name: str, rest: str, qualifier: str = "") -> str:
    """The mangled name of a member function. A class in a class or in a namespace is itself wrapped in N and E."""
    return f"_ZN{qualifier}{class_name[1:-1] if class_name[0] == 'N' else class_name}{rest}"


def on(kind: type[View], method: Method, offset: int = 0) -> Model:
    """The model of a member function. With an offset, a member of the object does the work."""

    def model(processor: Processor, address: Datum, *arguments: Datum) -> Datum:
        return method(kind(processor, known(address, "hands the C++ library") + offset), *arguments)

    return model


def methods(class_name: str, kind: type[View], table: Mapping[str, Method], qualifier: str = "") -> dict[str, Model]:
    """The table has the part of each mangled name that follows the class."""
    return {member(class_name, rest, qualifier): on(kind, method) for rest, method in table.items()}


def constructors(overloads: Mapping[str, Method]) -> dict[str, Method]:
    """From the manglings of their parameters. That of a whole object and that of a base do the same."""
    return {f"C{kind}E{parameters}": method for kind in "12" for parameters, method in overloads.items()}


def destructors(class_name: str) -> list[str]:
    """As a vtable has them: the one that only destroys, and the one that also frees."""
    return [member(class_name, "D1Ev"), member(class_name, "D0Ev")]


def add_destructors(models: dict[str, Model], class_name: str, destroy: Model) -> None:
    def destroy_and_free(processor: Processor, address: Datum) -> None:
        destroy(processor, address)
        delete(processor, address)

    models |= {member(class_name, f"D{kind}Ev"): destroy for kind in "12"}
    models[member(class_name, "D0Ev")] = destroy_and_free


def vtable(class_name: str, *functions: str, described_as: str = "") -> Static:
    """The destructors come first. A class that is hidden in the library has the descriptor of a base."""
    return Static([0, f"_ZTI{described_as or class_name}", *destructors(class_name), *functions])


def vptr(class_name: str) -> Word:
    return f"_ZTV{class_name}", 2 * WORD
