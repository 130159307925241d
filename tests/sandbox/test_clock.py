import os
import signal
import sys
import threading

import pytest

from triage.sandbox import clock, processes
from triage.sandbox.caps import Busy, Cap
from triage.sandbox.limits import Limits

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="processor time is read from /proc")


def started(script):
    return processes.Child(["/bin/sh", "-c", script], (0, 2, 2), processes.Grants(), Limits())


def test_a_pause_is_not_charged():
    child = started("i=0; while [ $i -lt 20000 ]; do i=$((i + 1)); done")
    os.killpg(child.pid, signal.SIGSTOP)
    threading.Timer(1.5, os.killpg, (child.pid, signal.SIGCONT)).start()
    assert clock.wait_within(0.5, child.pid, child.wait)


@pytest.mark.parametrize("script", ["sleep 30", "while :; do :; done", "sh -c 'while :; do :; done'; true"])
def test_a_child_that_hangs_ends_whether_it_sleeps_or_works(script):
    assert processes.run(["/bin/sh", "-c", script], b"", processes.Grants(), Limits(seconds=0.3)).timed_out


def test_a_cap_refuses_what_finds_no_turn():
    cap, refusals = Cap(1, patience_seconds=0.01), []

    def visit():
        try:
            with cap.turn():
                pass
        except Busy as refusal:
            refusals.append(refusal)

    with cap.turn(), cap.turn():
        visitor = threading.Thread(target=visit)
        visitor.start()
        visitor.join()
    visit()
    assert len(refusals) == 1
