"""Finds the module in a text as editors, browsers and opt's dumps leave it."""

import re

from splitter.ir.errors import IRError
from splitter.ir.strings import COMMENT, STRING, STRING_OR_COMMENT

from .content import Content, listed

IR_LINE = re.compile(
    r"""^[ \t\xa0]*+(?:(?:define|declare)\s[^@\n]*@|target\ (?:triple|datalayout)\ *=|source_filename\ *=
    |attributes\ \#\d|[@%!$](?:[-\w$.]+|"[^"\n]*")\ *=|define\b[^;\n]*\n[^@;]{0,200}@)""",
    re.MULTILINE | re.VERBOSE,
)
BANNER = re.compile(r"^[^\n]{0,20}?\*\*\* IR Dump [^\n]*\*\*\*[ \t]*$", re.MULTILINE)
CRASH_AFTER_DUMP = re.compile(r"^(?:LLVM ERROR: |PLEASE submit a bug report|Stack dump:)", re.MULTILINE)
# A line that no printed module has: what opt says after the dump, if it goes on to fail.
FOREIGN_LINE = re.compile(
    r"""^(?![\s;%@!$}]|$
    |(?:[-\w$.]+|"[^"\n]*"):(?:$|\ +;)
    |(?:source_filename|target|module|define|declare|attributes)\ )""",
    re.MULTILINE | re.VERBOSE,
)
DEFINED_NAME = re.compile(r"^define [^@\n]*(@[^(\n]*)", re.MULTILINE)
# What a browser or a word processor leaves in copied text. In a string or a comment it is content.
STRAY_SPACE = re.compile(rf"({STRING_OR_COMMENT})|[\xa0\u200b\ufeff]")
TRAILING_SPACE = re.compile(rf"({STRING})|{COMMENT}|(?<![ \t])[ \t]++$", re.MULTILINE)  # a string may span lines
UNDECODED_BYTES = {0xDC00 + byte: f"\\{byte:02X}" for byte in range(0x80, 0x100)}


def is_ir(text: str) -> bool:
    return IR_LINE.search(text) is not None


def as_ir(content: Content) -> Content:
    """The text that is stored: the same for the same module, however it was saved."""
    content = _without_banners(content)
    text = content.text
    if not text.isascii():
        text = STRAY_SPACE.sub(lambda found: found[1] or ("" if found[0] != "\xa0" else " "), text)
        # Such bytes can only be in a comment or a string, and in a string this escape means the same.
        text = text.translate(UNDECODED_BYTES)
    if " \n" in text or "\t\n" in text:
        text = TRAILING_SPACE.sub(lambda found: found[1] or found[0].rstrip(" \t"), text)
    content = content._replace(text=text)
    if not is_ir(text):
        raise _not_ir(content)
    start = text.rfind("\n", 0, len(text) - len(text.lstrip())) + 1
    return content._replace(text=text[start:].rstrip() + "\n", first_line=content.line_at(start))


def _without_banners(content: Content) -> Content:
    if "*** IR Dump " not in content.text:
        return content
    banners = [banner for banner in BANNER.finditer(content.text) if "CHECK" not in banner[0]]
    if not banners:
        return content

    end = len(content.text)
    if CRASH_AFTER_DUMP.search(content.text, last := banners[-1].end()):
        end = last + len(up_to_end_of_module(content.text[last:]))
    ends = [*(banner.start() for banner in banners[1:]), end]
    dumps = {content.text[banner.end() : stop].strip() for banner, stop in zip(banners, ends, strict=True)}
    names = DEFINED_NAME.findall(content.text)
    if len(dumps) == 1:  # under -print-module-scope, a module is printed once for each of its functions
        end = ends[0]
    elif len(set(names)) < len(names):
        lines = [content.line_at(banner.start()) for banner in banners[:5]]
        raise IRError(f"there are several IR dumps, at lines {listed(lines)}: keep one", lines[1])

    preamble = content.text[: banners[0].start()]
    start = 0 if is_ir(preamble) or "RUN:" in preamble else banners[0].end()
    content = content.part(start, end, "Taken from an IR dump.")
    return content._replace(text=BANNER.sub(lambda banner: banner[0] if banner[0][0] == ";" else "", content.text))


def up_to_end_of_module(dump: str) -> str:
    """A module as opt dumps it, without what opt printed next."""
    end = FOREIGN_LINE.search(dump)
    return dump[: end.start()] if end else dump


def _not_ir(content: Content) -> IRError:
    first = re.search(r"^[ \t]*+([^;\s].*)", content.text, re.MULTILINE)
    if first is None:
        return IRError("the file holds nothing but comments" if content.text.strip() else "the file is empty")
    return IRError(
        f"this is not LLVM IR: it defines and declares nothing, and starts with {first[1][:60]!r}",
        content.line_at(first.start()),
    )
