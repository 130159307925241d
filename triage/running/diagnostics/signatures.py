"""Reduces what a failing run printed to what stays the same in another case or version."""

import re
from collections import Counter
from collections.abc import Iterable

from triage.running.results import Signature, StackFrame

from .stacks import short_name

ASSERTION = re.compile(
    r": (?P<function>[^\n]*): Assertion `(?P<condition>.*)' failed\."  # glibc
    r"|Assertion failed: \((?P<mac_condition>.*)\), function (?P<mac_function>[^,]*),"
)
UNREACHABLE = re.compile(r"^(?:(?P<reason>.*)\n)?UNREACHABLE executed(?: at (?P<file>.*):\d+)?!", re.MULTILINE)
PARTICULARS = (
    (re.compile(r"""(?<!\w)(?:'[^']*'|"[^"]*")"""), "'…'"),
    (re.compile(r"([%@])(?!llvm\.)(?:'…'|[-\w$.]+)"), r"\1…"),
    (re.compile(r"\b(?:0x[0-9a-f]+|\d+)\b"), "N"),
    (re.compile(r"llvm\.dbg\.\w+(?: intrinsic)?|#dbg(?: record|_\w+)?"), "debug record"),
    (re.compile(r"\s+"), " "),
)
PASS_MANAGER = re.compile(
    r"detail::PassModel|PassManager::|\w+(?:PassAdaptor|RepeatedPass|WrapperPass)::|(?:LLVM)?[rR]unPass(?:Pipeline|es)"
    r"|FPPassManager::|MachineFunctionPass::"
)
TOP_FRAMES = 3
RECURSION = 20
LONGEST = 300


def normalised(message: str) -> str:
    """A message without the names and numbers of one case."""
    message = message[: 10 * LONGEST]
    for pattern, replacement in PARTICULARS:
        message = pattern.sub(replacement, message)
    return message.strip()[:LONGEST]


def of_verifier(messages: Iterable[str]) -> tuple[Signature, ...]:
    return tuple(Signature("verifier", text) for text in dict.fromkeys(map(normalised, messages)))


def of_assertion(stderr: str) -> tuple[str, Signature] | None:
    """The message and the signature, if an assertion failed. Files and lines move, so neither is in them."""
    for line in stderr.splitlines():
        if "Assertion" in line and (found := ASSERTION.search(line)):
            condition = found["condition"] or found["mac_condition"]
            function = short_name(found["function"] or found["mac_function"])
            text = f"{condition} in {function}"
            return f"Assertion failed: {text}", Signature("assertion", text[:LONGEST])
    if "UNREACHABLE executed" in stderr and (found := UNREACHABLE.search(stderr)):
        text = f"{found['reason'] or 'unreachable'} in {(found['file'] or 'LLVM').rpartition('/')[2]}"
        return f"UNREACHABLE executed: {text}", Signature("assertion", normalised(text))
    return None


def of_stack(stack: Iterable[StackFrame]) -> Signature | None:
    """The innermost frames that have names, of a stack without its handlers."""
    names = []
    for name in (short_name(frame.function) for frame in stack if frame.function):
        if PASS_MANAGER.match(name):
            break
        names.append(name)
    # Where in its cycle a recursion runs out of stack is chance.
    if cycle := sorted(name for name, count in Counter(names).items() if count >= RECURSION):
        return Signature("stack", f"recursion in {cycle[0]}")
    return Signature("stack", " < ".join(names[:TOP_FRAMES])) if names else None


def of_exception(message: str, frames: tuple[str, ...]) -> Signature:
    """For our splitter: the exception's class and where it was raised."""
    return Signature("exception", f"{message.partition(':')[0]} in {' < '.join(frames[:2])}")
