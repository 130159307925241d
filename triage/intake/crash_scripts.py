"""Reads the script that a crashing clang leaves beside the preprocessed source. It is never run."""

import re
from itertools import pairwise
from typing import NamedTuple

from splitter.ir.errors import IRError
from triage.clang import allowed, other_drivers
from triage.clang.flags import SEARCH

from . import commands
from .commands import Reported

HEAD = re.compile(r"\s*+(?:#!.*\s++)?#\sCrash\sreproducer\sfor\s(.*)")
DRIVER = re.compile(r"^# Driver args: (.*)", re.MULTILINE)
FRONT_END = re.compile(r'^[^#\n]*?"-cc1".*', re.MULTILINE)
#: Where the driver got these from, its own arguments need not show.
FROM_FRONT_END = re.compile(r"--target=.*|-m(?:arch|cpu)=.*")
NOT_FROM_DRIVER = re.compile(r"--target=.*|-m(?:arch|cpu|tune)=native|-m(?:32|64)|-arch")


class Script(NamedTuple):
    source: str  # the name of the file beside it
    original: str  # what the source was called
    reported: Reported


def is_script(text: str) -> bool:
    return HEAD.match(text) is not None


def read(text: str) -> Script:
    text = text.replace("\xa0", " ")
    head, command = HEAD.match(text), FRONT_END.search(text)
    if not (head and command):
        raise IRError("this crash script has no command of clang -cc1: is it cut short?")
    line = text.count("\n", 0, command.start()) + 1
    words = allowed.split(command[0])
    following = dict(pairwise(words))
    if not (language := following.get("-x", "c++")).startswith("c++"):
        raise IRError(f"this crash is of a source in {language[:40]}, not in C++", line)

    flags = other_drivers.of_cc1(words)
    driver = allowed.split(found[1]) if (found := DRIVER.search(text)) else []
    if driver and "--driver-mode=cl" not in driver and "windows-msvc" not in following.get("-triple", ""):
        typed = allowed.sift(driver)
        known = typed.flags.without(NOT_FROM_DRIVER).without(SEARCH)  # the source has its headers in it
        plug_ins = [word for flag, reason in typed.refused.items() if reason == allowed.LOADS for word in flag.split()]
        flags = [*filter(FROM_FRONT_END.fullmatch, flags), *known.words, *plug_ins]

    version = re.sub(r" \(.*", "", head[1])[:100]
    source = re.split(r"[/\\]", words[-1])[-1]
    return Script(
        source,
        following.get("-main-file-name", source),
        commands.reported(flags, f"the crash script of {version}", line),
    )
