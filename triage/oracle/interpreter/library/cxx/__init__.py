"""The compiled parts of libstdc++ whose objects the headers also work on, as 64-bit Linux lays them out."""

from .. import rtti
from . import (
    charconv,
    errors,
    hash_tables,
    ios,
    istreams,
    locales,
    memory_resources,
    ostreams,
    shared_pointers,
    streambufs,
    streams,
    strings,
)

_WITH_OBJECTS = (errors, ios, locales, memory_resources, shared_pointers, streambufs, streams)
_MODULES = (*_WITH_OBJECTS, charconv, hash_tables, istreams, ostreams, strings)

MODELS = {name: model for module in _MODULES for name, model in module.MODELS.items()}
STATICS = {name: static for module in (*_WITH_OBJECTS, rtti) for name, static in module.STATICS.items()}
