"""Debug info's nodes: the fields and list members that an older LLVM does not know."""

import re

from splitter.versions.source import Edit, Source, regex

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
    code = source.code
    imports = set(regex(r"(!\d+)\s*=\s*(?:distinct\s+)?!DIImportedEntity").findall(code))
    retained = set(regex(r"retainedNodes:\s*(!\d+)").findall(code))

    def without_imports(node: re.Match[str]) -> str:
        if node[1] and node[1] not in retained:
            return node[0]
        members = [member.strip() for member in node[2].split(",")]
        if imports.isdisjoint(members):
            return node[0]
        kept = ", ".join(member for member in members if member not in imports)
        return f"{code[node.start() : node.start(2)]}{kept}}}"

    description = "a function's imported entities are dropped from its debug info"
    source.substitute(r"(!\d+)\s*=\s*(?:distinct\s+)?!\{([^{}]*)\}", without_imports, description)
    source.substitute(r"retainedNodes:\s*()!\{([^{}]*)\}", without_imports, description)
