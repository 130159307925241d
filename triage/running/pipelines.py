"""What a pipeline runs before and after coro-split, and the pipelines that are made from it."""

from functools import lru_cache

from splitter.pipeline import PASSES, SHARING_SPLIT, Element, PipelineError, coroutine_passes, parse, spelt, walk
from splitter.pipeline import STANDARD_PIPELINE as STANDARD_PIPELINE

#: From this version on, the verifier rejects a coroutine that was split without coro-early.
NEEDS_CORO_EARLY = 23


@lru_cache(maxsize=16)
def passes_in(pipeline: str) -> tuple[Element, ...]:
    """The passes in order, without nestings and checks. A malformed pipeline runs none."""
    try:
        return tuple(each for each in walk(parse(pipeline)) if each.inner is None and each.name != "verify")
    except PipelineError:
        return ()


def only_coroutine_passes(pipeline: str) -> bool:
    return all(each.name.startswith("coro-") for each in passes_in(pipeline))


def unknown_coroutine_passes(pipeline: str) -> list[str]:
    return [each.name for each in passes_in(pipeline) if each.name.startswith("coro-") and each.name not in PASSES]


def splits(pipeline: str) -> bool:
    """Whether it runs coro-split in some version."""
    return any(map(_may_split, passes_in(pipeline)))


def must_split(pipeline: str) -> bool:
    """Whether it is a fault to leave a coroutine. One half of a link-time pipeline may leave them to the other."""
    passes = passes_in(pipeline)
    names = {each.name for each in passes}
    if names & {"coro-split", "default", "lto-pre-link", "fatlto-pre-link"}:
        return True
    if "thinlto-pre-link" in names and names & {"lto", "thinlto"}:
        return True
    return any(each.name == "thinlto" and each.level != "0" for each in passes)


def before_first_split(pipeline: str) -> tuple[Element, ...]:
    """The passes that run before coro-split, with the preset that holds it. None if nothing splits."""
    passes = passes_in(pipeline)
    for position, each in enumerate(passes):
        if _may_split(each):
            return passes[: position + bool(each.level)]
    return ()


def optimises_first(pipeline: str) -> bool:
    """Whether coro-split gets a module that other than coroutine passes have changed."""
    return any(not each.name.startswith("coro-") for each in before_first_split(pipeline))


def runs_coro_early_first(pipeline: str) -> bool:
    return any(each.name == "coro-early" or each.level for each in before_first_split(pipeline))


def level(pipeline: str) -> str | None:
    """The `2` of `default<O2>`."""
    return next((each.level for each in passes_in(pipeline) if each.level), None)


def back_end_level(pipeline: str) -> str:
    """llc's own default, unless the pipeline names a level that llc has."""
    named = level(pipeline)
    return named if named in ("0", "1", "3") else "2"


def demanded_first(pipeline: str, major: int) -> str:
    """The pass that this version wants before the pipeline, if any."""
    is_missing = major >= NEEDS_CORO_EARLY and splits(pipeline) and not runs_coro_early_first(pipeline)
    return "coro-early" if is_missing else ""


def splitting_only(pipeline: str) -> str:
    """The pipeline that splits as this one does and optimises nothing. It starts where a capture would be taken."""
    split = SHARING_SPLIT if SHARING_SPLIT in coroutine_passes(pipeline) else "coro-split"
    early = "coro-early," if runs_coro_early_first(pipeline) and not optimises_first(pipeline) else ""
    return f"{early}cgscc({split}),coro-cleanup"


def before_splitting(pipeline: str) -> str:
    """A spelt-out pipeline, cut off where coro-split would run. `a,cgscc(b,coro-split),c` gives `a,cgscc(b)`."""
    return spelt(_head(parse(pipeline))) if splits(pipeline) else ""


def verifying_after_split(pipeline: str) -> str:
    """The pipeline with a check of the whole module after coro-split: -verify-each overlooks the new clones."""
    elements = parse(pipeline)
    for position, element in enumerate(elements[:-1], 1):
        if _holds_split(element):
            return spelt([*elements[:position], Element("verify"), *elements[position:]])
    return pipeline


def _head(elements: list[Element]) -> list[Element]:
    for position, element in enumerate(elements):
        if _holds_split(element):
            inner = _head(element.inner or [])
            return [*elements[:position], element._replace(inner=inner)] if inner else elements[:position]
    return []


def _holds_split(element: Element) -> bool:
    return any(each.name == "coro-split" for each in walk([element]))


def _may_split(element: Element) -> bool:
    return element.name == "coro-split" or bool(element.level)
