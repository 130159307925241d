"""malloc, operator new and their relatives. They are no events, since an optimiser may remove them."""

from ..data import Datum, known
from ..halts import UndefinedBehaviour, UndefinedKind, in_bytes
from ..memory import Allocation, State, Storage
from ..processor import Processor
from .model import Model

#: More than malloc promises, so that a front end which ignores coro.align is not mistaken for a misaligned slot.
_GENEROUS_ALIGNMENT = 256


class Heap(dict[Allocation, None]):
    """What has not been freed, with the oldest first."""


def malloc(processor: Processor, size: Datum, *ignored: Datum) -> int:
    return aligned_alloc(processor, _GENEROUS_ALIGNMENT, size)


def aligned_alloc(processor: Processor, align: Datum, size: Datum) -> int:
    size, align = known(size, "sizes an allocation by"), known(align, "aligns an allocation by")
    caller = processor.stack[-1]
    allocation = processor.memory.allocate(Storage.HEAP, size, max(align, 16), caller.site.call)
    allocation.activation = caller
    processor.state_of(Heap)[allocation] = None
    processor.charge(size)
    return allocation.base


def _new(processor: Processor, size: Datum, align: Datum = _GENEROUS_ALIGNMENT) -> int:
    processor.world.allocating(processor.stack[-1].site)
    return aligned_alloc(processor, align, size)


def _calloc(processor: Processor, count: Datum, size: Datum) -> int:
    total = known(count, "sizes an allocation by") * known(size, "sizes an allocation by")
    address = malloc(processor, total)
    processor.memory.write(address, bytes(total))
    return address


def _realloc(processor: Processor, old: Datum, size: Datum) -> int:
    address = malloc(processor, size)
    if known(old, "frees"):
        processor.memory.copy(address, old, min(size, processor.memory.reach(old, 0)[0].size))
        free(processor, old)
    return address


def _posix_memalign(processor: Processor, place: Datum, align: Datum, size: Datum) -> int:
    processor.memory.store(place, aligned_alloc(processor, align, size))
    return 0


def free(processor: Processor, address: Datum, *ignored: Datum) -> None:
    _sized_delete(processor, address, None)


def _sized_delete(processor: Processor, address: Datum, size: Datum, *ignored: Datum) -> None:
    if not known(address, "frees"):
        return
    allocation = processor.memory.find(address)
    is_foreign = allocation is not None and allocation.storage is Storage.OUTSIDE
    if allocation is None or not (is_foreign or (allocation.storage is Storage.HEAP and address == allocation.base)):
        what = "an address that belongs to nothing" if allocation is None else f"an address in {allocation}"
        raise UndefinedBehaviour(UndefinedKind.BAD_FREE, f"frees {what}, which no allocator gave", allocation)
    if allocation.state is State.GONE:
        raise UndefinedBehaviour(UndefinedKind.DOUBLE_FREE, f"frees {allocation} a second time", allocation)
    if size is not None and not is_foreign and known(size, "sizes a delete by") != allocation.size:
        detail = f"frees {allocation} as {in_bytes(size)}, but it has {allocation.size}"
        raise UndefinedBehaviour(UndefinedKind.WRONG_SIZE, detail, allocation)
    allocation.free()
    allocation.ended_at = processor.position()
    processor.state_of(Heap).pop(allocation, None)


def _aligned_malloc(processor: Processor, size: Datum, align: Datum, *ignored: Datum) -> int:
    return aligned_alloc(processor, align, size)


MODELS: dict[str, Model] = {
    "malloc": malloc,
    "calloc": _calloc,
    "realloc": _realloc,
    "aligned_alloc": aligned_alloc,
    "memalign": aligned_alloc,
    "posix_memalign": _posix_memalign,
    "_aligned_malloc": _aligned_malloc,
    "free": free,
    "_aligned_free": free,
}
for _new_name, _delete_name in (("_Znw", "_ZdlPv"), ("_Zna", "_ZdaPv")):
    MODELS |= {_delete_name + rest: free for rest in ("", "St11align_val_t", "RKSt9nothrow_t")}
    for _size in "mjy":
        MODELS |= {
            f"{_new_name}{_size}": _new,
            f"{_new_name}{_size}St11align_val_t": _new,
            f"{_new_name}{_size}RKSt9nothrow_t": malloc,
            f"{_new_name}{_size}St11align_val_tRKSt9nothrow_t": _aligned_malloc,
            f"{_delete_name}{_size}": _sized_delete,
            f"{_delete_name}{_size}St11align_val_t": _sized_delete,
        }
for _new_name, _delete_name in (("??2", "??3"), ("??_U", "??_V")):
    for _pointer, _size in (("PEAX", "_K"), ("PAX", "I")):
        MODELS |= {
            f"{_new_name}@YA{_pointer}{_size}@Z": _new,
            f"{_new_name}@YA{_pointer}{_size}W4align_val_t@std@@@Z": _new,
            f"{_delete_name}@YAX{_pointer}@Z": free,
            f"{_delete_name}@YAX{_pointer}W4align_val_t@std@@@Z": free,
            f"{_delete_name}@YAX{_pointer}{_size}@Z": _sized_delete,
            f"{_delete_name}@YAX{_pointer}{_size}W4align_val_t@std@@@Z": _sized_delete,
        }
