"""Pipelines as opt spells them: their grammar, and the coroutine passes in them."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

STANDARD_PIPELINE = "coro-early,cgscc(coro-split),coro-cleanup"

SHARING_SPLIT = "coro-split<reuse-storage>"
#: The splitter's passes, each with the nesting that it needs in a pipeline of module passes.
PASSES = {
    "coro-early": "",
    "coro-split": "cgscc",
    SHARING_SPLIT: "cgscc",
    "coro-elide": "function",
    "coro-annotation-elide": "cgscc",
    "coro-cleanup": "",
}
_NESTINGS = ("module", "cgscc", "function", "coro-cond", "devirt")
_PRESETS = ("default", "thinlto", "lto", "lto-pre-link", "thinlto-pre-link", "fatlto-pre-link")
_DEEPEST = 100


class PipelineError(ValueError):
    """The pipeline is malformed, or names something that the splitter does not have."""


class Element(NamedTuple):
    """A pass such as `sroa<modify-cfg>`, or a nesting such as `function(…)`, which has `inner` elements."""

    name: str
    parameters: str = ""  # with their angle brackets
    inner: "list[Element] | None" = None

    def __str__(self) -> str:
        head = self.name + self.parameters
        return head if self.inner is None else f"{head}({spelt(self.inner)})"

    @property
    def level(self) -> str:
        """The `2` of a preset such as `default<O2>`. Empty for anything else."""
        found = re.search(r"[<;]O([0-3sz])\b", self.parameters) if self.name in _PRESETS else None
        return found[1] if found else ""


def parse(pipeline: str) -> list[Element]:
    """The outermost elements. Raises PipelineError."""
    unmatched = PipelineError(f"the pipeline's brackets do not match: {pipeline[:200]!r}")
    open_lists: list[list[Element]] = [[]]
    for word, punctuation in re.findall(r"([^,()]*)([,()]?)", pipeline):
        if word.count("<") != word.count(">") or (punctuation == ")" and len(open_lists) == 1):
            raise unmatched
        name, bracket, parameters = word.strip().removesuffix("<>").partition("<")
        if punctuation == "(":
            inner: list[Element] = []
            open_lists[-1].append(Element(name, bracket + parameters, inner))
            open_lists.append(inner)
        elif name:
            open_lists[-1].append(Element(name, bracket + parameters))
        if punctuation == ")":
            open_lists.pop()
        if len(open_lists) > _DEEPEST:
            raise PipelineError(f"the pipeline is nested more than {_DEEPEST} deep")
    if len(open_lists) > 1:
        raise unmatched
    return open_lists[0]


def spelt(elements: Iterable[Element]) -> str:
    return ",".join(map(str, elements))


def walk(elements: Iterable[Element]) -> Iterator[Element]:
    """Every element in order, a nesting before what it holds."""
    for element in elements:
        yield element
        yield from walk(element.inner or ())


def parse_pipeline(pipeline: str) -> list[str]:
    """The passes in order, if the splitter has them all. Nesting makes no difference to them."""
    names = [str(each) for each in walk(parse(pipeline)) if each.inner is None or each.name not in _NESTINGS]
    for name in names:
        if name not in PASSES:
            raise PipelineError(f"'{name}' is not a coroutine pass; those are {', '.join(PASSES)}")
    return names


def coroutine_passes(pipeline: str) -> str:
    """The part of any pipeline that the splitter can run. `default<O2>` stands for the passes that it has."""
    found = []
    for element in walk(parse(pipeline)):
        if element.level:
            found += ["coro-early", "coro-split" if element.level == "0" else SHARING_SPLIT, "coro-cleanup"]
        elif element.name + element.parameters in PASSES:
            found.append(str(element))
    return ",".join(f"{PASSES[name]}({name})" if PASSES[name] else name for name in found)
