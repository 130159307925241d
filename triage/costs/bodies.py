"""One function as any LLVM prints it, read without parsing: what defines each value, and which suspend it outlives."""

import re
from collections import defaultdict
from functools import cached_property

from splitter.cfg.graph import reachable, reversed_graph, shortest_path
from splitter.ir.names import NAME

LOCAL = re.compile(rf"%{NAME}")
_LABEL = re.compile(rf"({NAME}):")
_DEFINITION = re.compile(rf"  (%{NAME}) = ")
_TARGET = re.compile(rf"label (%{NAME})")
_INCOMING = re.compile(rf"\[ (%{NAME}), (%{NAME}) \]")
_ARGUMENT = re.compile(rf" (%{NAME})(?=, |\)[^,]*$)")


class PrintedFunction:
    """Instructions go by their position in `lines`, and values and blocks by their refs."""

    def __init__(self, text: str) -> None:
        self.header, _, rest = text.partition("\n")
        self.lines: list[str] = []
        self.block_of: list[str] = []
        self.definitions: dict[str, int] = {}
        block = ""
        for line in rest.replace("\n          ", " ").split("\n"):  # an invoke or a landingpad is one line
            if line.startswith("    #dbg_") or "@llvm.dbg." in line:
                continue
            if line.startswith("  "):
                if defined := _DEFINITION.match(line):
                    self.definitions[defined[1]] = len(self.lines)
                self.lines.append(line)
                self.block_of.append(block)
            elif label := _LABEL.match(line):
                block = f"%{label[1]}"

    def __contains__(self, ref: str) -> bool:
        return ref in self.definitions or ref in self.arguments

    @cached_property
    def arguments(self) -> list[str]:
        return _ARGUMENT.findall(self.header.partition(" personality ")[0])

    def definition(self, ref: str) -> str:
        """What follows the `=`. Empty for an argument."""
        return self.lines[self.definitions[ref]].partition(" = ")[2] if ref in self.definitions else ""

    @cached_property
    def mentions(self) -> dict[str, list[int]]:
        """Of each value, apart from its definition."""
        found = defaultdict(list)
        for position, line in enumerate(self.lines):
            for ref in LOCAL.findall(line):
                if self.definitions.get(ref) != position:
                    found[ref].append(position)
        return dict(found)

    def markers(self, ref: str, kind: str) -> list[int]:
        return [each for each in self.mentions.get(ref, ()) if f"@llvm.lifetime.{kind}" in self.lines[each]]

    def suspend_outlived_by(self, ref: str) -> str:
        """The first suspend that can come between the start of its life and a use or the end. Empty if none does."""
        starts = self.markers(ref, "start") or [self.definitions.get(ref, 0)]
        homes = {self.block_of[position] for position in starts}
        uses = {block for each in self.mentions.get(ref, ()) if each not in starts for block in self._uses(ref, each)}
        needed = reachable(self._predecessors, uses & self._graph.keys(), avoiding=homes)

        def onward(block: str) -> list[str]:
            return [successor for successor in self._graph[block] if successor in needed]

        path = shortest_path(onward, sorted(homes), lambda block: block in self._suspends and bool(onward(block)))
        return self._suspends[path[-1]] if path else ""

    def _uses(self, ref: str, position: int) -> list[str]:
        line = self.lines[position]
        if " = phi " in line:
            return [source for value, source in _INCOMING.findall(line) if value == ref]
        return [self.block_of[position]]

    @cached_property
    def _graph(self) -> dict[str, list[str]]:
        graph: dict[str, list[str]] = {block: [] for block in self.block_of}
        for line, block in zip(self.lines, self.block_of, strict=True):
            if "label %" in line:
                graph[block] += filter(graph.__contains__, _TARGET.findall(line))
        return graph

    @cached_property
    def _predecessors(self) -> dict[str, list[str]]:
        return reversed_graph(self._graph)

    @cached_property
    def _suspends(self) -> dict[str, str]:
        """By their blocks."""
        defined = self.definitions.items()
        return {
            self.block_of[position]: ref for ref, position in defined if "@llvm.coro.suspend(" in self.lines[position]
        }
