import dataclasses
import os
import signal
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from splitter.ir.errors import UnsupportedError
from triage.sandbox import children, processes
from triage.sandbox.children import call
from triage.sandbox.errors import ChildCrash, ChildOutOfMemory, ChildTimeout, InfrastructureError
from triage.sandbox.limits import MEGABYTE, Limits

INSIDE = str(Path(__file__).with_name("inside"))


@pytest.fixture
def inside(monkeypatch):
    """The module of functions to call, and a pool of its own whose children can import it."""
    python, libraries, grants = children._launch()
    launch = (python, [*libraries, INSIDE], dataclasses.replace(grants, read=(*grants.read, INSIDE)))
    monkeypatch.setattr(children, "_launch", lambda: launch)
    monkeypatch.setattr(children, "_pool", children.Pool())
    monkeypatch.syspath_prepend(INSIDE)
    yield __import__("called_in_children")
    for warm in children._pool._idle:
        warm.close()


def test_values_keep_their_types_both_ways(inside):
    line = call(inside.mirrored, inside.Line([inside.Point(1, 2)]))
    assert (line.points[0].x, line.label) == (2, "default")


@pytest.mark.parametrize("in_copy", [False, True])
@pytest.mark.parametrize("piece", ["", 'a "line"\n\0', "é\N{SNOWMAN}"])
def test_large_texts_arrive_as_they_were_sent(inside, piece, in_copy):
    text, data = piece * 500_000, bytes(range(256))
    assert call(inside.echoed, text, data, in_copy=in_copy) == (text, data, None, [len(text), 1 << 80])


def test_a_text_is_not_taken_for_another_type(inside):
    with pytest.raises(ChildCrash, match="did not return what it promises"):
        call(inside.broken_promise)


def test_a_child_is_used_again(inside):
    assert call(inside.process_id) == call(inside.process_id) != os.getpid()


def test_shares_are_worked_on_in_copies_and_a_failure_there_is_the_calls(inside):
    found = call(inside.divide_in_shares, [1, 2])
    assert [quotient for quotient, _ in found] == [1, 0.5]
    assert len({call(inside.process_id), *(process for _, process in found)}) == 3
    with pytest.raises(ChildCrash, match="ZeroDivisionError"):
        call(inside.divide_in_shares, [1, 0])


def test_what_a_function_prints_does_not_get_into_its_answer(inside):
    assert call(inside.chatter) == "answer"


def test_an_ir_error_keeps_its_class_and_place(inside):
    with pytest.raises(UnsupportedError) as raised:
        call(inside.decline)
    assert raised.value.diagnostic("f.ll") == "f.ll:3:7: error: cannot be split"


def test_another_exception_is_a_crash_and_retires_the_child(inside):
    first = call(inside.process_id)
    with pytest.raises(ChildCrash, match="ZeroDivisionError") as raised:
        call(inside.divide, 0)
    assert raised.value.frames == ("called_in_children.divide",)
    assert call(inside.process_id) != first


@pytest.mark.parametrize("native", [False, True])
def test_an_abort_is_a_crash_with_its_last_words(inside, native):
    call(inside.chatter)
    with pytest.raises(ChildCrash, match="SIGABRT") as raised:
        call(inside.abort, "farewell", native=native)
    assert raised.value.stderr == "farewell"


def test_a_native_call_leaves_nothing_behind(inside):
    call(inside.remember, "someone's", native=True)
    assert call(inside.remember, "mine", native=True) == ["mine"]


def test_a_call_in_a_copy_leaves_nothing_behind(inside):
    call(inside.remember, "someone's", in_copy=True)
    assert "someone's" not in call(inside.remember, "mine", in_copy=True)


def test_limits(inside):
    with pytest.raises(ChildTimeout, match=r"0\.2 s"):
        call(inside.sleep, 30, limits=Limits(seconds=0.2))
    with pytest.raises(ChildOutOfMemory, match="300 MB"):
        call(inside.hoard, 400, limits=Limits(memory=300 * MEGABYTE))
    assert call(inside.divide, 2) == 0.5


def test_a_child_that_has_grown_is_not_kept(inside):
    assert call(inside.hoard, 100) != call(inside.process_id)


def test_an_idle_child_that_died_is_replaced(inside):
    os.kill(call(inside.process_id), signal.SIGKILL)
    assert children._pool._idle[0].process.wait(5)
    assert call(inside.divide, 4) == 0.25


def test_a_busy_child_killed_from_outside_is_our_failure(inside):
    threading.Timer(0.1, os.kill, (call(inside.process_id), signal.SIGKILL)).start()
    with pytest.raises(InfrastructureError, match="SIGKILL"):
        call(inside.sleep, 30)


def test_calls_run_side_by_side_and_the_surplus_goes(inside):
    with ThreadPoolExecutor(4) as threads:
        assert len(set(threads.map(lambda _: call(inside.sleep, 0.5), range(4)))) == 4
    children._pool._shrink()
    assert len(children._pool._idle) == children.SPARE_CHILDREN


@pytest.mark.skipif(not processes.is_confining(), reason="this kernel has no Landlock")
def test_a_child_reads_no_data_and_reaches_no_one(inside, tmp_path):
    (tmp_path / "database.sqlite3").write_text("secret")
    for path in (tmp_path / "database.sqlite3", __file__):
        with pytest.raises(ChildCrash, match="PermissionError"):
            call(inside.read, str(path))
    with socket.create_server(("127.0.0.1", 0)) as listener, pytest.raises(ChildCrash, match="PermissionError"):
        call(inside.connect, listener.getsockname()[1])


def test_a_child_imports_nothing_from_the_working_directory(tmp_path):
    (tmp_path / "msgspec.py").write_text("raise SystemExit('a stray file was run')")
    program = (
        "from splitter.versions import name_values; from triage.sandbox.children import call\n"
        "print(call(name_values, 'text'))"
    )
    done = subprocess.run([sys.executable, "-P", "-c", program], cwd=tmp_path, capture_output=True, text=True)
    assert done.stdout == "text\n", done.stderr


@pytest.mark.parametrize("native", [False, True])
def test_code_that_does_not_load_is_our_failure(inside, native):
    with pytest.raises(InfrastructureError, match="No module named 'not_installed'"):
        call(inside.load, "not_installed", native=native)
