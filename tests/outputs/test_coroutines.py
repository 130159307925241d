import functools

import pytest

import splitter
from splitter.ir.module import Module
from splitter.versions import name_values, translate
from tests.llvm import CORPUS, compiled, opt_split
from triage.compare import compare
from triage.outputs.coroutines import split_coroutines
from triage.outputs.names import coroutine_of, value_behind
from triage.outputs.summary import frame_sizes

LOCALS = """
%pair = type { i64, i32 }
define ptr @f(i64 %x, i16 %y) presplitcoroutine {
entry:
  %local = alloca %pair, align 8
  %buffer = alloca [24 x i8], align 8
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %frame = call ptr @llvm.coro.begin(token %id, ptr %memory)
  call void @use(ptr %local, ptr %buffer, i64 0, i16 0)
  %first = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %first, label %end [ i8 0, label %resumed  i8 1, label %end ]
resumed:
  %member = getelementptr %pair, ptr %local, i32 0, i32 1
  call void @use(ptr %member, ptr %buffer, i64 %x, i16 %y)
  %final = call i8 @llvm.coro.suspend(token none, i1 true)
  br label %end
end:
  call void @llvm.coro.end(ptr %frame, i1 false, token none)
  ret ptr %frame
}
declare ptr @malloc(i64)
declare void @use(ptr, ptr, i64, i16)
"""


def split_by(text, version):
    return opt_split(translate(text, version).text, version) if version else splitter.split(text)


@functools.cache
def source(name):
    is_program = (CORPUS / "programs" / f"{name}.cpp").exists()
    return name_values(compiled(name, "-O0") if is_program else (CORPUS / "cases" / f"{name}.ll").read_text())


def facts(output):
    return {
        name: (
            sorted(each.clones),
            each.suspend_points,
            each.tail_calls,
            each.frame_size,
            [(slot.offset, slot.values) for slot in each.frame.slots if slot.values],
        )
        for name, each in split_coroutines(Module(output)).items()
    }


@pytest.mark.parametrize("version", [0, 23], ids=["splitter", "23"])
@pytest.mark.parametrize("name", ["generator", "early_destroy", "retcon-rematerialised-yield"])
def test_all_outputs_of_one_input_read_alike(name, version):
    expected = facts(split_by(source(name), 22))
    assert expected and facts(split_by(source(name), version)) == expected


def test_slots_keep_their_names_types_and_sizes_without_a_frame_type():
    output = split_by(LOCALS, 23)
    coroutine = split_coroutines(Module(output))["f"]
    assert (coroutine.type_name, coroutine.suspend_points, coroutine.frame.size) == ("", 2, 64)
    assert {slot.values: (slot.type, slot.size) for slot in coroutine.frame.slots} == {
        ("resume",): ("ptr", 8),
        ("destroy",): ("ptr", 8),
        ("%local",): ("%pair", 12),
        ("%buffer",): ("", 24),
        ("%x",): ("i64", 8),
        ("%y",): ("i16", 2),
        ("index",): ("i1", 1),
    }


@pytest.mark.parametrize("version", [0, 22, 23], ids=["splitter", "22", "23"])
def test_a_run_and_a_comparison_give_an_async_frame_one_size(version):
    output = split_by(source("async-overaligned-spill-overruns-context"), version)
    compared = {each.name: each.a.frame.size for each in compare(output, output).coroutines}
    assert compared and frame_sizes(output) == compared


@pytest.mark.parametrize("clone", ["f", "f.resume", "f.resume.12", "f.destroy", "f.cleanup", "f.noalloc", "fTQ0_"])
def test_a_clone_is_known_by_its_name(clone):
    assert coroutine_of(clone) == "f"


@pytest.mark.parametrize("ref", ["%x.addr", "%x.addr.spill.addr", "%x.addr.reload.addr7", "%x.addr.reload.2"])
def test_a_spill_or_reload_is_known_by_its_value(ref):
    assert value_behind(ref) == "%x.addr"


def test_the_input_tells_the_type_of_a_local_that_is_only_reached_by_bytes():
    text = LOCALS.replace("%pair, ptr %local, i32 0, i32 1", "i8, ptr %local, i64 8").replace("[24 x i8]", "i32, i32 6")
    output = Module(split_by(text, 23))
    for given, types in [(None, ["", ""]), (Module(text), ["%pair", "[6 x i32]"])]:
        slots = {slot.values: slot for slot in split_coroutines(output, given)["f"].frame.slots}
        assert [(slots[name,].type, slots[name,].size) for name in ("%local", "%buffer")] == [
            (types[0], 12),
            (types[1], 24),
        ]
