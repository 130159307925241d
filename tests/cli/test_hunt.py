import json
import signal
import subprocess

import pytest
from click.testing import CliRunner

from tests.fixtures.services import COROTRIAGE, wait_for
from tests.generate.seeds import DOMINANCE, seed_that_breaks_dominance
from triage.cli import main


def hunt(computer, *arguments):
    done = computer.run("hunt", "--json", *arguments)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_a_hunt_needs_no_server_and_waits_for_its_finds(machine):
    computer, seed = machine(), seed_that_breaks_dominance()
    campaign = hunt(computer, "--seeds", f"{seed}-{seed}")
    assert (campaign["status"], campaign["tried"], campaign["failed"]) == ("finished", 1, 1)
    (find,) = campaign["finds"]
    assert (find["signature"], find["command"]) == (f"verifier: {DOMINANCE}", f"corotriage generate --seed {seed}")
    assert (find["implementation"], find["timeline"], find["done"]) == ("opt-22", "broken in 22", True)

    table = computer.run("hunt", "--resume", campaign["id"]).stdout.splitlines()
    assert table[-1].split()[:2] == [str(find["reduced_case"]), "opt-22"]


def test_ctrl_c_stops_a_campaign_and_a_celery_worker_finishes_it(machine, redis_server, tmp_path):
    computer = machine(CELERY_BROKER_URL=redis_server.url)
    command = [*COROTRIAGE, "hunt", "--impl", "splitter", "--seeds", "0-24"]
    with subprocess.Popen(command, env=computer.environment, stderr=subprocess.PIPE, text=True) as first:
        assert "Campaign 1, on splitter: seeds 0 to 24." in first.stderr.readline()
        first.send_signal(signal.SIGINT)
        assert "corotriage hunt --resume 1" in first.stderr.read()
    assert first.returncode == 130

    computer.worker()
    assert hunt(computer, "--stop", 1)["status"] == "stopped"
    wait_for(lambda: hunt(computer, "--resume", 1, "--no-wait")["status"] == "finished")
    assert hunt(computer, "--stop", 1)["tried"] == 25


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [("--seeds 5", "FIRST-LAST"), ("--resume 1 --minutes 3", "go alone"), ("--resume 1 --stop 1", "go alone")],
)
def test_a_wrong_call_is_refused_with_its_cause(arguments, cause):
    result = CliRunner().invoke(main, ["hunt", *arguments.split()])
    assert result.exit_code == 2
    assert cause in result.stderr
