"""What a report for the tracker says."""

import shlex
from collections import defaultdict
from collections.abc import Iterator, Sequence

from splitter.ir.errors import IRError
from triage.cases.history.timeline import Event, ranges
from triage.cases.models import Case, Inspection, OracleCheck, Review, Run
from triage.clang import compiling
from triage.clang.flags import NO_PASSES
from triage.compare.faults.explaining import explain
from triage.judging import wording
from triage.report import lit, markdown
from triage.running import pipelines
from triage.running.results import Outcome, Stage, VerifierFailure, first_of_each_message
from triage.sandbox import children
from triage.sandbox.errors import ChildError

from .choosing import Choice, complaints_of, input_of, is_of_clang_alone, message_of, passes_of, places_of, version_of

MOST_FRAMES = 15
MOST_ITEMS = 5
LONGEST_OUTPUT = 4000


def report_of(choice: Choice) -> markdown.IssueReport:
    run, runs, original = choice.run, choice.runs, choice.original
    complaints = first_of_each_message(complaints_of(run, choice.signature))[:MOST_ITEMS]
    return markdown.IssueReport(
        source=_source(run if run.case.has_unit else original, is_reproducer=is_of_clang_alone(run)),
        version=version_of(run),
        outcome=Outcome(run.outcome),
        message=message_of(run, choice.signature),
        ir=_tidied(input_of(run)),
        passes=passes_of(run),
        stage=Stage(run.stage) if run.stage else None,
        failing_pass=run.details.failing_pass,
        messages="\n".join(_messages(run, complaints)),
        timeline=run.case.timeline,
        versions=tuple(_versions(runs)),
        counterexample=run.oracle.counterexample if run.oracle else None,
        passages=(*_verifier_passages(run, complaints), *_oracle_passages(run), *_outputs(run, runs)),
        second_opinion="" if run.is_wrong_at_source else _second_opinion(runs),
        broken_rules=_broken_rules(run.case),
        other_faults=tuple(wording.title(key) for key in original.signature_keys() if key not in run.signature_keys()),
    )


def _source(run: Run, *, is_reproducer: bool) -> markdown.ReportedSource | None:
    unit = run.case.unit
    if unit is None:
        return None
    action = ("-c",) if is_of_clang_alone(run) else ("-S", "-emit-llvm", *NO_PASSES)
    command = shlex.join(["clang++", *compiling.arguments(unit, action)])
    example = run.oracle.counterexample if run.oracle else None
    shows_when_run = is_reproducer and example is not None and example.entry.startswith("@main(")
    if run.is_wrong_at_source or shows_when_run:
        command, is_reproducer = shlex.join(["clang++", *compiling.arguments(unit, ())]) + " && ./a.out", True
    return markdown.ReportedSource(unit.files, command, run.compiled_by, is_reproducer)


def _tidied(ir: str) -> str:
    try:
        return children.call(lit.tidied, ir) if len(ir) < 10 * markdown.LONGEST_ISSUE else ir
    except ChildError:
        return ir


def _messages(run: Run, complaints: list[VerifierFailure]) -> Iterator[str]:
    if not complaints:
        yield run.message
    for failure in complaints:
        yield from (failure.message, *failure.values)
    yield from (f"{each.file}:{each.line}: {each.note}" for each in run.details.in_source)
    functions = [frame.function for frame in run.details.stack if frame.function]
    yield from (f"#{depth} {function}" for depth, function in enumerate(functions[:MOST_FRAMES]))


def _versions(runs: Sequence[Run]) -> Iterator[markdown.Seen]:
    alike = defaultdict(list)
    for run in runs:
        if not run.implementation.traits.is_ours and run.finished_at:
            borrowed = run.compiled_by and not run.has_own_front_end
            whose = f" (given the IR of clang {run.compiled_by}, so this says nothing of its front end)"
            alike[_result(run) + (whose if borrowed else "")].append(run)
    for result, group in alike.items():
        releases = ranges(run.implementation.major for run in group if run.implementation.is_release)
        others = [version_of(run) for run in group if not run.implementation.is_release]
        yield markdown.Seen(", ".join([f"LLVM {releases}", *others] if releases else others), result)


def _result(run: Run) -> str:
    if run.outcome == Outcome.OK and run.group and Event.CHANGED in run.case.events:
        return f"valid output, with behaviour {run.group} of several"
    if run.outcome == Outcome.OK:
        return "right" if run.verdict == OracleCheck.Verdict.SAME else "valid output, whose behaviour is unconfirmed"
    if run.outcome == Outcome.UNREADABLE:
        return f"cannot read the {'source' if run.case.has_unit else 'module'}, which says nothing about the fault"
    return f"{run.outcome.replace('-', ' ')}: {run.message}"


def _verifier_passages(run: Run, complaints: list[VerifierFailure]) -> Iterator[markdown.Passage]:
    """The first instance of each of the verifier's complaints, explained."""
    try:
        explanations = children.call(explain, run.output.text, complaints) if run.output and complaints else []
    except (ChildError, IRError):
        return  # the verifier's own words are in the report all the same
    for explanation in explanations:
        code = [f"; {exhibit.role}\n{exhibit.text}" for exhibit in explanation.exhibits]
        if explanation.path:
            code.append(f"; The path: {' -> '.join(hop.block for hop in explanation.path)}")
        yield markdown.Passage(f"@{explanation.failure.function}: {explanation.sentence}", "\n".join(code))


def _oracle_passages(run: Run) -> Iterator[markdown.Passage]:
    of_splitting = run.stage == Stage.IN and not pipelines.only_coroutine_passes(run.case.passes)
    for place, code in places_of(run):
        module = ("the output" if place.side == "after" else "the input") + (" of coro-split" if of_splitting else "")
        yield markdown.Passage(f"@{place.function.removeprefix('@')} of {module}, {place.note}:", code)


def _outputs(run: Run, runs: Sequence[Run]) -> Iterator[markdown.Passage]:
    """What each group of versions makes the program print, where their front ends disagree."""
    review = Review.objects.filter(case=run.case).first() if run.is_wrong_at_source else None
    for group in review.conclusion.groups if review else ():
        alike = (each for each in runs if each.behaviour == group.behaviour.label and each.implementation.is_release)
        if versions := ranges(each.implementation.major for each in alike):
            sentence = f"With clang {versions} the program prints this, and then it {group.behaviour.ending}:"
            yield markdown.Passage(sentence, group.behaviour.printed()[:LONGEST_OUTPUT].rstrip() or "(nothing)")


def _second_opinion(runs: Sequence[Run]) -> str:
    ours = next((run for run in runs if run.implementation.traits.is_ours), None)
    if not ours or ours.outcome != Outcome.OK:
        return ""
    confirmed = " that behaves like the input when interpreted" if ours.verdict == OracleCheck.Verdict.SAME else ""
    return f"The module can be split: corotriage's own splitter turns it into valid IR{confirmed}."


def _broken_rules(case: Case) -> tuple[str, ...]:
    inspection = Inspection.objects.filter(case=case).first() or Inspection()
    return tuple(broken.message for broken in inspection.broken_rules if broken.severity == "error")[:MOST_ITEMS]
