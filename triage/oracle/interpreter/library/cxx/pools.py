"""The bookkeeping of std::pmr's pool resources. It asks the upstream resource for the same blocks as the real one, its
own tables included, since programs count those."""

from __future__ import annotations

import heapq
from bisect import bisect_left
from collections.abc import Callable
from typing import NamedTuple

from splitter.ir.layout import align_up

from ...halts import UndefinedBehaviour, UndefinedKind

_BLOCK_SIZES = [8, 16, 24, 32, 48, 64, 80, 96, 112, 128, 192, 256, 320, 384, 448, 512, 768, 1024, 1536, 2048, 3072]
_BLOCK_SIZES += [1 << power for power in (12, 13, 14, 15, 16, 17, 20, 21, 22)]
_USUAL_BLOCKS, _MOST_BLOCKS, _USUAL_LARGEST, _BIG_UNIT = 16384, (1 << 19) - 1, 4096, 64
#: The sizes of the entries in the real one's tables.
_POOL_ENTRY, _CHUNK_ENTRY, _BIG_ENTRY, _THREAD_ENTRY = 24, 24, 16, 32


class Block(NamedTuple):
    address: int
    size: int
    align: int


class Upstream(NamedTuple):
    allocate: Callable[[int, int], Block]
    free: Callable[[Block], object]


class _Table:
    """A vector that grows in the upstream's memory."""

    def __init__(self, upstream: Upstream, entry_size: int, grown: Callable[[int], int]) -> None:
        self._upstream, self._entry_size, self._grown = upstream, entry_size, grown
        self._room: Block | None = None

    def make_room(self, count: int) -> None:
        capacity = self._room.size // self._entry_size if self._room else 0
        if count > capacity:
            larger = self._upstream.allocate(self._grown(capacity) * self._entry_size, 8)
            self.release()
            self._room = larger

    def release(self) -> None:
        if self._room:
            self._upstream.free(self._room)
        self._room = None


class _Pool:
    """Blocks of one size."""

    def __init__(self, upstream: Upstream, size: int, most_blocks: int) -> None:
        self._upstream, self._size, self._most_blocks = upstream, size, most_blocks
        self._next_count = int(min(max(16, 1024 // size), most_blocks) * (1 - 1 / (8 * size)))
        #: Each with a heap of its free blocks.
        self._chunks: list[tuple[Block, list[int]]] = []
        self._table = _Table(upstream, _CHUNK_ENTRY, lambda capacity: capacity * 3 // 2 or 8)
        self.taken: dict[int, list[int]] = {}

    def allocate(self) -> int:
        free = next((free for _, free in self._chunks[-1:] + self._chunks if free), None) or self._add_chunk()
        address = heapq.heappop(free)
        self.taken[address] = free
        return address

    def _add_chunk(self) -> list[int]:
        count, size = self._next_count, self._size
        chunk = self._upstream.allocate(count * size + align_up(count, 64) // 8, 1 << (size - 1).bit_length())
        self._table.make_room(len(self._chunks) + 1)
        self._chunks.append((chunk, list(range(chunk.address, chunk.address + count * size, size))))
        self._next_count = min(2 * count, self._most_blocks)
        return self._chunks[-1][1]

    def release(self) -> None:
        for chunk, _ in self._chunks:
            self._upstream.free(chunk)
        self._table.release()


class Pools:
    """One resource. A synchronized one has pools for each thread, and a set that belongs to none."""

    def __init__(self, upstream: Upstream, most_blocks: int, largest: int, is_synchronized: bool) -> None:
        self._upstream, self._is_synchronized = upstream, is_synchronized
        self.most_blocks = min(align_up(most_blocks, 4) or _USUAL_BLOCKS, _MOST_BLOCKS)
        self.largest = max(_BIG_UNIT, min(align_up(largest, 8) or _USUAL_LARGEST, _BLOCK_SIZES[-1]))
        self._sizes = [*_BLOCK_SIZES[: bisect_left(_BLOCK_SIZES, self.largest)], self.largest]
        #: By thread, each with the upstream's blocks that describe it.
        self._sets: dict[int | None, tuple[list[_Pool], list[Block]]] = {}
        self._big: dict[int, Block] = {}
        self._big_table = _Table(upstream, _BIG_ENTRY, lambda capacity: 2 * capacity or 1)
        if is_synchronized:
            self._set_of(None)

    def _set_of(self, thread: int | None) -> list[_Pool]:
        if thread not in self._sets:
            sizes = [_THREAD_ENTRY] * self._is_synchronized + [_POOL_ENTRY * len(self._sizes)]
            tables = [self._upstream.allocate(size, 8) for size in sizes]
            self._sets[thread] = ([_Pool(self._upstream, size, self.most_blocks) for size in self._sizes], tables)
        return self._sets[thread][0]

    def allocate(self, size: int, align: int, thread: int) -> int:
        if max(size, align) > self.largest:
            self._big_table.make_room(len(self._big) + 1)
            block = self._upstream.allocate(align_up(size, _BIG_UNIT), align)
            self._big[block.address] = block
            return block.address
        if self._is_synchronized:
            self._set_of(None)
        pools = self._set_of(thread if self._is_synchronized else None)
        return pools[bisect_left(self._sizes, max(size, align))].allocate()

    def free(self, address: int, size: int, align: int) -> None:
        if max(size, align) > self.largest and address in self._big:
            self._upstream.free(self._big.pop(address))
            return
        index = bisect_left(self._sizes, max(size, align))
        for pools, _ in self._sets.values():
            if index < len(pools) and address in pools[index].taken:
                heapq.heappush(pools[index].taken.pop(address), address)
                return
        raise UndefinedBehaviour(
            UndefinedKind.BAD_FREE, "gives a pool resource a block that it has not lent, or not of this size"
        )

    def release(self) -> None:
        for pools, tables in self._sets.values():
            for pool in pools:
                pool.release()
            for table in reversed(tables):
                self._upstream.free(table)
        for block in self._big.values():
            self._upstream.free(block)
        self._big_table.release()
        self._sets.clear()
        self._big.clear()
