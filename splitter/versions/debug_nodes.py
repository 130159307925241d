"""Debug info's nodes: the fields and list members that another LLVM does not take."""

import re
from collections.abc import Container

from splitter.versions.source import Edit, Source, regex

NODE = r"(!\d+)\s*=\s*(?:distinct\s+)?!DI"
LANGUAGES = {
    "Ada": "Ada95",
    "C": "C11",
    "C_plus_plus": "C_plus_plus_14",
    "Cobol": "Cobol85",
    "Fortran": "Fortran95",
    "OpenCL_C": "OpenCL",
    "Pascal": "Pascal83",
}


def drop_field(source: Source, name: str, node: str) -> None:
    """`!DILocation(line: 1, atomGroup: 2)` becomes `!DILocation(line: 1)`."""
    code = source.code
    spans = [found.span() for found in regex(rf"{node}\s*\([^()]*\)").finditer(code)] if node else [(0, len(code))]
    edits: list[Edit] = []
    for span in spans:
        for found in regex(rf"{name}:[^,()]*+(,?)").finditer(code, *span):
            mark = found.start() - 1
            while mark > 0 and code[mark].isspace():
                mark -= 1
            if code[mark] == ",":  # anything but a comma or a bracket comes before a label or a longer name
                edits.append((mark, found.start(1), ""))
            elif code[mark] == "(":
                edits.append((found.start(), found.end(), ""))
    source.edit(edits, f"the debug info field {name} is dropped")


def name_language(source: Source) -> None:
    """`sourceLanguageName: DW_LNAME_Rust` becomes `language: DW_LANG_Rust`."""
    source.substitute(
        r"sourceLanguageName:\s*DW_LNAME_(\w+)",
        lambda field: f"language: DW_LANG_{LANGUAGES.get(field[1], field[1])}",
        "sourceLanguageName becomes language",
    )


def release_imports(source: Source) -> None:
    """Takes a function's `using` declarations out of its `retainedNodes`, which held only variables and labels."""
    imports = _nodes(source.code, "ImportedEntity")
    _thin_out(source, "retainedNodes", imports, "a function's imported entities are dropped from its debug info")


def release_types(source: Source) -> None:
    """The same for its own types and static variables. What uses them still names them."""
    nodes = _nodes(source.code, r"GlobalVariableExpression|\w+Type")
    _thin_out(source, "retainedNodes", nodes, "a function's types and static variables are no longer listed with it")


def unlist_locals(source: Source) -> None:
    """Before LLVM 23, what is local to a function could be listed by its compile unit."""
    code = source.code
    scopes = _nodes(code, "Subprogram|LexicalBlock|LexicalBlockFile")

    def naming(kinds: str, field: str, targets: Container[str]) -> set[str]:
        pattern = rf"{NODE}(?:{kinds})\s*\([^()]*?\b{field}:\s*(!\d+)"
        return {node for node, target in regex(pattern).findall(code) if target in targets}

    local = naming("CompositeType|ImportedEntity|GlobalVariable", "scope", scopes)
    local |= naming("GlobalVariableExpression", "var", local)
    _thin_out(source, "enums|globals|imports", local, "what is local to a function leaves its compile unit's lists")


def give_subprograms_types(source: Source) -> None:
    """Before LLVM 23 a function's debug info could go without one."""
    without = r"(!DISubprogram\s*\()(?!(?>(?:[^()t]++|(?!\btype:)t)*)type:|\s*\))"
    typed = "type: !DISubroutineType(types: null)"
    source.substitute(without, lambda node: f"{node[1]}{typed}, ", "a subprogram without a type gets an empty one")
    null = r"(!DISubprogram\s*\([^()]*?)\btype:\s*null"
    if "type: null" in source.code:
        source.substitute(null, lambda node: node[1] + typed, "a subprogram's null type becomes an empty one")


def _nodes(code: str, kinds: str) -> set[str]:
    return set(regex(rf"{NODE}(?:{kinds})\b").findall(code))


def _thin_out(source: Source, fields: str, unwanted: set[str], description: str) -> None:
    """Takes nodes out of the lists that are the values of those fields."""
    if not unwanted:
        return
    lists = set(regex(rf"(?:{fields}):\s*(!\d+)").findall(source.code))

    def thinned(node: re.Match[str]) -> str:
        if node[2] and node[2] not in lists:
            return node[0]
        members = [member.strip() for member in node[3].split(",")]
        if unwanted.isdisjoint(members):
            return node[0]
        return f"{node[1]}{', '.join(member for member in members if member not in unwanted)}}}"

    source.substitute(r"((!\d+)\s*=\s*(?:distinct\s+)?!\{)([^{}]*)\}", thinned, description)
    source.substitute(rf"((?:{fields}):\s*()!\{{)([^{{}}]*)\}}", thinned, description)
