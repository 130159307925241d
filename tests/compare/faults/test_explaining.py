import glob
import re
from dataclasses import replace

import pytest

import splitter
from splitter.ir.module import Module
from splitter.versions import name_values, translate
from tests.llvm import compiled, opt, opt_split
from triage.compare.faults.explaining import explain
from triage.compare.faults.landmarks import landmarks
from triage.outputs.coroutines import split_coroutines
from triage.running.results import VerifierFailure
from triage.sandbox import children

DOMINANCE = "Instruction does not dominate all uses!"
FUNCLET = "Unwind edges out of a funclet pad must have the same unwind dest"


def module(body):
    return (
        f"define void @f(i1 %c) personality ptr @__CxxFrameHandler3 {{\nentry:\n{body}\n}}\n"
        "declare i32 @g()\ndeclare void @use(i32)\ndeclare i32 @__CxxFrameHandler3(...)\n"
    )


def explained(body):
    """Whatever the real verifier says first, explained; None if it says nothing."""
    text = module(body)
    message = opt(text, "-passes=verify", "-disable-output").stderr.partition("\n")[0]
    found = explain(
        text,
        [VerifierFailure(message, "f")]
        if message
        else [VerifierFailure(DOMINANCE, "f"), VerifierFailure(FUNCLET, "f")],
    )
    assert len(found) == bool(message), message
    return found[0] if found else None


def words(picture):
    return [text.words for box in picture.boxes for text in box.texts]


def test_a_use_on_a_path_around_its_definition():
    explanation = explained("""
        br i1 %c, label %left, label %right
      left:
        %x = call i32 @g()
        br label %join
      right:
        br label %join
      join:
        call void @use(i32 %x)
        ret void""")
    assert [hop.block for hop in explanation.path] == ["%entry", "%right", "%join"]
    assert [(exhibit.role, exhibit.line) for exhibit in explanation.exhibits] == [("Definition", 6), ("Use", 11)]
    assert set(words(explanation.picture)) == {"%entry", "%right", "%join", "uses %x", "%left", "defines %x"}
    assert sum(arrow.is_at_fault for arrow in explanation.picture.arrows) == 2


@pytest.mark.parametrize(
    ("body", "sentence"),
    [
        ("call void @use(i32 %x)\n%x = call i32 @g()\nret void", "%x is used in %entry before it is defined there."),
        (
            "%x = invoke i32 @g() to label %on unwind label %pad\non:\nret void\n"
            'pad:\n%p = cleanuppad within none []\ncall void @use(i32 %x) [ "funclet"(token %p) ]\nunreachable',
            "%x is the result of the invoke in %entry, but %pad is also reached when that unwinds.",
        ),
        (
            "br i1 %c, label %left, label %join\nleft:\n%x = call i32 @g()\nbr label %join\n"
            "join:\n%p = phi i32 [ %x, %left ], [ %x, %entry ]\nret void",
            "%x is defined in %left and the phi in %join takes it from %entry, which can be reached",
        ),
    ],
)
def test_each_way_to_miss_a_definition_has_its_sentence(body, sentence):
    assert explained(body).sentence.startswith(sentence)


NESTED = """
    invoke i32 @g() to label %done unwind label %outer
  outer:
    %o = cleanuppad within none []
    invoke i32 @g() [ "funclet"(token %o) ] to label %leave unwind label %inner
  inner:
    %i = cleanuppad within %o []
    cleanupret from %i unwind INNER
  leave:
    cleanupret from %o unwind to caller
  other:
    %x = cleanuppad within none []
    cleanupret from %x unwind to caller
  done:
    ret void"""


def test_an_edge_out_of_a_nested_pad_counts_for_the_pad_around_it():
    assert explained(NESTED.replace("INNER", "to caller")) is None
    explanation = explained(NESTED.replace("INNER", "label %other"))
    assert explanation.sentence == (
        "All unwind edges that leave the cleanuppad %o must go to one place, "
        "but the cleanupret in %inner goes to %other and the cleanupret in %leave goes to the caller."
    )
    assert all(arrow.is_unwind for arrow in explanation.picture.arrows if arrow.is_at_fault)


def test_a_function_of_300_blocks_is_drawn_with_a_few_boxes():
    def chain(name):
        step = "{0}{1}:\nstore i8 {2}, ptr %index.addr\nbr label %{0}{3}\n"
        return "".join(step.format(name, number, number % 100, number + 1) for number in range(150))

    explanation = explained(
        "%index.addr = alloca i8\nbr i1 %c, label %a0, label %b0\n"
        f"{chain('a')}a150:\n%x = call i32 @g()\nbr label %b150\n{chain('b')}b150:\ncall void @use(i32 %x)\nret void"
    )
    picture = explanation.picture
    assert explanation.blocks == 303 and len(picture.boxes) == 5
    assert "150 blocks, from %b0" in words(picture) and "suspends: 150" in words(picture)
    assert picture.width < 600 and picture.height < 600
    assert all(re.fullmatch(r"M[\d.,]+ C[\d., ]+", arrow.curve) for arrow in picture.arrows)


@pytest.mark.parametrize("version", [0, 22, 23], ids=["splitter", "22", "23"])
def test_marking_a_coroutine_done_is_no_suspend(version):
    text = name_values(compiled("generator", "-O0"))
    output = opt_split(translate(text, version).text, version) if version else splitter.split(text)
    coroutine = split_coroutines(Module(output))["_Z9fibonaccii"]
    notes = [note.words for each in landmarks(coroutine.functions[".resume"], coroutine).values() for note in each]
    assert "marks the coroutine done" in notes
    assert {note for note in notes if note.startswith("suspend")} == {"suspend 1"}


def test_a_graph_is_drawn_where_x11_and_glib_cannot_be_loaded(monkeypatch):
    """As on a bare Python image: of the system's libraries, the child can read those of C and C++ alone."""
    bare = ("ld-linux*", "libc.so*", "libm.so*", "libdl*", "libpthread*", "librt*", "libz.*", "libstdc++*", "libgcc_s*")
    bare += ("libffi*", "libcrypto*", "libbz2*", "liblzma*", "libpython*", "libexpat*")
    system = [path for name in bare for path in glob.glob(f"/usr/lib*/**/{name}")]
    *python_and_libraries, grants = children._launch()
    python = tuple(path for path in grants.read if not re.fullmatch("/usr/lib(64)?", path))
    grants = replace(grants, read=python, system=tuple(system))
    monkeypatch.setattr(children, "_launch", lambda: (*python_and_libraries, grants))
    monkeypatch.setattr(children, "_pool", children.Pool())
    text = module(
        "br i1 %c, label %a, label %b\na:\n%x = call i32 @g()\nbr label %b\nb:\ncall void @use(i32 %x)\nret void"
    )
    (explanation,) = children.call(explain, text, [VerifierFailure(DOMINANCE, "f")])
    children._pool._idle.pop().close()
    assert {"uses %x", "defines %x"} < set(words(explanation.picture))
