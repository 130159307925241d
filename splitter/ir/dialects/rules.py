"""What differs between the versions, one row for each construct. Rows apply from the top down."""

from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import NamedTuple

from splitter.ir.dialects.source import Source

OLDEST = 15
NEWEST = 22
VERSIONS = range(OLDEST, NEWEST + 1)


class Rule(NamedTuple):
    versions: range
    hints: tuple[str, ...]
    pattern: str
    apply: Callable[[Source, "Rule"], None]


def before(version: int) -> range:
    return range(OLDEST, version)


def since(version: int) -> range:
    return range(version, 1000)


def rewrite(versions: range, hint: str, pattern: str, function: str) -> Rule:
    def apply(source: Source, rule: Rule) -> None:
        module, name = function.split(".")
        getattr(import_module(f"{__package__}.{module}"), name)(source)

    return Rule(versions, (hint,), pattern, apply)


RULES = (
    rewrite(since(22), "@llvm.coro.end", r"@llvm\.coro\.end(?<!void @llvm\.coro\.end)", "coro_end.return_void"),
    rewrite(before(22), "@llvm.coro.", r"@llvm\.coro\.(?:end(?<!i1 @llvm\.coro\.end)|is_in_ramp)", "coro_end.return_flag"),
    rewrite(since(18), "@llvm.coro.end", r"@llvm\.coro\.end\s*\((?![^()]{0,200}token)", "coro_end.add_token"),
    rewrite(before(18), "@llvm.coro.end", r"@llvm\.coro\.end\s*\(", "coro_end.drop_token"),
)


@cache
def rules_for(version: int) -> tuple[Rule, ...]:
    return tuple(rule for rule in RULES if version in rule.versions)
