"""Reads opt's pipeline text, far enough to know what runs before and after coro-split."""

import re

from splitter.pipeline import PASSES, coroutine_passes
from splitter.pipeline import STANDARD_PIPELINE as STANDARD_PIPELINE

# A pass or a nesting, with its parameters: these may hold anything but the pipeline's own punctuation.
ELEMENT = re.compile(r"(?P<name>[^,()<]+)(?:<[^,()]*>)?(?P<opens>\()?")
LEVEL = re.compile(r"(?:default|lto|link)<O([0-3sz])\b")
NEUTRAL = ("verify",)


def pass_names(pipeline: str) -> list[str]:
    """The passes in order, without nestings and parameters."""
    names = (element["name"].strip() for element in ELEMENT.finditer(pipeline) if not element["opens"])
    return [name for name in names if name not in NEUTRAL]


def only_coroutine_passes(pipeline: str) -> bool:
    return all(name.startswith("coro-") for name in pass_names(pipeline))


def unknown_coroutine_passes(pipeline: str) -> list[str]:
    return [name for name in pass_names(pipeline) if name.startswith("coro-") and name not in PASSES]


def splits(pipeline: str) -> bool:
    return "coro-split" in coroutine_passes(pipeline)


def optimises_first(pipeline: str) -> bool:
    """Whether coro-split gets a module that other than coroutine passes have changed."""
    for name in pass_names(pipeline):
        if name == "coro-split":
            return False
        if not name.startswith("coro-"):
            return splits(pipeline)
    return False


def level(pipeline: str) -> str | None:
    """The `2` of `default<O2>`."""
    found = LEVEL.search(pipeline)
    return found and found[1]


def splitting_only(pipeline: str) -> str:
    """The pipeline that splits as this one does and optimises nothing. It starts where a capture would be taken."""
    reuses_storage = "reuse-storage" in coroutine_passes(pipeline)
    split = "cgscc(coro-split<reuse-storage>),coro-cleanup" if reuses_storage else "cgscc(coro-split),coro-cleanup"
    return f"coro-early,{split}" if "coro-early" in pipeline and not optimises_first(pipeline) else split


def before_splitting(pipeline: str) -> str:
    """A spelt-out pipeline, cut off where coro-split would run. `a,cgscc(b,coro-split),c` gives `a,cgscc(b)`."""
    split = next((found for found in ELEMENT.finditer(pipeline) if found["name"] == "coro-split"), None)
    if split is None:
        return ""
    head = pipeline[: split.start()]
    while head.endswith("("):  # a nesting that coro-split opened would be left empty
        head = head[: max(head.rfind(",", 0, -1), head.rfind("(", 0, -1)) + 1]
    head = head.removesuffix(",")
    return head + ")" * (head.count("(") - head.count(")"))


def verifying_after_split(pipeline: str) -> str:
    """The pipeline with a check of the whole module after coro-split: -verify-each overlooks the new clones."""
    split = pipeline.find("coro-split")
    depth = 0
    for position, character in enumerate(pipeline):
        depth += (character == "(") - (character == ")")
        if character == "," and depth == 0 and 0 <= split < position:
            return f"{pipeline[:position]},verify{pipeline[position:]}"
    return pipeline
