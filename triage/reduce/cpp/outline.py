"""Cuts a source into its declarations, down to the members of classes, and says what each declares and mentions.

It goes by brackets and not by a grammar, so that a builtin or an extension in a system header misleads it about one
declaration at most. Nothing rests on its being right: the compiler judges each candidate.
"""

import re
from dataclasses import dataclass, field

from .tokens import partners, tokens_of

CLASS_KEYS = frozenset({"struct", "class", "union"})
#: Keywords that may stand where a name could. Their brackets hold no parameters.
NO_NAMES = frozenset(
    """
    __attribute__ __attribute __declspec alignas decltype __decltype typeof __typeof __typeof__ noexcept throw explicit
    requires sizeof __asm __asm__ asm final const volatile struct class union enum typename using typedef static_assert
    void bool char short int long signed unsigned float double auto inline constexpr consteval static extern template
    namespace concept friend virtual __extension__
    """.split()  # noqa: SIM905
)
#: The directives that can go one at a time.
INCLUDE = re.compile(r"\s*#\s*(?:include|pragma)\b")


@dataclass
class Declaration:
    """One that is `is_implicit` can be used without being named: an operator, a field, a virtual function."""

    start: int
    end: int
    parent: int | None  # the position of its class or namespace in the outline
    kind: str = "other"  # or namespace, class, function, operator, include
    names: set[str] = field(default_factory=set)
    mentions: set[str] = field(default_factory=set)  # apart from those of its members
    about: set[str] = field(default_factory=set)  # the class in `A::f`, or the words of an operator's head
    is_implicit: bool = False


def outline(text: str) -> list[Declaration]:
    """In the order of the text."""
    reader = _Reader(text)
    reader.read_scope(0, len(reader.tokens), None)
    return reader.found


class _Reader:
    def __init__(self, text: str) -> None:
        self.tokens = tokens_of(text)
        self.texts = [token.text for token in self.tokens] + [""]
        self.closers = partners(self.tokens)
        self.found: list[Declaration] = []
        self.paths: dict[int | None, tuple[str, ...]] = {}  # of the namespaces, by their positions

    def read_scope(self, at: int, stop: int, parent: int | None) -> None:
        while at < stop:
            token = self.tokens[at]
            if token.kind == "directive":
                if INCLUDE.match(token.text):
                    self.found.append(Declaration(token.start, token.end, parent, "include", is_implicit=True))
                at += 1
            elif token.text in ("public", "protected", "private") and self.texts[at + 1] == ":":
                at += 2
            else:
                at = self._read_declaration(at, stop, parent)

    def _read_declaration(self, first: int, stop: int, parent: int | None) -> int:
        declaration, position = Declaration(self.tokens[first].start, 0, parent), len(self.found)
        self.found.append(declaration)
        at = self._read_head(declaration, first, stop)
        own_from = first
        is_enum = "enum" in self.texts[first:at] and declaration.kind != "function"

        while at < stop and self.texts[at] != ";":
            opening, at = at, self._after(at)
            if self.texts[opening] != "{" or self._is_requirement(first, opening):
                continue
            if declaration.kind in ("class", "namespace"):
                declaration.mentions |= self._words(own_from, opening)
                self.read_scope(opening + 1, at - 1, position)
                own_from = at
            if declaration.kind == "class" or is_enum:
                end = next((each for each in range(at, stop) if self.texts[each] in (";", "{", "(")), at)
                declaration.names |= self._words(opening if is_enum else at, end) - NO_NAMES
            elif declaration.kind == "namespace" or not self._goes_on(at):
                break
        else:
            at = min(at + 1, stop)

        declaration.end = self.tokens[at - 1].end
        declaration.mentions |= self._words(own_from, at)
        is_member = parent is not None and self.found[parent].kind == "class"
        is_field = declaration.kind == "other" and not declaration.mentions & {"static", "using", "typedef"}
        is_virtual = declaration.kind == "function" and bool(declaration.mentions & {"virtual", "override", "final"})
        is_directive = self.texts[first : first + 2] == ["using", "namespace"]
        declaration.is_implicit = is_directive or (is_member and (is_field or is_virtual or not declaration.names))
        return at

    def _read_head(self, declaration: Declaration, first: int, stop: int) -> int:
        """Finds the kind and the name, and gives the position after the name."""
        texts = self.texts
        is_linkage = texts[first] == "extern" and texts[first + 2 : first + 3] == ["{"]
        if is_linkage or (texts[first] != "using" and "namespace" in texts[first : first + 2]):
            declaration.kind = "namespace"
        at, depth, name, has_key = first, 0, "", False
        while at < stop and texts[at] != ";" and (texts[at] != "{" or depth or self._is_requirement(first, at)):
            text = texts[at]
            if text == "operator" and not depth:
                parameters = next((each for each in range(at, stop) if texts[each] == "("), at)
                declaration.kind, declaration.about = "operator", self._words(first, self._after(parameters))
                return parameters
            if text in ("<", ">"):
                depth = depth + 1 if text == "<" else max(depth - 1, 0)
            elif depth:
                pass
            elif text == "(" and texts[at + 1] in ("*", "&") and texts[at + 2].isidentifier():
                name = texts[self._after(at) - 2]
                break
            elif text == "(" and name and texts[at - 1] not in NO_NAMES and self._is_after_name(at):
                declaration.kind = "function"
                break
            elif text in ("=", ":") or (text == "[" and texts[at + 1] != "["):
                has_key &= text == ":"
                break
            elif text in CLASS_KEYS:
                has_key = True
            elif text == ",":
                declaration.names.add(name)
            elif self.tokens[at].kind == "word" and text not in NO_NAMES:
                is_qualified = "::" in (texts[at - 1], texts[at - 2] if texts[at - 1] == "~" else "")
                declaration.about = {name} if is_qualified and name and texts[first] != "using" else set()
                name = text
            at = self._after(at)
        if declaration.kind == "other" and has_key and "enum" not in texts[first:at]:
            declaration.kind = "class"
        if name and (declaration.kind != "namespace" or self._is_first_opening(declaration, name)):
            declaration.names.add(name)
        return at

    def _is_first_opening(self, namespace: Declaration, name: str) -> bool:
        """Only that one declares it, and says whether it is inline."""
        path = (*self.paths.get(namespace.parent, ()), name)
        is_first = path not in self.paths.values()
        self.paths[len(self.found) - 1] = path
        return is_first

    def _after(self, at: int) -> int:
        return self.closers.get(at, at) + 1

    def _is_after_name(self, at: int) -> bool:
        return self.tokens[at - 1].kind == "word" or self.texts[at - 1] == ">"

    def _is_requirement(self, first: int, brace: int) -> bool:
        """`requires { ... }` or `requires (T t) { ... }`, but not the body in `void f() requires (true) { ... }`."""
        if self.texts[brace - 1] == "requires":
            return True
        opening = next((at for at in range(brace - 2, first, -1) if self.closers.get(at) == brace - 1), None)
        if opening is None or self.texts[opening - 1] != "requires":
            return False
        return self.texts[opening - 2] in ("requires", "=", "&&", "|")

    def _goes_on(self, at: int) -> bool:
        """Whether what follows a pair of braces still belongs to their declaration."""
        is_mark = at < len(self.tokens) and self.tokens[at].kind == "mark"
        return self.texts[at] == "catch" or (is_mark and self.texts[at] not in ("~", "[", "::", "}"))

    def _words(self, start: int, stop: int) -> set[str]:
        return {token.text for token in self.tokens[start:stop] if token.kind == "word"}
