"""The memory resources of std::pmr."""

from __future__ import annotations

from functools import partial
from typing import NoReturn

from splitter.ir.layout import align_up

from ...data import Datum, known
from ...processor import Processor
from ..model import Declined, Model, succeed
from ..objects import Field, Static, View, address_of, call, number_from
from ..rtti import MONOTONIC, POOL, RESOURCE, SHARED_POOL, standard
from .classes import add_destructors, constructors, member, methods, on, vptr, vtable
from .errors import throw
from .pools import Block, Pools, Upstream

_ALLOCATE, _DEALLOCATE = 2, 3
_NEW_DELETE, _NULL, _DEFAULT = "NSt3pmr10new_deleteE", "NSt3pmr4nullE", "pmr.default"
_OPTIONS_AND_UPSTREAM = "RKNS_12pool_optionsEPNS_15memory_resourceE"
_CHUNK_FOOTER, _CHUNK_UNIT = 16, 64


def _upstream(processor: Processor, address: Datum) -> Upstream:
    resource = View(processor, address)
    return Upstream(
        lambda size, align: Block(number_from(resource.call_virtual(_ALLOCATE, size, align)), size, align),
        lambda block: resource.call_virtual(_DEALLOCATE, *block),
    )


class _Chunks(dict[int, list[Block]]):
    """What each monotonic resource has taken from its upstream."""


class _Monotonic(View):
    current, available, next_size, upstream, head = Field(8), Field(16), Field(24), Field(32), Field(56)

    def allocate(self, size: Datum, align: Datum) -> int:
        size = known(size, "sizes an allocation by") or 1
        padding = -self.current % known(align, "aligns an allocation by")
        if not self.current or padding + size > self.available:
            self.grow(size, align)
            padding = 0
        address = self.current + padding
        self.current, self.available = address + size, self.available - padding - size
        return address

    def grow(self, size: Datum, align: Datum) -> None:
        total = align_up(max(size, self.next_size) + _CHUNK_FOOTER, _CHUNK_UNIT)
        chunk = _upstream(self.processor, self.upstream).allocate(total, max(align, 16))
        # A resource is known by its newest chunk, since an optimiser may have moved the object itself.
        chunks = self.processor.state_of(_Chunks)
        chunks[chunk.address] = [chunk, *chunks.pop(self.head, [])]
        self.current = self.head = chunk.address
        self.available, self.next_size = total - _CHUNK_FOOTER, self.next_size * 3 // 2

    def release(self) -> None:
        for chunk in self.processor.state_of(_Chunks).pop(self.head, []):
            _upstream(self.processor, self.upstream).free(chunk)
        self.head = 0


class _AllPools(list[Pools]):
    pass


class _PoolResource(View):
    #: In the place of a pointer that inline code never reads.
    _number = Field(32)

    def construct(self, options: Datum, upstream: Datum, class_name: str) -> None:
        processor, known_pools = self.processor, self.processor.state_of(_AllPools)
        most_blocks, largest = (known(self.memory.load(options + offset), "sizes a pool by") for offset in (0, 8))
        pools = Pools(_upstream(processor, upstream), most_blocks, largest, class_name == SHARED_POOL)
        known_pools.append(pools)
        self.fill(vptr(class_name), pools.most_blocks, pools.largest, upstream, len(known_pools), 0, 0, 0, 0)

    @property
    def pools(self) -> Pools:
        known_pools = self.processor.state_of(_AllPools)
        if not 0 < self._number <= len(known_pools):
            raise Declined
        return known_pools[self._number - 1]

    def allocate(self, size: Datum, align: Datum) -> int:
        return self.pools.allocate(known(size, "sizes an allocation by"), align, self.processor.thread.number)

    def free(self, address: Datum, size: Datum, align: Datum) -> None:
        self.pools.free(known(address, "frees"), known(size, "sizes a delete by"), align)


def _refuse(processor: Processor, *ignored: Datum) -> NoReturn:
    throw(processor, standard("bad_alloc"))


def _set_default(processor: Processor, resource: Datum) -> Datum:
    earlier = processor.memory.load(address_of(processor, _DEFAULT))
    processor.memory.store(address_of(processor, _DEFAULT), resource or address_of(processor, _NEW_DELETE))
    return earlier


MODELS: dict[str, Model] = {
    "_ZNSt3pmr19new_delete_resourceEv": lambda processor: address_of(processor, _NEW_DELETE),
    "_ZNSt3pmr20null_memory_resourceEv": lambda processor: address_of(processor, _NULL),
    "_ZNSt3pmr20get_default_resourceEv": lambda processor: processor.memory.load(address_of(processor, _DEFAULT)),
    "_ZNSt3pmr20set_default_resourceEPNS_15memory_resourceE": _set_default,
    member(MONOTONIC, "13_M_new_bufferEmm"): on(_Monotonic, _Monotonic.grow),
    member(MONOTONIC, "18_M_release_buffersEv"): on(_Monotonic, _Monotonic.release),
}
STATICS = {
    _DEFAULT: Static([_NEW_DELETE], is_constant=False),
    **{name: Static([vptr(name)]) for name in (_NEW_DELETE, _NULL)},
}


def _add_resource(class_name: str, allocate: Model, deallocate: Model, destroy: Model = succeed) -> None:
    virtuals: dict[str, Model] = {
        member(class_name, "11do_allocateEmm"): allocate,
        member(class_name, "13do_deallocateEPvmm"): deallocate,
        member(class_name, "11do_is_equalERKNS_15memory_resourceE", "K"): lambda _, one, other: int(one == other),
    }
    MODELS.update(virtuals)
    add_destructors(MODELS, class_name, destroy)
    described_as = RESOURCE if class_name in (_NEW_DELETE, _NULL) else class_name
    STATICS[f"_ZTV{class_name}"] = vtable(class_name, *virtuals, described_as=described_as)


def _add_pool(class_name: str) -> None:
    release = MODELS[member(class_name, "7releaseEv")] = on(_PoolResource, lambda resource: resource.pools.release())
    _add_resource(class_name, on(_PoolResource, _PoolResource.allocate), on(_PoolResource, _PoolResource.free), release)
    construct = partial(_PoolResource.construct, class_name=class_name)
    MODELS.update(methods(class_name, _PoolResource, constructors({_OPTIONS_AND_UPSTREAM: construct})))


add_destructors(MODELS, RESOURCE, succeed)
_add_resource(_NULL, _refuse, succeed)
_add_resource(
    _NEW_DELETE,
    lambda processor, resource, size, align: call(processor, "_ZnwmSt11align_val_t", size, align),
    lambda processor, resource, address, size, align: call(processor, "_ZdlPvmSt11align_val_t", address, size, align),
)
_add_resource(MONOTONIC, on(_Monotonic, _Monotonic.allocate), succeed, on(_Monotonic, _Monotonic.release))
_add_pool(POOL)
_add_pool(SHARED_POOL)
