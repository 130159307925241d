"""The signatures of miscompiles. Buckets are keyed by these ids, so an id never changes. Its title may."""

from .interpreter.halts import UndefinedKind

_LEFT_ON_STACK = "a local is left on a stack that is gone"

TITLES = {
    "left-on-stack": _LEFT_ON_STACK,
    "left-on-stack/byval": f"{_LEFT_ON_STACK}: a byval argument",
    "left-on-stack/early-address": f"{_LEFT_ON_STACK}: its address is made before coro.begin",
    "left-on-stack/no-markers": f"{_LEFT_ON_STACK}: it has no lifetime markers",
    "left-on-stack/lifetime-never-ends": f"{_LEFT_ON_STACK}: its lifetime never ends",
    "left-on-stack/lifetime-restarted": f"{_LEFT_ON_STACK}: its lifetime is restarted",
    "left-on-stack/lifetime-spans-suspend": f"{_LEFT_ON_STACK}: its lifetime spans a suspend",
    "frame-used-after-free": "the frame is used after it is freed",
    "frame-overrun": "the frame is overrun",
    "frame-freed-twice": "the frame is freed twice",
    "frame-bad-free": "a frame is freed that was not allocated",
    "frame-freed-with-wrong-size": "the frame is freed with another size",
    "frame-leaked": "the frame is leaked",
    "heap-object-leaked": "a heap object is leaked",
    "frame-slot-misaligned": "a frame slot is misaligned",
    "local-misaligned": "a local is accessed with more alignment than it has",
    "byval-copy-misaligned": "the copy of a byval argument is misaligned",
    "byval-write-lost": "a write to a byval argument is lost",
    "async-context-overrun": "the frame overruns the async context",
    "tail-call-lost": "a guaranteed tail call is lost",
    "jump-to-other-function": "an indirect jump goes to a block of another function",
    "catch-object-in-frame": "a catch object is moved to the frame",
    "stack-restored-after-suspend": "a saved stack pointer is restored after a suspend",
    "destroy-after-unwind": "a destroy after an unwinding coro.end takes the wrong path",
    "frame-used-after-hand-over": "the frame is used after it is handed over",
    "thread-local-kept": "the address of a thread-local is kept across a suspend",
    "value-wrong/early-choice": "a value is wrong, where an address is chosen before coro.begin",
    "value-wrong": "a value is wrong",
    "value-lost": "a value is lost",
    "other-path": "the output takes another path",
    "no-end": "the output does not come to an end",
    "front-end/other-output": "the front end changes what the program does",
    "front-end/assertion": "the front end makes the program fail an assertion",
    "front-end/undefined": "the front end gives the program undefined behaviour",
    "native/output": "run natively, the program prints or returns something else",
    "native/crash": "run natively, the program crashes",
    "native/sanitizer": "run natively, the program draws a sanitizer's report",
    "native/limit": "run natively, the program hangs or runs away",
}


def undefined_behaviour_signature(kind: UndefinedKind) -> str:
    return "undefined-behaviour/" + kind.name.lower().replace("_", "-")


TITLES |= {undefined_behaviour_signature(kind): f"undefined behaviour: {kind}" for kind in UndefinedKind}


def title_of(signature: str) -> str:
    """One that a later version of the oracle has stored stands for itself."""
    return TITLES.get(signature, signature)
