"""The parts of libstdc++'s map, set and list that are not in its headers.

A red-black tree hangs from a header, whose parent is the root and whose children are the first and the last node.
"""

from splitter.ir.types import I32

from ..data import Datum, known
from ..processor import Processor
from .model import Model, succeed

_PARENT, _LEFT, _RIGHT = 1, 2, 3
_NEXT, _PREVIOUS = 0, 1
_RED, _BLACK = 0, 1


class _Links:
    def __init__(self, processor: Processor) -> None:
        self._processor = processor

    def __getitem__(self, place: tuple[Datum, int]) -> int:
        self._processor.spend(1)
        return known(self._processor.memory.load(self._address(*place)), "follows")

    def __setitem__(self, place: tuple[Datum, int], target: Datum) -> None:
        self._processor.memory.store(self._address(*place), target)

    def _address(self, node: Datum, link: int) -> int:
        return known(node, "follows") + link * self._processor.memory.pointer_size

    def farthest(self, node: int, side: int) -> int:
        while child := self[node, side]:
            node = child
        return node

    def is_red(self, node: int) -> bool:
        return bool(node) and self._processor.memory.load(node, I32) == _RED

    def paint(self, node: Datum, is_red: bool) -> None:
        self._processor.memory.store(node, _RED if is_red else _BLACK, I32)

    def is_header(self, node: int) -> bool:
        """The root is its parent's parent too, but it is black."""
        return self.is_red(node) and (not self[node, _PARENT] or self[self[node, _PARENT], _PARENT] == node)

    def neighbour(self, node: int, side: int) -> int:
        """The next node in order on that side; the header after the last, and the last before the header."""
        if self.is_header(node):
            return self[node, _RIGHT]
        if child := self[node, side]:
            return self.farthest(child, _other(side))
        parent = self[node, _PARENT]
        while self[parent, side] == node and not self.is_header(parent):
            node, parent = parent, self[parent, _PARENT]
        return parent

    def side_of(self, node: int, parent: int) -> int:
        return _LEFT if self[parent, _LEFT] == node else _RIGHT

    def attach(self, parent: int, side: int, child: int) -> None:
        self[parent, side] = child
        if child:
            self[child, _PARENT] = parent

    def replace(self, node: int, other: int, header: int) -> None:
        parent = self[node, _PARENT]
        self.attach(parent, _PARENT if parent == header else self.side_of(node, parent), other)

    def rotate(self, node: int, side: int, header: int) -> None:
        """The node sinks to that side."""
        risen = self[node, _other(side)]
        self.attach(node, _other(side), self[risen, side])
        self.replace(node, risen, header)
        self.attach(risen, side, node)


def _other(side: int) -> int:
    return _LEFT + _RIGHT - side


def _insert(processor: Processor, goes_left: Datum, node: Datum, parent: Datum, header: Datum) -> None:
    links, side = _Links(processor), _LEFT if goes_left else _RIGHT
    links.paint(node, is_red=parent != header)
    links[node, _PARENT], links[node, _LEFT], links[node, _RIGHT] = parent, 0, 0
    if parent == header:
        links[header, _PARENT] = links[header, _LEFT] = links[header, _RIGHT] = node
        return
    links[parent, side] = node
    if links[header, side] == parent:
        links[header, side] = node
    while (parent := links[node, _PARENT]) != header and links.is_red(parent):
        grandparent = links[parent, _PARENT]
        side = links.side_of(parent, grandparent)
        links.paint(grandparent, is_red=True)
        if not links.is_red(uncle := links[grandparent, _other(side)]):
            if links[parent, side] != node:
                links.rotate(parent, side, header)
            links.paint(links[grandparent, side], is_red=False)
            links.rotate(grandparent, _other(side), header)
            break
        links.paint(parent, is_red=False)
        links.paint(uncle, is_red=False)
        node = grandparent
    links.paint(links[header, _PARENT], is_red=False)


def _erase(processor: Processor, node: Datum, header: Datum) -> Datum:
    links = _Links(processor)
    left, right = links[node, _LEFT], links[node, _RIGHT]
    # A node with two children gives its place and its colour to its successor, whose own place goes instead.
    gone = links.farthest(right, _LEFT) if left and right else node
    child, parent, was_red = links[gone, _LEFT] or links[gone, _RIGHT], links[gone, _PARENT], links.is_red(gone)
    links.replace(gone, child, header)
    if gone != node:
        links.replace(node, gone, header)
        links.paint(gone, links.is_red(node))
        for side in (_LEFT, _RIGHT):
            links.attach(gone, side, links[node, side])
    if not was_red:
        _restore_black(links, child, gone if parent == node else parent, header)
    root = links[header, _PARENT]
    for side in (_LEFT, _RIGHT):
        if links[header, side] == node:
            links[header, side] = links.farthest(root, side) if root else header
    return node


