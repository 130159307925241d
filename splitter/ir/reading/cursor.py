"""A position in a stretch of IR text that has been cut into tokens."""

import re
from collections.abc import Callable, Iterator

from ..errors import IRError
from ..strings import STRING, STRING_OR_COMMENT
from ..types import Type

MAX_NESTING = 200

_WORD = r"[-+0-9A-Za-z_.$\\]++"
_TOKEN = re.compile(rf"([%@!#]?{_WORD}(?:(?<=c){STRING}|(?<=\$){STRING}|:)?|[%@!]?{STRING}:?|\S)", re.ASCII)
_STRING_OR_COMMENT = re.compile(STRING_OR_COMMENT)
_CLOSERS = {"(": ")", "[": "]", "{": "}", "<": ">"}


def without_comments(text: str) -> str:
    """Lines and columns stay as they were."""
    if ";" not in text:
        return text
    if '"' not in text and "\n" not in text:
        return text[: text.index(";")]
    return _STRING_OR_COMMENT.sub(lambda found: "" if found[0][0] == ";" else found[0], text)


class Cursor:
    """`token` is the next one to be read, and empty at the end."""

    def __init__(self, text: str, line: int, named_type: Callable[[str], Type | None], column: int = 1) -> None:
        self.named_type = named_type
        self._parts = _TOKEN.split(without_comments(text))  # space, token, space, ...
        self._tokens = [*self._parts[1::2], "", ""]
        self._first_line = line
        self._first_column = column
        self._counted = (0, line)
        self._depth = 0
        self.position = 0
        self.token = self._tokens[0]

    def take(self) -> str:
        token = self.token
        if not token:
            raise self.error("the text ends too early")
        self.position += 1
        self.token = self._tokens[self.position]
        return token

    def peek(self) -> str:
        """The token after `token`."""
        return self._tokens[self.position + 1]

    def accept(self, token: str) -> bool:
        if self.token != token:
            return False
        self.take()
        return True

    def expect(self, token: str) -> None:
        if self.token != token:
            raise self.expected(f"'{token}'")
        self.take()

    def number(self) -> int:
        if not (self.token.isascii() and self.token.isdigit() and len(self.token) <= 20):
            raise self.expected("a number")
        return int(self.take())

    def items(self, opener: str) -> Iterator[None]:
        """Steps through a bracketed list with commas: the loop's body reads one item."""
        closer = _CLOSERS[opener]
        self.expect(opener)
        self.descend()
        if self.token != closer:
            yield
            while self.accept(","):
                yield
        self.ascend()
        self.expect(closer)

    def skip_brackets(self) -> None:
        """Passes over the bracket at hand and all that it encloses."""
        closer = _CLOSERS[self.take()]
        if self.token.isdigit() and self.peek() == closer:  # as most attributes have it
            self.skip_to(self.position + 2)
            return
        awaited = [closer]
        while awaited:
            if not self.token:
                raise self.expected(f"'{awaited[-1]}'")
            token = self.take()
            if token == awaited[-1]:
                awaited.pop()
            elif token in _CLOSERS:
                awaited.append(_CLOSERS[token])

    def up_to_name(self) -> tuple[str, int]:
        """The text from here to the next name or comma, and the position of that."""
        tokens, end = self._tokens, self.position
        while tokens[end][:1] not in "%@,":  # which the empty token at the end is in, too
            end += 1
        return "".join(self._parts[2 * self.position + 1 : 2 * end]), end

    def skip_to(self, position: int) -> None:
        self.position = position
        self.token = self._tokens[position]

    def descend(self) -> None:
        self._depth += 1
        if self._depth > MAX_NESTING:
            raise self.error(f"nested more than {MAX_NESTING} deep")

    def ascend(self) -> None:
        self._depth -= 1

    def since(self, start: int) -> str:
        """The text of the tokens from `start` up to the one at hand."""
        return "".join(self._parts[2 * start + 1 : 2 * self.position])

    def stretches(self, start: int, holes: list[tuple[int, int]]) -> tuple[str, ...]:
        """Like `since`, but cut where each range of tokens in `holes` is left out."""
        stretches = []
        part = 2 * start + 1
        for first, end in holes:
            stretches.append("".join(self._parts[part : 2 * first + 1]))
            part = 2 * end
        return (*stretches, "".join(self._parts[part : 2 * self.position]))

    def line(self) -> int:
        """Of the token at hand."""
        part, line = self._counted
        end = 2 * self.position + 1
        self._counted = (end, line + "".join(self._parts[part:end]).count("\n"))
        return self._counted[1]

    def error(self, message: str) -> IRError:
        before = "".join(self._parts[: 2 * self.position + 1])
        if not self.token:
            before = before.rstrip()
        column = len(before) - before.rfind("\n") if "\n" in before else len(before) + self._first_column
        return IRError(message, self._first_line + before.count("\n"), column)

    def expected(self, what: str) -> IRError:
        return self.error(f"expected {what}, found '{self.token[:40]}'" if self.token else f"expected {what}")
