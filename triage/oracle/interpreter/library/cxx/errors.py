"""The standard exceptions, the functions that throw them, and error categories."""

from collections.abc import Callable
from functools import partial
from typing import NoReturn

from splitter.ir.types import I32

from ...data import Datum
from ...processor import Processor
from .. import exceptions, printing
from ..model import Model, succeed
from ..objects import Field, Static, View, address_of, delete, new, number_from
from ..rtti import CATEGORY, EXCEPTIONS, IOS_FAILURE, RESULT_BASE, standard
from ..stdlib import error_message
from .classes import Method, add_destructors, constructors, destructors, member, methods, on, vptr, vtable
from .strings import STRING, String

MODELS: dict[str, Model] = {}
STATICS: dict[str, Static] = {}

_WITH_MESSAGE = (standard("logic_error"), standard("runtime_error"))
_WITH_CODE = (standard("system_error"), standard("future_error"), IOS_FAILURE)
_FIXED_MESSAGES = {
    standard(name): name.encode() if name in ("bad_function_call", "bad_weak_ptr") else b"std::" + name.encode()
    for name in (
        *("exception", "bad_alloc", "bad_array_new_length", "bad_cast", "bad_typeid", "bad_exception"),
        *("bad_function_call", "bad_weak_ptr"),
    )
}
_HEADER = 24


class _Message(View):
    """What stands before the text of a message, which copies of an exception share."""

    other_owners = Field(16, I32)


class _Error(View):
    text = Field(8)

    def construct(self, class_name: str, message: bytes) -> None:
        header = _Message(self.processor, new(self.processor, _HEADER + len(message) + 1))
        header.fill(len(message), len(message), 0, message + b"\0")
        self.fill(vptr(class_name), header.address + _HEADER)

    @property
    def message(self) -> _Message:
        return _Message(self.processor, self.text - _HEADER)


def _release(message: _Message) -> None:
    message.other_owners -= 1
    if message.other_owners < 0:
        delete(message.processor, message.address)


def _copy(error: _Error, original: Datum, class_name: str) -> None:
    other = _Error(error.processor, original)
    other.message.other_owners += 1
    error.fill(vptr(class_name), other.text)


def _assign(error: _Error, original: Datum) -> Datum:
    other, earlier = _Error(error.processor, original), error.message
    other.message.other_owners += 1
    error.text = other.text
    _release(earlier)
    return error.address


def _root(class_name: str) -> str:
    """The class that defines its `what`."""
    is_root = class_name in _FIXED_MESSAGES or class_name in _WITH_MESSAGE
    return class_name if is_root else _root(EXCEPTIONS[class_name])


def throw(processor: Processor, class_name: str, message: bytes = b"", code: tuple[int, str] | None = None) -> NoReturn:
    error = _Error(processor, exceptions.allocate(processor, 32))
    if class_name in _FIXED_MESSAGES:
        error.fill(vptr(class_name))
    else:
        error.construct(class_name, message)
    if code:
        error.fill(*code, offset=16)
    descriptor, destructor = (address_of(processor, name) for name in (f"_ZTI{class_name}", destructors(class_name)[0]))
    exceptions.throw(processor, error.address, descriptor, destructor)


def _add_exception(class_name: str) -> None:
    what, thrower = member(_root(class_name), "4whatEv", "K"), "__throw_" + class_name.lstrip("St0123456789")
    STATICS[f"_ZTV{class_name}"] = vtable(class_name, what)
    if class_name in _FIXED_MESSAGES:
        STATICS[f"{what}.text"] = Static([_FIXED_MESSAGES[class_name] + b"\0"])
        MODELS[what] = lambda processor, error: address_of(processor, f"{what}.text")
        MODELS[f"_ZSt{len(thrower)}{thrower}v"] = lambda processor: throw(processor, class_name)
        add_destructors(MODELS, class_name, succeed)
        return
    MODELS[member(class_name, "4whatEv", "K")] = on(_Error, lambda error: error.text)
    add_destructors(MODELS, class_name, on(_Error, lambda error: _release(error.message)))
    if class_name in _WITH_CODE:
        return

    def throw_with(processor: Processor, text: Datum) -> NoReturn:
        throw(processor, class_name, processor.memory.string(text))

    MODELS[f"_ZSt{len(thrower)}{thrower}PKc"] = throw_with
    overloads: dict[str, Method] = {
        "PKc": lambda error, text: error.construct(class_name, error.memory.string(text)),
        f"RK{STRING}": lambda error, text: error.construct(class_name, String(error.processor, text).text),
    }
    for reference in ("RKS_", "OS_") if class_name in _WITH_MESSAGE else ():
        overloads[reference] = partial(_copy, class_name=class_name)
        MODELS[member(class_name, f"aSE{reference}")] = on(_Error, _assign)
    MODELS.update(methods(class_name, _Error, constructors(overloads)))


for _class_name in (standard("exception"), *EXCEPTIONS):
    _add_exception(_class_name)


# Error categories

_GENERIC, _SYSTEM, _FUTURE, _STREAM = (f"{name}.category" for name in ("generic", "system", "future", "iostream"))
_DEFAULT_CONDITION = 5
_FUTURE_ERRORS = {
    1: b"Future already retrieved",
    2: b"Promise already satisfied",
    3: b"No associated state",
    4: b"Broken promise",
}


