"""Makes clang's flags of a project's command, whichever compiler that is for."""

import os
import re
from collections.abc import Iterator, Sequence

from splitter import input
from splitter.ir.errors import IRError
from triage.clang import allowed, other_drivers
from triage.clang.flags import Flags
from triage.intake.choices import DEFAULT_STANDARD, WITH_COROUTINES
from triage.intake.commands import THIS_MACHINE, Reported, driver_flags
from triage.intake.disk import read_bytes

from .database import Entry

LAUNCHER = re.compile(r"(?:.*/)?(?:s?ccache|distcc|icecc|buildcache|env)|\w+=.*")
MICROSOFTS = re.compile(r"(?:.*[/\\])?(?:clang-)?cl(?:-\d+)?(?:\.exe)?", re.IGNORECASE)
CROSS_COMPILER = re.compile(r"(\w+(?:-\w+){1,3})-(?:g\+\+|gcc|c\+\+|clang(?:\+\+)?)(?:-[\w.]+)?")
CL_SEARCH = re.compile(r"[/-](I|imsvc|external:I|FI)(.*)")
PRECOMPILED = re.compile(r"\.(?:pch|gch)$")
OF_THIS_PROCESSOR = r"-m(?:arch|cpu|tune)=native"
DEEPEST_RESPONSE_FILE = 10


def flags_of(entry: Entry) -> Reported:
    """Raises IRError. What cannot travel with the source is left out, and named in a note."""
    given = list(entry.arguments) or allowed.split(entry.command)
    start = next((number for number, word in enumerate(given) if not LAUNCHER.fullmatch(word)), None)
    if start is None:
        raise IRError("its entry has neither `arguments` nor `command`")
    program, *words = given[start:]
    words = list(_expanded(words, entry.directory))

    if MICROSOFTS.fullmatch(program) or "--driver-mode=cl" in words:
        words = [*other_drivers.of_cl(words), *_cl_search(words)]
    else:
        words = driver_flags([program, *words])
    if target := CROSS_COMPILER.fullmatch(os.path.basename(program)):
        words.insert(0, f"--target={target[1]}")
    sifted = allowed.sift(_with_headers_for_precompiled(words, entry.directory))
    flags = sifted.flags.without(OF_THIS_PROCESSOR).without(THIS_MACHINE)

    notes = []
    if left := [*sifted.refused, *sifted.flags.only(OF_THIS_PROCESSOR).words]:
        notes.append(f"Not taken from its command: {' '.join(left)[:300]}")
    if flags.last("-fcoroutines(?:-ts)?") and not WITH_COROUTINES.fullmatch(flags.standard):
        flags += Flags((f"-std={DEFAULT_STANDARD}",))
        notes.append(f"Compiled as {DEFAULT_STANDARD}, since clang has no coroutines before that.")
    return Reported(flags, tuple(notes))


def _expanded(words: Sequence[str], directory: str, depth: int = 0) -> Iterator[str]:
    """With the words of each response file in its place. CMake writes a map of modules only when it builds."""
    for word in words:
        path = os.path.join(directory, word[1:])
        if not word.startswith("@"):
            yield word
        elif depth == DEEPEST_RESPONSE_FILE:
            raise IRError(f"its response file {word[1:]} includes itself")
        elif not word.endswith(".modmap"):
            data = read_bytes(path, 4 * allowed.MOST_CHARACTERS, f"its response file {path}")
            yield from _expanded(allowed.split(input.decode(data).text), directory, depth + 1)


def _cl_search(words: Sequence[str]) -> Iterator[str]:
    rest = iter(words)
    for word in rest:
        if found := CL_SEARCH.fullmatch(word):
            yield from ("-include" if found[1] == "FI" else "-I", found[2] or next(rest, ""))


def _with_headers_for_precompiled(words: Sequence[str], directory: str) -> list[str]:
    """A precompiled header is for one compiler alone. Every clang is given the header that it was made from."""
    plain: list[str] = []
    rest = iter(words)
    for word in rest:
        flag = next(rest, "") if word == "-Xclang" else word
        if flag not in ("-include", "-include-pch"):
            plain += [word, flag] if word == "-Xclang" else [word]
            continue
        path = next(rest, "")
        path = next(rest, "") if path == "-Xclang" else path
        header = PRECOMPILED.sub("", path)
        is_there = flag == "-include" or os.path.isfile(os.path.join(directory, header))
        if is_there and f"-include{header}" not in plain:
            plain.append(f"-include{header}")
    return [word for word in plain if word not in ("-fpch-preprocess", "-fpch-instantiate-templates")]
