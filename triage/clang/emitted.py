"""The module as a front end emits it for us, and the two texts that are made from it.

It has two things that the user did not ask for. Line tables say where each instruction comes from; they are taken out
again before anything is compiled or judged. Use lists put each value's uses back in the order that they had in clang's
memory, which passes depend on; only that clang is given them. Instructions keep their line numbers in all three texts.
"""

import re

#: A remark that is asked for makes clang track locations, unless the flags ask for debug info anyway.
ADDITIONS = ("-Rpass=none-of-them", "-Xclang", "-emit-llvm-uselists")

_ONLY_LOCATIONS = re.compile(r"\n!\d+ = distinct !DICompileUnit\(.*, emissionKind: NoDebug")
_LOCATION = re.compile(r" !dbg !\d+")
_LOOP = re.compile(r", !llvm\.loop (!\d+)")
_DEBUG_NODE = re.compile(r'(!\d+) = (?:distinct )?(?:!DI|!\{i32 2, !"Debug Info Version")')
_LIST_OF_NODES = re.compile(r"((![\w.]+) = (?:distinct )?!\{)(!\d+(?:, !\d+)*)\}")
_USE_LIST = re.compile(r"\n[; ]*uselistorder.*")
_USE_LIST_OF_CONSTANT = re.compile(r"\n *uselistorder (?!ptr @|.* %[^ ]+, \{).*")


def for_compiling(emitted: str) -> str:
    """What that clang's passes get: the module of the user's own command."""
    text = emitted.partition("\n^0 = ")[0]  # the summary that link-time optimisation adds
    text = _USE_LIST_OF_CONSTANT.sub("\n", text)  # the line tables may have been among their users
    return _without_line_tables(text) if _ONLY_LOCATIONS.search(text) else text


def without_use_lists(text: str) -> str:
    return _USE_LIST.sub("\n", text)


def for_judging(emitted: str) -> str:
    return without_use_lists(for_compiling(emitted))


def _without_line_tables(text: str) -> str:
    start_of_metadata = text.index("\n!")
    start_of_code = max(text.find("\ndefine ", 0, start_of_metadata), 0)
    nodes = text[start_of_metadata:].split("\n")
    gone = {found[1] for node in nodes if (found := _DEBUG_NODE.match(node))}

    kept, bare_loops = [], set()
    for node in nodes:
        if found := _LIST_OF_NODES.fullmatch(node):
            members = [member for member in found[3].split(", ") if member not in gone]
            if members == [found[2]] and found[3] != found[2]:
                bare_loops.add(found[2])  # it said only where the loop starts and ends
            elif members:
                kept.append(f"{found[1]}{', '.join(members)}}}")
        elif not _DEBUG_NODE.match(node):
            kept.append(node)

    code = _LOCATION.sub("", text[start_of_code:start_of_metadata].replace(", !dbg !", " !dbg !"))
    if bare_loops:
        code = _LOOP.sub(lambda loop: "" if loop[1] in bare_loops else loop[0], code)
    return text[:start_of_code] + code + "\n".join(kept)
