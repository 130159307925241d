"""Pipelines as opt spells them, as far as the coroutine passes go."""

import re

STANDARD_PIPELINE = "coro-early,cgscc(coro-split),coro-cleanup"

_SHARING_SPLIT = "coro-split<reuse-storage>"
PASSES = ("coro-early", "coro-split", _SHARING_SPLIT, "coro-elide", "coro-annotation-elide", "coro-cleanup")
_NESTING = re.compile(r"(?:module|cgscc|function|coro-cond|devirt)(?:<[^<>]*>)?\(")
_LEVEL = re.compile(r"(?:default|thinlto|lto|lto-pre-link|thinlto-pre-link|fatlto-pre-link)<O(\w)[^<>]*>")


class PipelineError(ValueError):
    """The pipeline names something that the splitter does not have."""


def _names(pipeline: str) -> list[str]:
    flat = _NESTING.sub("", pipeline).replace(")", "").replace("<>", "")
    return [name.strip() for name in flat.split(",") if name.strip()]


def parse_pipeline(pipeline: str) -> list[str]:
    """The passes in order. Nesting makes no difference to them."""
    if pipeline.count("(") != pipeline.count(")"):
        raise PipelineError(f"the parentheses in '{pipeline}' do not match")
    names = _names(pipeline)
    for name in names:
        if name not in PASSES:
            raise PipelineError(f"'{name}' is not a coroutine pass; those are {', '.join(PASSES)}")
    return names


def coroutine_passes(pipeline: str) -> str:
    """The part of any pipeline that the splitter can run. `default<O2>` stands for the passes that it has."""
    found = []
    for name in _names(pipeline):
        if level := _LEVEL.fullmatch(name):
            found += ["coro-early", "coro-split" if level[1] == "0" else _SHARING_SPLIT, "coro-cleanup"]
        elif name in PASSES:
            found.append(name)
    nested = {
        "coro-elide": "function",
        "coro-annotation-elide": "cgscc",
        "coro-split": "cgscc",
        _SHARING_SPLIT: "cgscc",
    }
    return ",".join(f"{nested[name]}({name})" if name in nested else name for name in found)
