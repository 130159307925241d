"""Cases, as the API gives them, in a terminal."""

from collections.abc import Sequence
from typing import Any

import click

from triage.cases.history.timeline import FAILURES
from triage.report.printable import printable

from ._terminal import print_table

# Short, so that ten columns fit on a line.
CELLS = {
    "invalid-output": "invalid",
    "fatal-error": "fatal",
    "out-of-memory": "memory",
    "miscompile": "wrong",
    "unreadable": "-",
    "unsupported": "declined",
}
COLOURS = {"ok": "green", **{word: "red" for outcome in FAILURES for word in (outcome, CELLS.get(outcome, outcome))}}


def print_cases(cases: Sequence[dict[str, Any]]) -> None:
    """One case in full; several as a matrix."""
    if len(cases) == 1:
        _print_one(cases[0])
    elif cases:
        _print_matrix(cases)


def _print_one(case: dict[str, Any]) -> None:
    title = f"Case {case['id']}, {case['name']}" + (f": {case['timeline']}" if case["timeline"] else "")
    click.secho(printable(title), bold=True)
    rows = [[name, result["outcome"], _remark(result)] for name, result in case["results"].items()]
    print_table([], rows, COLOURS)


def _remark(result: dict[str, Any]) -> str:
    if result["message"]:
        return str(result["message"])
    return f"oracle: {result['oracle']}" if result["oracle"] else ""


def _print_matrix(cases: Sequence[dict[str, Any]]) -> None:
    names = list(dict.fromkeys(name for case in cases for name in case["results"]))
    rows = []
    for case in cases:
        outcomes = [case["results"][name]["outcome"] if name in case["results"] else "" for name in names]
        rows.append([str(case["id"]), case["name"], *(CELLS.get(each, each) for each in outcomes), case["timeline"]])
    print_table(["ID", "CASE", *names, "TIMELINE"], rows, COLOURS)

    failing = sum(any(result["outcome"] in FAILURES for result in case["results"].values()) for case in cases)
    click.echo(f"\n{len(cases)} files, {failing} with a failure.")
    results = [result for case in cases for result in case["results"].values()]
    used = {result["outcome"] for result in results}
    stuck = {result["message"] for result in results if result["outcome"] == "pending"}
    if legend := [f"{cell} = {outcome}" for outcome, cell in CELLS.items() if outcome in used]:
        click.echo(", ".join(legend))
    for why in sorted(filter(None, stuck)):
        click.echo(printable(f"pending: {why}"))
