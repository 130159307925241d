"""A module's text while it is being rewritten.

Rewrites see `Source.code`: the text without comments, and with a number between each pair of quotes.
No rewrite can therefore match, or damage, anything in a string, a comment or a quoted name.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cache, cached_property, partial
from itertools import accumulate, pairwise
from typing import NamedTuple

from splitter.ir.errors import IRError
from splitter.ir.strings import STRING

Edit = tuple[int, int, str]
"""The start and end of a stretch of code, and what replaces it."""

LINES_LISTED = 10
STRING_OR_COMMENT = rf"({STRING}?|;[^\n\r]*|/\*(?s:.*?)(?:\*/|\Z))"  # either may be cut short


class UntranslatableError(IRError):
    """The input holds a construct that the version asked for cannot express."""


class Rewrite(NamedTuple):
    """One kind of change: how often it was made, and the first lines on which."""

    description: str
    places: int
    lines: tuple[int, ...]

    def __str__(self) -> str:
        lines = f"{'lines' if len(self.lines) > 1 else 'line'} {', '.join(map(str, self.lines))}"
        if self.places > LINES_LISTED:
            return f"{self.description} ({self.places} places: {lines}, …)"
        return f"{self.description} ({lines})"


@cache
def regex(pattern: str) -> re.Pattern[str]:
    """Compiles a pattern when it is first needed, and keeps it."""
    return re.compile(pattern, re.ASCII)


class Source:
    def __init__(self, text: str, version: int, exact: bool = True) -> None:
        self.version = version
        self.exact = exact
        self.rewrites: list[Rewrite] = []
        self.original = text
        self.is_changed = False
        self._strings: dict[str, str] = {}  # each string, quotes included, and its stand-in
        self._comments: dict[int, list[str]] = {}  # by line of code, from 0
        self._block_comments: list[int] = []
        self._long_strings: list[tuple[int, int]] = []  # line of code, and newlines in a string on it
        self._names_made = 0

    @cached_property
    def code(self) -> str:
        parts = regex(STRING_OR_COMMENT).split(self.original)
        line = 0
        for index in range(1, len(parts), 2):
            line += parts[index - 1].count("\n")
            part = parts[index]
            if part[0] == ";":
                self._comments.setdefault(line, []).append(part)
                parts[index] = ""
            elif part[0] == "/":
                # Only line comments are put back, since every version reads those.
                for number, words in enumerate(part[2:].removesuffix("*/").split("\n"), line):
                    self._comments.setdefault(number, []).append(";" + words.replace("\r", ""))
                self._block_comments.append(line)
                parts[index] = " " + "\n" * part.count("\n")
                line += part.count("\n")
            else:
                parts[index] = self._strings.get(part) or self.hide(part)
                if "\n" in part:
                    self._long_strings.append((line, part.count("\n")))
        return "".join(parts)

    @cached_property
    def producer(self) -> int:
        """The version of the clang that made the file, or 0 if it does not say. Apple's have numbers of their own."""
        start = max(self.original.rfind("clang version "), 0)
        ident = regex(r'(?<!Apple )clang version (\d{1,4})\.[^"\n]*"\s*\}').match(self.original, start)
        return int(ident[1]) if ident else 0

    @cached_property
    def printer(self) -> int:
        """The `producer`, or 0 if a tool has printed the file since, and so named the module after its input."""
        head = regex(r'''; ModuleID = '(.+\.(?:cpp|cc|cxx|ii))'\r?\nsource_filename = "\1"''')
        return self.producer if head.match(self.original) else 0

    @property
    def is_foreign(self) -> bool:
        """Whether the file has shown that it is not in the version's own spelling."""
        return self.is_changed or self.producer > self.version

    def hide(self, string: str) -> str:
        """The stand-in for a string, which is given with its quotes."""
        return self._strings.setdefault(string, f'"{len(self._strings)}"')

    def hide_new(self, code: str) -> str:
        """A piece of code in which strings stand beside stand-ins, with those hidden too."""
        return regex(STRING).sub(lambda string: string[0] if string[0][1:-1].isdigit() else self.hide(string[0]), code)

    def without_needless_quotes(self, code: str) -> str:
        """`%"x"` is `%x`, which a parser can tell only if it sees the name."""
        if '"' not in code:
            return code
        return regex(r'"(?:(?<=%")\d+"|\d+"(?=:))').sub(lambda name: self._plain_names.get(name[0], name[0]), code)

    @cached_property
    def _plain_names(self) -> dict[str, str]:
        plain = regex(r'"[A-Za-z_.][-\w.]*"')
        return {stand_in: string[1:-1] for string, stand_in in self._strings.items() if plain.fullmatch(string)}

    def reveal(self, code: str) -> str:
        """A piece of code with its strings back in place."""
        strings = list(self._strings)
        pieces = code.split('"')
        pieces[1::2] = [strings[int(number)] for number in pieces[1::2]]
        return "".join(pieces)

    def text(self) -> str:
        if not self.is_changed:
            return self.original
        lines = self.code.split("\n")
        for number, comments in self._comments.items():
            code = lines[number].removesuffix("\r")
            lines[number] = code + self.hide(" ".join(comments)) + lines[number][len(code) :]
        return self.reveal("\n".join(lines))

    def mentions(self, hint: str, pattern: str) -> bool:
        """Whether the code matches `pattern`, every match of which has `hint` in its first line.

        If the hint starts with `@llvm.`, every match must start with the hint.

        Most files need no rewrite at all, so this avoids making `code` for as long as it can.
        """
        if "code" in self.__dict__:
            return hint in self.code and bool(regex(pattern).search(self.code))
        if hint.startswith("@llvm.") and not self._matches_at_intrinsic(hint, pattern):
            return False
        return self.seems_to_mention(hint, pattern) and bool(regex(pattern).search(self.code))

    def may_call(self, callee: str) -> bool:
        """Whether an intrinsic's name matches `callee`. One search of the text serves all who ask."""
        if self.is_changed:
            return self.mentions("@llvm.", callee)
        return any(map(regex(callee).search, self._intrinsics)) and self.mentions("@llvm.", callee)

    def _matches_at_intrinsic(self, hint: str, pattern: str) -> bool:
        places = [place for name, places in self._intrinsics.items() if name.startswith(hint) for place in places]
        return bool(places) and any(map(partial(regex(pattern).match, self.original), places))

    @cached_property
    def _intrinsics(self) -> dict[str, list[int]]:
        """Where each is named in the text as it came."""
        places: defaultdict[str, list[int]] = defaultdict(list)
        for name in regex(r"@llvm\.[0-9A-Za-z_.]++").finditer(self.original):
            places[name[0]].append(name.start())
        return places

    def seems_to_mention(self, hint: str, pattern: str) -> bool:
        """The same for the text as it came, judging each line by itself."""
        text = self.original
        position = text.find(hint)
        position = position if position < 0 else text.rfind("\n", 0, position) + 1
        while 0 <= position < len(text) and (match := regex(pattern).search(text, position)):
            start = text.rfind("\n", 0, match.start()) + 1
            position = text.find("\n", match.start()) + 1 or len(text)
            line = text[start:position]
            # An odd quote may close a string that began on an earlier line.
            if line.count('"') % 2 or hint in regex(STRING_OR_COMMENT).sub("", line):
                return True
        return False

    def edit(self, edits: Iterable[Edit], description: str | None) -> None:
        """Makes edits, keeping every line's number, and reports them unless there is no description."""
        code = self.code
        pieces: list[str] = []
        starts = []
        position = 0
        for start, end, new in sorted(edits):
            if start < position:  # only ill-formed IR nests one construct in another; LLVM will say so
                continue
            newlines = code.count("\n", start, end)
            if (newlines or "\n" in new) and new.count("\n") != newlines:
                new = new.replace("\n", " ") + "\n" * newlines
            pieces += (code[position:start], new)
            starts.append(start)
            position = end
        if not starts:
            return
        if description:
            self.report(description, len(starts), self._lines_of_code(starts[:LINES_LISTED]))
        self.code = "".join([*pieces, code[position:]])
        self.is_changed |= self.code != code

    def substitute(self, pattern: str, new: str | Callable[[re.Match[str]], str], description: str | None) -> None:
        """Replaces each match of `pattern` with a fixed text, or with what a function makes of it."""
        edits = []
        for match in regex(pattern).finditer(self.code):
            replacement = new if isinstance(new, str) else new(match)
            if replacement != match[0]:
                edits.append((match.start(), match.end(), replacement))
        self.edit(edits, description)

    def respell_block_comments(self) -> None:
        """Has `text` written anew if there is a `/* comment */`, which turns it into a `; comment`."""
        if self.code and self._block_comments:
            self.report("/* */ comments become ; comments", len(self._block_comments), self._block_comments)
            self.is_changed = True

    def append(self, lines: Iterable[str]) -> None:
        """Adds top-level entities after the last line."""
        if added := "".join(f"{line}\n" for line in lines):
            self.code += added if self.code.endswith("\n") else f"\n{added}"
            self.is_changed = True

    def fresh(self, stem: str) -> str:
        """A name, without its sigil, that the module does not use."""
        self._names_made += 1
        return f"{stem}{self._name_infix}{self._names_made}"

    @cached_property
    def _name_infix(self) -> str:
        taken = set(regex(r"\.t(\d*)\.").findall(self.original))
        return next(f".t{number or ''}." for number in range(len(taken) + 1) if str(number or "") not in taken)

    def cannot_express(self, construct: str, position: int, reason: str) -> UntranslatableError:
        """The error to raise. `construct` may quote code."""
        return self.cannot_express_line(construct, self.code.count("\n", 0, position), reason)

    def cannot_express_line(self, construct: str, line_of_code: int, reason: str) -> UntranslatableError:
        construct = self.reveal(" ".join(self.hide_new(construct).split()))
        message = f"LLVM {self.version} cannot express {construct}: {reason}"
        line = self.line_of_text(line_of_code)
        # Earlier rewrites may have moved things within the line, so the column is that of its first word.
        text = "".join(self.original.split("\n", line)[line - 1 : line])
        return UntranslatableError(message, line, len(text) - len(text.lstrip()) + 1)

    def report(self, description: str, places: int, lines_of_code: list[int]) -> None:
        lines = dict.fromkeys(map(self.line_of_text, lines_of_code[:LINES_LISTED]))
        self.rewrites.append(Rewrite(description, places, tuple(lines)))

    def _lines_of_code(self, positions: list[int]) -> list[int]:
        stretches = pairwise([0, *positions])
        return list(accumulate(self.code.count("\n", start, end) for start, end in stretches))

    def line_of_text(self, line_of_code: int) -> int:
        return line_of_code + 1 + sum(newlines for line, newlines in self._long_strings if line < line_of_code)
