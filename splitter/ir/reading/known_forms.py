"""Instruction forms that have been read before, by their text."""

from ..instructions import Form

_MAX_SHARED = 4096
_MAX_SHARED_LENGTH = 250

# A form that names no type means the same in every module. Most modules use the same few hundred.
_shared: dict[str, Form] = {}


class KnownForms(dict[str, Form | None]):
    """One module's. An unknown text gives None."""

    def __missing__(self, text: str) -> Form | None:
        form = self[text] = _shared.get(text)
        return form

    def remember(self, text: str, form: Form) -> None:
        self[text] = form
        if len(text) <= _MAX_SHARED_LENGTH and not form.names_a_type:
            if len(_shared) >= _MAX_SHARED:
                _shared.clear()
            _shared[text] = form