class _Code(View):
    """An error_code or an error_condition."""

    value = Field(0, I32)
    category = Field(8)


def _int(value: Datum) -> int:
    return number_from(value, 32)


def _system_condition(processor: Processor, category: Datum, code: Datum) -> tuple[Datum, int]:
    is_portable = _int(code) == 0 or _int(code) in _PORTABLE_ERRORS
    return code, address_of(processor, _GENERIC) if is_portable else category


#: Linux has codes of its own in the gaps.
_PORTABLE_ERRORS = {*range(1, 15), *range(16, 41), 42, 43, *range(60, 64), 67, 71, 74, 75, 84, *range(88, 94), 95}
_PORTABLE_ERRORS |= {*range(97, 108), 110, 111, 113, 114, 115, 125, 130, 131}


def _has_condition(processor: Processor, category: Datum, code: Datum, condition: Datum) -> int:
    wanted = _Code(processor, condition)
    value, owner = View(processor, category).call_virtual(_DEFAULT_CONDITION, code)
    return int(_int(value) == wanted.value and owner == wanted.category)


def _has_code(processor: Processor, category: Datum, code: Datum, condition: Datum) -> int:
    given = _Code(processor, code)
    return int(given.category == category and given.value == _int(condition))


_CONDITION = member(CATEGORY, "23default_error_conditionEi", "K")
_HAS_CONDITION = member(CATEGORY, "10equivalentEiRKSt15error_condition", "K")
_HAS_CODE = member(CATEGORY, "10equivalentERKSt10error_codei", "K")


def _add_category(name: str, getter: str, message: Callable[[int], bytes], condition: str = _CONDITION) -> None:
    def write_message(processor: Processor, result: Datum, category: Datum, code: Datum) -> None:
        String.construct(processor, result, message(_int(code)))

    functions = [f"{name}.name", f"{name}.message", f"{name}.message", condition, _HAS_CONDITION, _HAS_CODE]
    STATICS[name] = Static([(f"{name}.vtable", 16)])
    STATICS[f"{name}.vtable"] = vtable(CATEGORY, *functions)
    STATICS[f"{name}.text"] = Static([name.partition(".")[0].encode() + b"\0"])
    MODELS[getter] = lambda processor: address_of(processor, name)
    MODELS[f"{name}.name"] = lambda processor, category: address_of(processor, f"{name}.text")
    MODELS[f"{name}.message"] = write_message


_add_category(_GENERIC, "_ZNSt3_V216generic_categoryEv", error_message)
_add_category(_SYSTEM, "_ZNSt3_V215system_categoryEv", error_message, f"{_SYSTEM}.condition")
_add_category(_FUTURE, "_ZSt15future_categoryv", lambda code: _FUTURE_ERRORS.get(code, b"Unknown error"))
_add_category(_STREAM, "_ZSt17iostream_categoryv", lambda code: b"iostream error" if code == 1 else b"Unknown error")
add_destructors(MODELS, CATEGORY, succeed)


def throw_ios_failure(processor: Processor, message: bytes) -> NoReturn:
    throw(processor, IOS_FAILURE, message + b": iostream error", (1, _STREAM))


def _throw_future_error(processor: Processor, code: Datum) -> NoReturn:
    throw(processor, standard("future_error"), b"std::future_error: " + _FUTURE_ERRORS[code], (code, _FUTURE))


def _throw_out_of_range(processor: Processor, template: Datum, *arguments: Datum) -> NoReturn:
    throw(processor, standard("out_of_range"), printing.formatted(processor, template, printing.given(arguments)))


def _drop_held_exception(processor: Processor, holder: Datum) -> None:
    exceptions.drop_reference(processor, View(processor, holder).address + 8)


_NESTED = standard("nested_exception")
STATICS[f"_ZTV{_NESTED}"] = vtable(_NESTED)
add_destructors(MODELS, _NESTED, _drop_held_exception)
add_destructors(MODELS, RESULT_BASE, _drop_held_exception)

MODELS |= {
    _CONDITION: lambda processor, category, code: (code, category),
    f"{_SYSTEM}.condition": _system_condition,
    _HAS_CONDITION: _has_condition,
    _HAS_CODE: _has_code,
    member(RESULT_BASE, "C2Ev"): lambda processor, result: View(processor, result).fill(0, 0),
    "_ZSt20__throw_system_errori": lambda processor, code: throw(
        processor, standard("system_error"), error_message(_int(code)), (code, _GENERIC)
    ),
    "_ZSt20__throw_future_errori": _throw_future_error,
    "_ZSt19__throw_ios_failurePKc": lambda processor, text: throw_ios_failure(processor, processor.memory.string(text)),
    "_ZSt24__throw_out_of_range_fmtPKcz": _throw_out_of_range,
    "__cxa_bad_cast": lambda processor: throw(processor, standard("bad_cast")),
    "__cxa_bad_typeid": lambda processor: throw(processor, standard("bad_typeid")),
    "__cxa_throw_bad_array_new_length": lambda processor: throw(processor, standard("bad_array_new_length")),
}
