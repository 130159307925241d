"""The parts of libstdc++'s map, set, list and string that are not in its headers.

Trees are not balanced: only their order can be seen. The header is the one red node, as iterators expect.
"""

from splitter.ir.types import I32

from ..data import Datum, known
from ..halts import OutOfSteps
from ..processor import Processor
from .model import Model

_PARENT, _LEFT, _RIGHT = 1, 2, 3
_NEXT, _PREVIOUS = 0, 1
_BLACK = 1


class _Links:
    def __init__(self, processor: Processor) -> None:
        self._machine = processor

    def __getitem__(self, place: tuple[Datum, int]) -> int:
        self._machine.steps_left -= 1
        if self._machine.steps_left < 0:
            raise OutOfSteps
        return known(self._machine.memory.load(self._address(*place)), "follows")

    def __setitem__(self, place: tuple[Datum, int], target: Datum) -> None:
        self._machine.memory.store(self._address(*place), target)

    def _address(self, node: Datum, link: int) -> int:
        return known(node, "follows") + link * self._machine.memory.pointer_size

    def farthest(self, node: int, side: int) -> int:
        while child := self[node, side]:
            node = child
        return node

    def neighbour(self, node: int, side: int) -> int:
        """The next node in order on that side; the header after the last, and the last before the header."""
        if self._machine.memory.load(node, I32) != _BLACK:
            return self[node, _RIGHT]
        if child := self[node, side]:
            return self.farthest(child, _LEFT + _RIGHT - side)
        parent = self[node, _PARENT]
        while self._machine.memory.load(parent, I32) == _BLACK and self[parent, side] == node:
            node, parent = parent, self[parent, _PARENT]
        return parent

    def replace(self, node: int, other: int, header: int) -> None:
        parent = self[node, _PARENT]
        self[parent, _PARENT if parent == header else _LEFT if self[parent, _LEFT] == node else _RIGHT] = other
        if other:
            self[other, _PARENT] = parent


def _insert(processor: Processor, goes_left: Datum, node: Datum, parent: Datum, header: Datum) -> None:
    links, side = _Links(processor), _LEFT if goes_left else _RIGHT
    processor.memory.store(node, _BLACK, I32)
    links[node, _PARENT], links[node, _LEFT], links[node, _RIGHT] = parent, 0, 0
    if parent == header:
        links[header, _PARENT] = links[header, _LEFT] = links[header, _RIGHT] = node
        return
    links[parent, side] = node
    if links[header, side] == parent:
        links[header, side] = node


def _erase(processor: Processor, node: Datum, header: Datum) -> Datum:
    links = _Links(processor)
    left, right = links[node, _LEFT], links[node, _RIGHT]
    if left and right:
        successor = links.farthest(right, _LEFT)
        links[successor, _LEFT], links[left, _PARENT] = left, successor
    links.replace(node, right or left, header)
    root = links[header, _PARENT]
    for side in (_LEFT, _RIGHT):
        links[header, side] = links.farthest(root, side) if root else header
    return node


def _hook(processor: Processor, node: Datum, following: Datum) -> None:
    links = _Links(processor)
    previous = links[following, _PREVIOUS]
    links[node, _NEXT], links[node, _PREVIOUS] = following, previous
    links[previous, _NEXT] = links[following, _PREVIOUS] = node


def _unhook(processor: Processor, node: Datum) -> None:
    links = _Links(processor)
    following, previous = links[node, _NEXT], links[node, _PREVIOUS]
    links[previous, _NEXT], links[following, _PREVIOUS] = following, previous


def _nothing(processor: Processor, *ignored: Datum) -> None:
    """std::allocator<char> has no state."""


def _stepping(side: int) -> Model:
    return lambda processor, node: _Links(processor).neighbour(node, side)


MODELS: dict[str, Model] = {
    "_ZSt29_Rb_tree_insert_and_rebalancebPSt18_Rb_tree_node_baseS0_RS_": _insert,
    "_ZSt28_Rb_tree_rebalance_for_erasePSt18_Rb_tree_node_baseRS_": _erase,
    **{f"_ZSt18_Rb_tree_increment{pointer}St18_Rb_tree_node_base": _stepping(_RIGHT) for pointer in ("P", "PK")},
    **{f"_ZSt18_Rb_tree_decrement{pointer}St18_Rb_tree_node_base": _stepping(_LEFT) for pointer in ("P", "PK")},
    **{f"_ZNSaIcE{member}": _nothing for member in ("C1Ev", "C2Ev", "C1ERKS_", "C2ERKS_", "D1Ev", "D2Ev")},
    "_ZNSt8__detail15_List_node_base7_M_hookEPS0_": _hook,
    "_ZNSt8__detail15_List_node_base9_M_unhookEv": _unhook,
}
