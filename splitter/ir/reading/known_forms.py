"""Instruction forms that have been read before, by their text."""

import re
from collections.abc import Callable

from ..instructions import Form
from ..names import NAME, canonical
from ..types import VOID, Type
from ..values import Global

_MAX_SHARED = 4096
_MAX_SHARED_LENGTH = 250

# What these step over or hold has no bearing on the rest of their form. `%_` is an operand of a new instruction.
_OF_NAMED_TYPE = re.compile(
    rf"((?:getelementptr(?: inbounds| nuw)*|alloca) )(%{NAME})(,(?>(?:[^%]++|%_(?![-\w.$]))*))", re.ASCII
)

# A form that names no type means the same in every module. Most modules use the same few hundred.
_shared: dict[str, Form] = {}
# Those that `_OF_NAMED_TYPE` matches, by what stands around the type.
# They lack the type, which would keep its module alive.
_models: dict[str, Form] = {}


class KnownForms(dict[str, Form | None]):
    """One module's. An unknown text gives None."""

    def __init__(self, named_type: Callable[[str], Type | None]) -> None:
        super().__init__()
        self._named_type = named_type
        #: The operands that name a global, which the module's functions share as they do the forms.
        self.globals: dict[str, Global] = {}

    def __missing__(self, text: str) -> Form | None:
        form = self[text] = _shared.get(text) or self._from_model(text)
        return form

    def _from_model(self, text: str) -> Form | None:
        parts = _OF_NAMED_TYPE.fullmatch(text)
        model = parts and _models.get(parts[1] + parts[3])
        if not parts or not model or not (type_ := self._named_type(canonical(parts[2]))):
            return None
        return _with_element(model, type_, parts[1] + parts[2] + model.stretches[0])

    def remember(self, text: str, form: Form) -> None:
        self[text] = form
        if not form.names_a_type:
            _keep(_shared, text, form)
        elif parts := _OF_NAMED_TYPE.fullmatch(text):
            _keep(_models, parts[1] + parts[3], _with_element(form, VOID, form.stretches[0][parts.end(2) :]))


def _keep(forms: dict[str, Form], text: str, form: Form) -> None:
    if len(text) <= _MAX_SHARED_LENGTH:
        if len(forms) >= _MAX_SHARED:
            forms.clear()
        forms[text] = form


def _with_element(model: Form, type_: Type, first_stretch: str) -> Form:
    """Of a getelementptr or an alloca."""
    form = Form()
    form.element_type, form.names_a_type = type_, True
    form.stretches = (first_stretch, *model.stretches[1:])
    form.opcode, form.type, form.flags, form.align = model.opcode, model.type, model.flags, model.align
    form.operand_types, form.named_types, form.constants = model.operand_types, model.named_types, model.constants
    return form
