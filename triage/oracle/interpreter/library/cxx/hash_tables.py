"""How unordered containers hash bytes and choose their numbers of buckets, which together fix their order."""

import math
from bisect import bisect_left

from splitter.ir.types import I32

from ... import floats
from ...data import Datum, known, ones
from ...halts import NotModelled
from ...processor import Processor
from ..model import Model
from ..objects import Field, View
from .classes import on

#: What `bucket_count` gives after a `rehash`, as measured.
_SIZES = (
    2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41, 43, 47, 53, 59, 61, 67, 71, 73, 79, 83, 89, 97, 103, 109, 113,
    127, 137, 139, 149, 157, 167, 179, 193, 199, 211, 227, 241, 257, 277, 293, 313, 337, 359, 383, 409, 439, 467,
    503, 541, 577, 619, 661, 709, 761, 823, 887, 953, 1031, 1109, 1193, 1289, 1381, 1493, 1613, 1741, 1879, 2029,
    2179, 2357, 2549, 2753, 2971, 3209, 3469, 3739, 4027, 4349, 4703, 5087, 5503, 5953, 6427, 6949, 7517, 8123,
    8783, 9497, 10273, 11113, 12011, 12983, 14033, 15173, 16411, 17749, 19183, 20753, 22447, 24281, 26267, 28411,
    30727, 33223, 35933, 38873, 42043, 45481, 49201, 53201, 57557, 62233, 67307, 72817, 78779, 85229, 92203, 99733,
    107897, 116731, 126271, 136607, 147793, 159871, 172933, 187091, 202409, 218971, 236897, 256279, 277261, 299951,
    324503,
)  # fmt: skip
_FIRST_SIZE = 11
_MURMUR, _WORD = 0xC6A4A7935BD1E995, ones(64)


class _Policy(View):
    _load_factor = Field(0, I32)
    next_resize = Field(8)

    @property
    def load_factor(self) -> float:
        return floats.decode(self._load_factor & ones(32), "float")

    def next_size(self, least: Datum) -> int:
        if not known(least, "sizes a table by"):
            return 1
        if least > _SIZES[-1]:
            raise NotModelled("a hash table this large")
        size = _SIZES[bisect_left(_SIZES, least)]
        self.next_resize = math.floor(size * self.load_factor)
        return size

    def growth(self, buckets: Datum, elements: Datum, added: Datum) -> tuple[int, int]:
        """Whether the table has to grow, and to what size."""
        total = known(elements, "sizes a table by") + known(added, "sizes a table by")
        if total <= self.next_resize:
            return 0, 0
        least = max(total, 0 if self.next_resize else _FIRST_SIZE) / self.load_factor
        if least >= buckets:
            return 1, self.next_size(max(math.floor(least) + 1, 2 * buckets))
        self.next_resize = math.floor(buckets * self.load_factor)
        return 0, 0


def _mixed(value: int) -> int:
    value = value * _MURMUR & _WORD
    return value ^ value >> 47


def _hash_bytes(processor: Processor, start: Datum, size: Datum, seed: Datum) -> int:
    """MurmurHash64A."""
    data = processor.memory.defined_bytes(start, known(size, "hashes"))
    state = known(seed, "hashes") ^ size * _MURMUR & _WORD
    for offset in range(0, size, 8):
        word = int.from_bytes(data[offset : offset + 8], "little")
        state = (state ^ (_mixed(word) * _MURMUR if offset + 8 <= size else word)) * _MURMUR & _WORD
    processor.steps_left -= size // 8
    return _mixed(state ^ state >> 47)


MODELS: dict[str, Model] = {
    "_ZNKSt8__detail20_Prime_rehash_policy11_M_next_bktEm": on(_Policy, _Policy.next_size),
    "_ZNKSt8__detail20_Prime_rehash_policy14_M_need_rehashEmmm": on(_Policy, _Policy.growth),
    "_ZSt11_Hash_bytesPKvmm": _hash_bytes,
}
