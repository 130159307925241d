"""Finds the module in a file as editors, shells and issue trackers save it."""

import re
from typing import NamedTuple

import webencodings

from .ir.errors import IRError
from .ir.strings import COMMENT, STRING, STRING_OR_COMMENT

IR_LINE = re.compile(
    r"""^[ \t\xa0]*+(?:(?:define|declare)\s[^@\n]*@|target\ (?:triple|datalayout)\ *=|source_filename\ *=
    |attributes\ \#\d|[@%!$](?:[-\w$.]+|"[^"\n]*")\ *=|define\b[^;\n]*\n[^@;]{0,200}@)""",
    re.MULTILINE | re.VERBOSE,
)
CPP_SIGN = re.compile(r'^[ \t]*#[ \t]*include[ \t]*[<"]|\bco_(?:await|yield|return)\b[^;\n]{0,200};', re.MULTILINE)
FENCE = re.compile(r"^[ \t]*+(?P<marks>```+|~~~+)(?P<language>[^`\n]*)$", re.MULTILINE)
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
COLOUR = re.compile(r"\x1b\[[0-9;]*[mK]")  # from a terminal or a CI log
UNDECODED_BYTES = {0xDC00 + byte: f"\\{byte:02X}" for byte in range(0x80, 0x100)}
BITCODE_MAGIC = b"BC\xc0\xde"
WRAPPED_BITCODE_MAGIC = b"\xde\xc0\x17\x0b"  # Apple's targets put a header before the bitcode
ARCHIVES = {b"\x1f\x8b": "gzip", b"PK\x03\x04": "zip", b"\xfd7zXZ": "xz", b"\x28\xb5\x2f\xfd": "zstd", b"BZh": "bzip2"}


class Content(NamedTuple):
    """A stretch of a file."""

    text: str
    first_line: int = 1
    notes: tuple[str, ...] = ()

    def part(self, start: int, end: int, note: str = "") -> "Content":
        return Content(self.text[start:end], self.line_at(start), (*self.notes, note) if note else self.notes)

    def line_at(self, position: int) -> int:
        return self.first_line + self.text.count("\n", 0, position)


def read_ir(data: bytes) -> str:
    """The IR text in a file, each line with the number that it has there. Raises IRError for any other file."""
    if is_bitcode(data):
        raise IRError("this is bitcode: turn it into text first, with llvm-dis or `corotriage translate`")
    content = unwrap(decode(data))
    if not is_ir(content.text) and is_cpp(content.text):
        raise IRError("this is C++: compile it first, with clang++ -S -emit-llvm -Xclang -disable-llvm-passes")
    content = as_ir(content)
    return "\n" * (content.first_line - 1) + content.text


def decode(data: bytes) -> Content:
    for magic, kind in ARCHIVES.items():
        if data.startswith(magic):
            raise IRError(f"this is a {kind} archive: unpack it first")
    try:
        text, _ = webencodings.decode(data, "utf-8", "surrogateescape")
    except UnicodeDecodeError as error:
        raise IRError(f"the file starts as UTF-16, but is damaged: {error.reason}") from None
    content = Content(COLOUR.sub("", text).replace("\r\n", "\n").replace("\r", "\n").rstrip("\0\x1a"))
    if (zero := content.text.find("\0")) >= 0:
        raise IRError(
            "this is neither text nor bitcode: it holds a zero byte. If it is UTF-16 or UTF-32, save it as UTF-8",
            content.line_at(zero),
        )
    return content


def is_bitcode(data: bytes) -> bool:
    return data.startswith((BITCODE_MAGIC, WRAPPED_BITCODE_MAGIC))


def is_ir(text: str) -> bool:
    return IR_LINE.search(text) is not None


def is_cpp(text: str) -> bool:
    return CPP_SIGN.search(text) is not None


def unwrap(content: Content) -> Content:
    """The reproducer in a Markdown text: its one block of IR, or failing that of C++. Other files are whole."""
    if "```" not in content.text and "~~~" not in content.text:
        return content
    blocks = _fenced_blocks(content)
    for language, recognise in (("IR", is_ir), ("C++", is_cpp)):
        found = [block for block in blocks if recognise(content.text[block])]
        # A report often quotes the verifier or the output as well; only the reproducer is still to be split.
        for sign in ("define ", "@llvm.coro.", "presplit"):
            found = [block for block in found if sign in content.text[block]] or found
        if language == "IR" and found and "define " not in content.text[found[0]] and is_cpp(content.text):
            continue
        if len({content.text[block].strip() for block in found}) > 1:
            lines = [content.line_at(block.start) - 1 for block in found[:5]]
            raise IRError(f"there are several blocks of {language}, at lines {_listed(lines)}: keep one", lines[1])
        if found:
            return content.part(found[0].start, found[0].stop, "Taken from a Markdown code block.")
    return content


def _fenced_blocks(content: Content) -> list[slice]:
    blocks = []
    opening = None
    for fence in FENCE.finditer(content.text):
        if opening is None:
            opening = fence
        elif fence["marks"].startswith(opening["marks"]) and not fence["language"].strip():
            blocks.append(slice(opening.end() + 1, fence.start()))
            opening = None
    return [*blocks, slice(opening.end() + 1, len(content.text))] if opening else blocks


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
        raise IRError(f"there are several IR dumps, at lines {_listed(lines)}: keep one", lines[1])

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


def _listed(lines: list[int]) -> str:
    return ", ".join(map(str, lines))
