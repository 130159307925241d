"""Unnamed values, which LLVM numbers from 0 in each function, whether or not the text spells the number."""

from splitter.ir.dialects.source import Edit, Source, regex
from splitter.ir.dialects.syntax import functions


def name_coroutine_values(source: Source) -> None:
    code = source.code
    edits: list[Edit] = []
    for function in functions(code, r"@llvm\.coro\.(?:id|begin)"):
        text = code[function.start : function.end]
        values = set(regex(r"%(\d+)\s*=").findall(text)) | set(regex(r"%(\d+)").findall(code, *function.parameters))
        text = regex(r"%(\d+)\b").sub(lambda n: f"%v{n[1]}" if n[1] in values else f"%bb{n[1]}", text)  # noqa: B023
        text = regex(r"(?<![-\w$.])(\d+):").sub(r"bb\1:", text)
        edits.append((function.start, function.end, text))
    source.edit(edits, None)
