"""Typed pointers, which fill older reports. LLVM 15 and 16 can keep them, and later versions read them as `ptr`."""

from splitter.versions.source import Edit, Source, regex
from splitter.versions.syntax import unbalanced, word

WRITES_PTR = r"@llvm\.coro\.(?:await\.suspend\.handle|is_in_ramp)|!coro\.outside\.frame|fneg\s*\("


def make_opaque_if_mixed(source: Source) -> None:
    """LLVM 15 rejects `ptr` once it has seen a typed pointer, and the other rewrites write `ptr`."""
    if source.mentions("ptr", word("ptr")) or regex(WRITES_PTR).search(source.code):
        make_opaque(source)


def make_opaque(source: Source) -> None:
    """`void (i8*)* %f` becomes `ptr %f`, and `i8 addrspace(1)* %p` becomes `ptr addrspace(1) %p`."""
    code = source.code
    backwards = code[::-1]  # a pointer type is known by its end, and `re` only reads forwards
    edits: list[Edit] = []
    position = 0
    while (star := backwards.find("*", position)) >= 0:
        position = _skip_type(code, backwards, star)
        start, end = len(code) - position, len(code) - star
        space = regex(r"\*\s*\)([^()]*)\(\s*ecapsrdda").match(backwards, star)
        pointer = f"ptr addrspace({space[1][::-1].strip()})" if space else "ptr"
        # Brackets and stars need no space around them, but a word does.
        before = " " if code[start - 1 : start].isalnum() else ""
        after = " " if regex(r"[-\w$.]").match(code, end) else ""
        edits.append((start, end, before + pointer + after))
    source.edit(edits, "typed pointers become ptr")
    _rename_intrinsics(source)


def _skip_type(code: str, backwards: str, position: int) -> int:
    """Passes stars, address spaces and parameter lists, and then the type that they follow."""
    part = regex(r'[\s*]*+(?:(\))|([\]}>])|"\d+"%|[-\w$.]++%?|)')
    while found := part.match(backwards, position):
        if not found.lastindex:
            return found.end()
        position = _skip_brackets(code, backwards, found.end() - 1)
        if found[2]:
            break
        if keyword := regex(r"\s*ecapsrdda").match(backwards, position):
            position = keyword.end()
    return position


def _skip_brackets(code: str, backwards: str, position: int) -> int:
    depth = 0
    for bracket in regex(r"[(\[{<)\]}>]").finditer(backwards, position):
        depth += 1 if bracket[0] in ")]}>" else -1
        if depth == 0:
            return bracket.end()
    raise unbalanced(code, len(code) - 1 - position)


def _rename_intrinsics(source: Source) -> None:
    """`@llvm.memcpy.p0i8.p0i8.i64` becomes `@llvm.memcpy.p0.p0.i64`. Where two would get one name, LLVM merges them."""
    name = r"@llvm\.[\w.]++"
    names = sorted(set(regex(name).findall(source.code)))
    taken = set(names)
    renamed = {}
    for old in names:
        new = regex(r"(\.p\d+)(?>(?:p\d+)*)[if]\d+\b").sub(r"\1", old)
        if new not in taken:
            taken.add(new)
            renamed[old] = new
    source.substitute(name, lambda found: renamed.get(found[0], found[0]), None)
