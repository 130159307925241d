"""A report of C++ with all of its files, as one text: how a command hands it to a server."""

import msgspec

from splitter.ir.errors import IRError
from triage.clang import allowed
from triage.clang.unit import Unit, source_path

from .report import Report

START = b'{"type":"corotriage unit 1",'


class Parcel(msgspec.Struct, tag="corotriage unit 1"):
    unit: Unit
    notes: tuple[str, ...]
    first_line: int


def pack(report: Report) -> bytes:
    assert report.unit is not None
    return msgspec.json.encode(Parcel(report.unit, report.notes, report.first_line))


def unpack(data: bytes, passes: str) -> Report:
    """Anyone may have made it, so its flags are sifted like typed ones."""
    try:
        parcel = msgspec.json.decode(data, type=Parcel)
    except (msgspec.DecodeError, UnicodeError) as error:
        raise IRError(f"this translation unit is damaged: {error}") from None
    flags = allowed.sift(parcel.unit.flags.words).accepted()
    unit = parcel.unit
    unit = Unit(source_path(unit.path), unit.text, flags, unit.headers, unit.is_preprocessed)
    return Report(
        "", passes or flags.pipeline, tuple(note[:1000] for note in parcel.notes[:20]), unit, parcel.first_line
    )
