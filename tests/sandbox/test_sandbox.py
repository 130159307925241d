import errno
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

from triage.sandbox import children, confinement, limits, orphans, processes
from triage.sandbox.errors import InfrastructureError
from triage.sandbox.limits import MEGABYTE, Limits
from triage.sandbox.processes import Grants

confining = pytest.mark.skipif(not processes.is_confining(), reason="this kernel has no Landlock")


def shell(script, *arguments, grants=None, **limits):
    return processes.run(
        ["/bin/bash", "-c", script, "bash", *map(str, arguments)], b"", grants or Grants(), Limits(**limits)
    )


def landlock_version():
    import landlockpy

    return landlockpy.abi_version()


def has_ended(pid):
    for _ in range(200):
        try:
            if Path(f"/proc/{pid}/stat").read_text().split()[2] == "Z":
                return True
        except OSError:
            return True
        time.sleep(0.01)
    return False


def test_input_goes_in_and_both_outputs_come_out():
    finished = processes.run(["/bin/sh", "-c", "cat; echo oh >&2; exit 3"], b"text\xff\0", Grants(), Limits())
    assert (finished.status, finished.stdout, finished.stderr) == (3, "text\ufffd\ufffd", "oh\n")


def test_a_long_text_is_whole_wherever_its_characters_are_cut():
    text = "\N{SNOWMAN}" * 1_000_000
    finished = processes.run(["/bin/sh", "-c", r"cat; printf '\342'"], text, Grants(), Limits())
    assert finished.stdout == f"{text}\ufffd"


def test_the_environment_is_empty(monkeypatch):
    monkeypatch.setenv("DATABASE_URL", "secret")
    assert processes.run(["/usr/bin/env"], b"", Grants(), Limits()).stdout == ""


@confining
def test_a_child_reads_only_what_it_is_granted(tmp_path):
    for name in ("database.sqlite3", "other-case.ll", "own.ll"):
        (tmp_path / name).write_text(name)
    finished = shell('cat "$@"', *tmp_path.iterdir(), grants=Grants(read=(str(tmp_path / "own.ll"),)))
    assert finished.stdout == "own.ll"
    assert finished.stderr.count("Permission denied") == 2


@confining
def test_a_grant_follows_its_path_to_a_new_file(tmp_path):
    granted, moved = tmp_path / "opt", tmp_path / "opt.old"
    grants = Grants(read=(str(granted),))
    granted.write_text("first")
    assert shell('cat "$@"', granted, grants=grants).stdout == "first"
    granted.rename(moved)
    granted.write_text("rebuilt")
    assert shell('cat "$@"', granted, moved, grants=grants).stdout == "rebuilt"


@pytest.mark.skipif(not processes.is_confining() or landlock_version() < 6, reason="Landlock cannot scope signals here")
def test_children_with_the_same_grants_are_kept_apart():
    with open(os.devnull, "r+b") as nothing:
        other = processes.Child(["/bin/sleep", "30"], (nothing.fileno(),) * 3, Grants(), Limits())
    try:
        assert "not permitted" in shell('kill -0 "$1"', other.pid).stderr
    finally:
        other.kill()


@confining
def test_a_child_writes_only_in_its_folder(tmp_path):
    (tmp_path / "own").mkdir()
    (tmp_path / "kept").write_text("kept")
    grants = Grants(read=(str(tmp_path),), write=(str(tmp_path / "own"),))
    shell('cd "$1"; echo > own/in; echo > out; echo > kept; rm kept; mkdir made', tmp_path, grants=grants)
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["in", "kept", "own"]
    assert (tmp_path / "kept").read_text() == "kept"


@confining
def test_a_child_cannot_connect():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        connect = f"exec 3<>/dev/tcp/127.0.0.1/{listener.getsockname()[1]}"
        assert subprocess.run(["/bin/bash", "-c", connect]).returncode == 0
        assert "Permission denied" in shell(connect).stderr


@confining
def test_the_caller_stays_free(tmp_path):
    shell("true")
    (tmp_path / "file").write_text("free")
    assert (tmp_path / "file").read_text() == "free"


def test_a_child_that_hangs_is_ended_with_all_that_it_started():
    finished = shell("sleep 30 & echo $!; wait", seconds=0.5)
    assert finished.timed_out
    assert has_ended(int(finished.stdout))


def test_a_flood_is_cut_off_and_not_kept():
    finished = shell("exec yes", output=MEGABYTE)
    assert (finished.flooded, finished.stdout) == (True, "")


def test_memory_is_limited():
    assert shell("ulimit -v", memory=300 * MEGABYTE).stdout == "307200\n"


