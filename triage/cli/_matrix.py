"""Cases, as the API gives them, in a terminal."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import click

from triage.cases.history.timeline import FAILURES
from triage.report.printable import printable
from triage.running.results import Stage

from ._programs import print_fault, print_programs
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
COLOURS |= {f"{word}\N{DAGGER}": colour for word, colour in COLOURS.items()}


def print_cases(cases: Sequence[dict[str, Any]]) -> None:
    """One case in full; several as a matrix."""
    if len(cases) == 1:
        _print_one(cases[0])
    elif cases:
        _print_matrix(cases)


def _print_one(case: dict[str, Any]) -> None:
    title = f"Case {case['id']}, {case['name']}" + (f": {case['timeline']}" if case["timeline"] else "")
    click.secho(printable(title), bold=True)
    print_programs(case)
    if case.get("input_fault"):  # the oracle's reasons would only repeat it
        case = {**case, "results": {name: {**result, "reason": ""} for name, result in case["results"].items()}}
    rows = [[name, _with_group(result["outcome"], result), _remark(result)] for name, result in case["results"].items()]
    print_table([], rows, COLOURS)
    for note in case.get("notes", []):
        click.echo(printable(note))
    for turn in case.get("turns", []):
        click.echo(printable(f"It {turn['sentence']}. {turn['bisect']}".strip()))


def _remark(result: dict[str, Any]) -> str:
    """A server of the first release sends no `reason`, and no `outdated`."""
    oracle = ": ".join(filter(None, ["oracle", result["oracle"], result.get("reason")])) if result["oracle"] else ""
    outdated = "(judged by an older corotriage) " * bool(result.get("outdated"))
    borrowed = f"(no clang: on the IR of clang {result['clang']}) " if result.get("borrowed") else ""
    stage = f"{result['stage'].replace('-', ' ')}: " if result.get("stage") in (Stage.FRONT_END, Stage.BACK_END) else ""
    return outdated + borrowed + stage + str(result["message"] or oracle)


def _with_group(word: str, result: dict[str, Any]) -> str:
    return f"{word} {result['group']}" if result.get("group") and result["outcome"] == "ok" else word


def _cell(result: dict[str, Any]) -> str:
    is_doubtful = result.get("reason") and result["outcome"] == "ok"
    word = _with_group("ok?" if is_doubtful else CELLS.get(result["outcome"], result["outcome"]), result)
    return word + "\N{DAGGER}" * bool(result.get("borrowed"))


def _print_matrix(cases: Sequence[dict[str, Any]]) -> None:
    names = list(dict.fromkeys(name for case in cases for name in case["results"]))
    rows = []
    for case in cases:
        outcomes = [_cell(case["results"][name]) if name in case["results"] else "" for name in names]
        rows.append([str(case["id"]), case["name"], *outcomes, case["timeline"]])
    print_table(["ID", "CASE", *names, "TIMELINE"], rows, COLOURS)

    failing = sum(any(result["outcome"] in FAILURES for result in case["results"].values()) for case in cases)
    counts = [f"{len(cases)} files", f"{failing} with a failure"]
    for key, words in (("changed", "whose behaviour changes"), ("input_fault", "with a fault of their own")):
        if count := sum(bool(case.get(key)) for case in cases):
            counts.append(f"{count} {words}")
    click.echo(f"\n{', '.join(counts)}.")
    results = [result for case in cases for result in case["results"].values()]
    used = {result["outcome"] for result in results}
    stuck = {result["message"] for result in results if result["outcome"] == "pending"}
    if legend := [f"{cell} = {outcome}" for outcome, cell in CELLS.items() if outcome in used]:
        click.echo(", ".join(legend))
    for why in sorted(filter(None, stuck)):
        click.echo(printable(f"pending: {why}"))
    if any(result.get("borrowed") for result in results):
        click.echo("\N{DAGGER} = it has no clang and ran on the IR of another, so it says nothing about its front end")
    if outdated := sum(result.get("outdated", False) for result in results):
        click.echo(f"Results that an older corotriage judged: {outdated}")
    for case in cases:
        for group in case.get("native", []):
            if group["verdict"] == "inconclusive":
                who = ", ".join(group["compilers"])
                click.echo(printable(f"{case['name']} is not judged natively on {who}: {group['message']}"))
        if case.get("caveat"):
            click.echo(printable(f"{case['name']}: {case['caveat']}"))
        if case.get("input_fault"):
            print_fault(case["input_fault"])
            continue
        reasons = defaultdict(list)
        for name, result in case["results"].items():
            reasons[result.get("reason") if result["outcome"] == "ok" else ""].append(name)
        for reason in filter(None, reasons):
            click.echo(printable(f"ok? {case['name']} on {', '.join(reasons[reason])}: {reason}"))
