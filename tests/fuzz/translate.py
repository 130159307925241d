"""Fuzzes translation with atheris: `python -m tests.fuzz.translate -max_total_time=600`.

Whatever the input, only IRError may be raised, and no line may be lost.
"""

import atheris

with atheris.instrument_imports(include=["splitter"]):
    import importlib
    import pkgutil

    from splitter import versions
    from splitter.ir.errors import IRError

    for module in pkgutil.iter_modules(versions.__path__):  # these are otherwise imported late, and unseen
        importlib.import_module(f"{versions.__name__}.{module.name}")

from tests.fuzz.mutation import fuzz


def check(data):
    text = data.decode(errors="replace")
    for version in (15, 18, 22):
        try:
            translated = versions.translate(versions.name_values(text), version, exact=bool(len(data) % 2)).text
        except IRError:
            continue
        # A string that spans lines takes them along, if it is in a construct that is dropped.
        assert translated.count("\n") >= text.count("\n") or any(line.count('"') % 2 for line in text.split("\n"))


if __name__ == "__main__":
    fuzz(check)