def _restore_black(links: _Links, node: int, parent: int, header: int) -> None:
    """The paths through `node`, which may be null, have one black node too few."""
    while parent != header and not links.is_red(node):
        side = links.side_of(node, parent)
        far = _other(side)
        if links.is_red(links[parent, far]):
            links.paint(links[parent, far], is_red=False)
            links.paint(parent, is_red=True)
            links.rotate(parent, side, header)
        sibling = links[parent, far]
        if not (links.is_red(links[sibling, side]) or links.is_red(links[sibling, far])):
            links.paint(sibling, is_red=True)
            node, parent = parent, links[parent, _PARENT]
            continue
        if not links.is_red(links[sibling, far]):
            links.rotate(sibling, far, header)
            sibling = links[parent, far]
        links.paint(sibling, links.is_red(parent))
        links.paint(parent, is_red=False)
        links.paint(links[sibling, far], is_red=False)
        links.rotate(parent, side, header)
        return
    if node:
        links.paint(node, is_red=False)


def _hook(processor: Processor, node: Datum, following: Datum) -> None:
    links = _Links(processor)
    previous = links[following, _PREVIOUS]
    links[node, _NEXT], links[node, _PREVIOUS] = following, previous
    links[previous, _NEXT] = links[following, _PREVIOUS] = node


def _unhook(processor: Processor, node: Datum) -> None:
    links = _Links(processor)
    following, previous = links[node, _NEXT], links[node, _PREVIOUS]
    links[previous, _NEXT], links[following, _PREVIOUS] = following, previous


def _transfer(processor: Processor, following: Datum, first: Datum, end: Datum) -> None:
    """Moves the nodes from `first` up to `end` before `following`."""
    links = _Links(processor)
    if following != end:
        joints = [
            (links[first, _PREVIOUS], end),
            (links[following, _PREVIOUS], first),
            (links[end, _PREVIOUS], following),
        ]
        for earlier, later in joints:
            links[earlier, _NEXT], links[later, _PREVIOUS] = later, earlier


def _reverse(processor: Processor, header: Datum) -> None:
    links, node = _Links(processor), None
    while node != header:
        node = node or header
        links[node, _NEXT], links[node, _PREVIOUS] = links[node, _PREVIOUS], links[node, _NEXT]
        node = links[node, _PREVIOUS]


def _swap(processor: Processor, one: Datum, other: Datum) -> None:
    links = _Links(processor)
    ends = {header: (links[header, _NEXT], links[header, _PREVIOUS]) for header in (one, other)}
    for header, donor in ((one, other), (other, one)):
        first, last = (header, header) if donor in ends[donor] else ends[donor]
        links[header, _NEXT], links[header, _PREVIOUS] = first, last
        links[first, _PREVIOUS] = links[last, _NEXT] = header


def _stepping(side: int) -> Model:
    return lambda processor, node: _Links(processor).neighbour(node, side)


MODELS: dict[str, Model] = {
    "_ZSt29_Rb_tree_insert_and_rebalancebPSt18_Rb_tree_node_baseS0_RS_": _insert,
    "_ZSt28_Rb_tree_rebalance_for_erasePSt18_Rb_tree_node_baseRS_": _erase,
    **{f"_ZSt18_Rb_tree_increment{pointer}St18_Rb_tree_node_base": _stepping(_RIGHT) for pointer in ("P", "PK")},
    **{f"_ZSt18_Rb_tree_decrement{pointer}St18_Rb_tree_node_base": _stepping(_LEFT) for pointer in ("P", "PK")},
    **{
        f"_ZNSaI{code}E{member}": succeed  # it has no state
        for code in "cw"
        for member in ("C1Ev", "C2Ev", "C1ERKS_", "C2ERKS_", "D1Ev", "D2Ev")
    },
    "_ZNSt8__detail15_List_node_base7_M_hookEPS0_": _hook,
    "_ZNSt8__detail15_List_node_base9_M_unhookEv": _unhook,
    "_ZNSt8__detail15_List_node_base11_M_transferEPS0_S1_": _transfer,
    "_ZNSt8__detail15_List_node_base10_M_reverseEv": _reverse,
    "_ZNSt8__detail15_List_node_base4swapERS0_S1_": _swap,
}
