"""Functions for the tests of warm children to call."""

import os
import socket
import time
from dataclasses import dataclass
from typing import NamedTuple

from splitter.ir.errors import UnsupportedError
from triage.sandbox import child

remembered = []


class Point(NamedTuple):
    x: int
    y: int


@dataclass
class Line:
    points: list[Point]
    label: str = ""


def mirrored(line: Line, label: str = "default") -> Line:
    return Line([Point(point.y, point.x) for point in line.points], label)


def echoed(text: str, data: bytes) -> tuple[str, bytes, str | None, list[int]]:
    return text, data, None, [len(text), 1 << 80]


def broken_promise() -> tuple[int, int]:
    return "text", 1


def process_id() -> int:
    return os.getpid()


def decline() -> None:
    raise UnsupportedError("cannot be split", 3, 7)


def divide(by: int) -> float:
    return 1 / by


def sleep(seconds: float) -> int:
    time.sleep(seconds)
    return os.getpid()


def hoard(megabytes: int) -> int:
    remembered.append(b"x" * (megabytes << 20))
    return os.getpid()


def remember(word: str) -> list[str]:
    remembered.append(word)
    return remembered


def abort(last_words: str) -> None:
    os.write(2, last_words.encode())
    os.abort()


def chatter() -> str:
    print("noise", flush=True)
    return "answer"


def read(path: str) -> str:
    with open(path) as file:
        return file.read()


def connect(port: int) -> None:
    socket.create_connection(("127.0.0.1", port)).close()


def load(module: str) -> None:
    __import__(module)


def divide_in_shares(divisors: list[int]) -> list[tuple[float, int]]:
    return child.map_in_copies(lambda divisor: (1 / divisor, os.getpid()), divisors, tuple[float, int])
