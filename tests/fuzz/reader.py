"""Fuzzes the reader, the rules and the splitter with atheris: `python -m tests.fuzz.reader -max_total_time=600`.

Whatever the input, only IRError may be raised.
"""

import contextlib
import importlib
import pkgutil

import atheris

with atheris.instrument_imports(include=["splitter"]):
    import splitter

    for found in pkgutil.walk_packages(splitter.__path__, "splitter."):  # these are otherwise imported late, and unseen
        importlib.import_module(found.name)

from splitter.ir.module import Module
from splitter.rules import check as check_rules
from tests.fuzz.mutation import fuzz


def read_all(text):
    module = Module(text)
    for name in module.names("@"):
        function = module.function(name)
        _ = module.variable(name) if function is None else (function.attributes, function.blocks)
    for name in module.names("%"):
        module.layout.size(module.named_type(name))
    module.text()


def check(data):
    text = data.decode(errors="replace")
    for job in (read_all, check_rules, splitter.split_and_explain):
        with contextlib.suppress(splitter.IRError):
            job(text)


if __name__ == "__main__":
    fuzz(check)