def test_a_program_that_does_not_start_is_our_failure(tmp_path):
    with pytest.raises(InfrastructureError, match="did not start"):
        processes.run([str(tmp_path / "gone")], b"", Grants(), Limits())


def test_a_child_killed_from_outside_is_our_failure(monkeypatch):
    wait, killed = processes.Child.wait, set()

    def kill_then_wait(child, seconds):
        if child.pid not in killed:  # A child is waited for more than once, and its id is free once it has ended.
            killed.add(child.pid)
            threading.Timer(0.05, os.kill, (child.pid, signal.SIGKILL)).start()
        return wait(child, seconds)

    monkeypatch.setattr(processes.Child, "wait", kill_then_wait)
    with pytest.raises(InfrastructureError, match="from outside, by SIGKILL"):
        shell("exec sleep 30")


def test_a_full_disk_is_our_failure(monkeypatch):
    monkeypatch.setattr(processes, "scratch_file", lambda: open("/dev/full", "w+b"))  # noqa: SIM115
    with pytest.raises(InfrastructureError, match="No space left"):
        processes.run(["/bin/cat"], b"text", Grants(), Limits())


def test_a_child_and_all_that_it_started_end_with_its_parent():
    program = (
        "import os; from triage.sandbox import limits, processes\n"
        "reading, writing = os.pipe()\n"
        "command = ['/bin/sh', '-c', 'sleep 30 & echo $$ $!; wait']\n"
        "processes.Child(command, (0, writing, writing), processes.Grants(), limits.Limits())\n"
        "os.write(1, os.read(reading, 100)); os.kill(os.getpid(), 9)"
    )
    parent = subprocess.run([sys.executable, "-c", program], capture_output=True, env={**os.environ, "PATH": ""})
    assert [has_ended(int(pid)) for pid in parent.stdout.split()] == [True, True]


def test_a_watcher_that_was_killed_is_replaced():
    shell("true")
    first = orphans.WATCHER._process
    first.kill()
    first.wait()
    assert shell("true").succeeded
    assert orphans.WATCHER._process.poll() is None


def test_where_memory_cannot_be_limited_no_limit_is_claimed(monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    assert shell("ulimit -v", memory=300 * MEGABYTE).stdout != "307200\n"
    assert (Limits().memory_message, limits.in_words()) == ("ran out of memory", "in time, not in memory")


def python(script, *arguments, read=()):
    command = [os.path.realpath(sys.executable), "-I", "-S", "-c", script, *map(str, arguments)]
    return processes.run(command, b"", Grants(read=(*children.python_files(), *read)), Limits())


@confining
@pytest.mark.parametrize("kind", ["AF_INET, SOCK_STREAM", "AF_INET, SOCK_DGRAM", "AF_UNIX, SOCK_DGRAM"])
def test_a_child_gets_no_socket_even_without_landlock(monkeypatch, kind):
    monkeypatch.setattr(confinement, "has_landlock", lambda: False)
    assert "PermissionError" in python(f"from socket import *; socket({kind})").stderr


@confining
def test_a_child_cannot_trace_even_its_own_child():
    script = (
        "import ctypes, os, time\n"
        "if not (pid := os.fork()): time.sleep(5)\n"
        "print(ctypes.CDLL(None, use_errno=True).ptrace(0x4206, pid, 0, 0), ctypes.get_errno())"  # PTRACE_SEIZE
    )
    assert python(script).stdout == f"-1 {errno.EACCES}\n"


@confining
def test_a_child_has_no_capability_and_the_caller_keeps_its_own():
    def capabilities(status):
        return [int(line.split()[1], 16) for line in status.splitlines() if line.startswith(("CapEff", "CapPrm"))]

    before = capabilities(Path("/proc/thread-self/status").read_text())
    assert capabilities(shell("cat /proc/self/status", grants=Grants(read=("/proc",))).stdout) == [0, 0]
    assert capabilities(Path("/proc/thread-self/status").read_text()) == before


@confining
def test_a_child_cannot_change_the_mode_of_a_file(tmp_path):
    (tmp_path / "file").touch(0o600)
    shell('chmod 666 "$1"', tmp_path / "file", grants=Grants(read=(str(tmp_path),)))
    assert (tmp_path / "file").stat().st_mode & 0o777 == 0o600


@confining
@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a folder away")
def test_root_can_use_a_toolchain_in_another_users_private_folder(tmp_path):
    home = tmp_path / "home"
    home.mkdir(0o700)
    for name in ("granted", "other"):
        (home / name).write_text(name)
    os.chown(home, 12345, 12345)
    assert shell('cat "$@"', *home.iterdir(), grants=Grants(read=(str(home / "granted"),))).stdout == "granted"
