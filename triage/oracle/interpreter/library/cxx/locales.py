"""The classic locale, which is the only one: its ctype facet, and the punctuation of numbers."""

from ...data import Datum, known
from ...halts import NotModelled
from ...processor import Processor
from ..characters import CLASS_TABLE, TABLE_START
from ..model import Model, refusing, succeed
from ..objects import Static, View, address_of
from .classes import member, vptr
from .strings import String

CTYPE, LOCALE = "ctype.facet", "locale.contents"
_CTYPE, _NUMPUNCT = "St5ctypeIcE", "NSt7__cxx118numpunctIcEE"
_FACETS = {_CTYPE: CTYPE, _NUMPUNCT: "numpunct.facet"}
_IDS = [f"@{member(facet, '2idE')}" for facet in _FACETS]
_SAME = bytes(range(256))
_refuse = refusing("locales other than the classic one")


def construct(processor: Processor, locale: Datum, *ignored: Datum) -> None:
    View(processor, locale).fill(LOCALE)


def _construct_named(processor: Processor, locale: Datum, name: Datum) -> None:
    if processor.memory.string(name) not in (b"C", b"POSIX"):
        _refuse(processor)
    construct(processor, locale)


def _index(processor: Processor, facet_id: Datum) -> int:
    name = processor.program.space.symbol_at(known(facet_id, "looks up"))
    if name not in _IDS:
        raise NotModelled(f"the facet of {name}")
    return _IDS.index(name)


def _mapping(name: str, table: bytes) -> dict[str, Model]:
    """The overloads for one character and for a range."""

    def on_range(processor: Processor, facet: Datum, start: Datum, end: Datum) -> Datum:
        processor.memory.write(start, processor.memory.defined_bytes(start, end - start).translate(table))
        return end

    return {
        f"{name}Ec": lambda processor, facet, byte: table[known(byte, "converts") & 0xFF],
        f"{name}EPcPKc": on_range,
    }


def _keep(processor: Processor, facet: Datum, first: Datum, *rest: Datum) -> Datum:
    """Widens or narrows one character, or a range, whose target comes last."""
    if len(rest) < 2:
        return first
    processor.memory.copy(rest[-1], first, rest[0] - first)
    return rest[0]


def _giving(text: bytes) -> Model:
    def give(processor: Processor, result: Datum, facet: Datum) -> None:
        String.construct(processor, result, text)

    return give


def _facet(name: str) -> Model:
    return lambda processor, locale: address_of(processor, name)


#: In the order of their vtables.
_OF_CTYPE: dict[str, Model] = _mapping("10do_toupper", _SAME.upper()) | _mapping("10do_tolower", _SAME.lower())
_OF_CTYPE |= dict.fromkeys(("8do_widenEc", "8do_widenEPKcS2_Pc", "9do_narrowEcc", "9do_narrowEPKcS2_cPc"), _keep)
_OF_NUMPUNCT: dict[str, Model] = {
    "16do_decimal_pointEv": lambda processor, facet: ord("."),
    "16do_thousands_sepEv": lambda processor, facet: ord(","),
    "11do_groupingEv": _giving(b""),
    "11do_truenameEv": _giving(b"true"),
    "12do_falsenameEv": _giving(b"false"),
}
_VIRTUALS = {_CTYPE: _OF_CTYPE, _NUMPUNCT: _OF_NUMPUNCT}

MODELS: dict[str, Model] = {
    **{member(facet, name, "K"): model for facet, models in _VIRTUALS.items() for name, model in models.items()},
    **{f"_ZNSt6localeC{kind}E{rest}": construct for kind in "12" for rest in ("v", "RKS_")},
    **{f"_ZNSt6localeC{kind}EPKc": _construct_named for kind in "12"},
    **{f"_ZNSt6localeD{kind}Ev": succeed for kind in "12"},
    "_ZNSt6localeaSERKS_": lambda processor, locale, other: locale,
    "_ZNKSt6localeeqERKS_": lambda processor, locale, other: 1,
    **{
        member(_NUMPUNCT, f"{len(name)}{name}Ev", "K"): _OF_NUMPUNCT[f"{len(name) + 3}do_{name}Ev"]
        for name in ("decimal_point", "thousands_sep", "grouping", "truename", "falsename")
    },
    "_ZNKSt6locale4nameB5cxx11Ev": _giving(b"C"),
    "_ZNSt6locale7classicEv": lambda processor: address_of(processor, "locale.classic"),
    "_ZNSt6locale5_ImplC1ERKS0_m": _refuse,
    "_ZNKSt6locale2id5_M_idEv": _index,
    **{f"_ZSt9use_facetI{facet}ERKT_RKSt6locale": _facet(name) for facet, name in _FACETS.items()},
    **{f"_ZSt15__try_use_facetI{facet}EPKT_RKSt6locale": _facet(name) for facet, name in _FACETS.items()},
}
STATICS = {
    "locale.classic": Static([LOCALE]),
    LOCALE: Static([0, "locale.facets", len(_FACETS)]),
    "locale.facets": Static([*_FACETS.values()]),
    # It ends with the tables of `widen` and `narrow`, and the flags which say that these change nothing.
    CTYPE: Static([vptr(_CTYPE), 1, 0, 0, 0, 0, (CLASS_TABLE, TABLE_START), b"\1" + _SAME + _SAME + b"\1"]),
    _FACETS[_NUMPUNCT]: Static([vptr(_NUMPUNCT), 1, 0]),
    **{
        f"_ZTV{facet}": Static([0, 0, 0, 0, *[member(facet, name, "K") for name in models]])
        for facet, models in _VIRTUALS.items()
    },
}
