"""Reads the complaints of LLVM's verifier, and finds each in the broken module.

The verifier prints a message and then the values that it is about, but never their function. The clones of a
coroutine are nearly the same text, so searching for a value often finds it several times. Then the module is
verified once more with each candidate's line number attached to it as metadata, which the verifier prints too.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from triage.running.results import VerifierFailure
from triage.sandbox import children
from triage.sandbox.errors import ChildError
from triage.sandbox.limits import Limits

VALUE = re.compile(
    r"""[\s%@<\[{\]]|!(?:\d|\{|"|DI)|\#dbg_\w+\(|;|(?:define|declare|distinct)\ .*[@!]
    |(?:ptr|label|token|metadata|i\d+|half|bfloat|float|double|void)\**(?:\ addrspace\(\d+\))?
     (?:$|\ (?:[-%@!(\d]|(?:null|undef|poison|none|true|false|zeroinitializer)$|\w+\ (?:\w+\ )*\())""",
    re.VERBOSE,
)
CONTINUATION = re.compile(r" {10}(?:to label|cleanup|catch|filter)\b| {4}i\d+ |  \]")
END_OF_COMPLAINTS = re.compile(r"^(?:LLVM ERROR: |PLEASE submit|.*: error: input module is broken)", re.MULTILINE)
#: What LLVM prints and then goes on. The program's path may stand first, and hold spaces.
ASIDE = re.compile(
    r"^(?:(?:/[^:\n]*: |\S+: )?(?:warning|WARNING|remark|note): |'.*' is not a recognized (?:processor|feature) ).*\n?",
    re.MULTILINE,
)
NOT_A_COMPLAINT = re.compile(rf"{ASIDE.pattern}|in function |Running pass: ")
DEFINITION = re.compile(r'define [^@]*@(?:"([^"]*)"|([-\w$.]+))')
NAMED_FUNCTION = re.compile(r"""in function '([^']*)'|^ptr @(?:"([^"]*)"|([-\w$.]+))$""", re.MULTILINE)
TAG = re.compile(r",\s*!corotriage\.line\.(\d+) (?:!\d+|<0x\w+>)")
NUMBERED = re.compile(r" #\d+|, ![\w.]+ .*")  # numbered differently in a message and in the module
MOST_READ = 4 << 20
MOST_VALUES = 8
MOST_FAILURES = 200


@dataclass(frozen=True)
class Complaint:
    message: str
    values: tuple[str, ...]


def read_complaints(stderr: str) -> list[Complaint]:
    """Each complaint in order, repeats too. An instruction of several lines is one value."""
    printed = stderr[:MOST_READ]
    if end := END_OF_COMPLAINTS.search(printed):
        printed = printed[: end.start()]
    elif len(stderr) > MOST_READ:
        printed = printed.rpartition("\n")[0]
    complaints: list[tuple[str, list[str]]] = []
    for line in printed.split("\n"):
        if not line.strip() or NOT_A_COMPLAINT.match(line):
            continue
        if not VALUE.match(line):
            complaints.append((line.strip(), []))
        elif complaints:
            values = complaints[-1][1]
            if values and CONTINUATION.match(line):
                values[-1] += f"\n{line}"
            else:
                values.append(line.strip())
    return [Complaint(message, tuple(values[:MOST_VALUES])) for message, values in complaints]


@dataclass(frozen=True)
class Located:
    """`tagged` is the module to verify once more, if the failures' places are guesses."""

    failures: tuple[VerifierFailure, ...]
    tagged: str = ""


def locate(stderr: str, module: str) -> Located:
    """The failures that the verifier printed, folded, with their places in `module`."""
    complaints = read_complaints(stderr)
    index = Index(module, complaints)
    placed = {complaint: index.place(complaint) for complaint in set(complaints)}
    failures = _folded([placed[complaint][0] for complaint in complaints])
    if all(certain for _, certain in placed.values()):
        return Located(failures)
    return Located(failures, index.tagged())


class Index:
    """Where the instructions that some complaints may be about lie in a module."""

    def __init__(self, module: str, complaints: list[Complaint]) -> None:
        self.lines = module.split("\n")
        self.definitions: dict[str, int] = {}
        self.function_at: dict[int, str] = {}
        self.by_text: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
        self.last_line: dict[int, int] = {}
        # The first word is an instruction's name or opcode: all that another printer is sure to spell alike.
        wanted = {TAG.sub("", value).partition(" ")[0] for complaint in complaints for value in complaint.values}
        for function, first, last in self._instructions():
            if self.lines[first - 1].lstrip().partition(" ")[0] in wanted:
                self.function_at[first] = function
                self.last_line[first] = last
                self.by_text[_comparable("\n".join(self.lines[first - 1 : last]))][function].append(first)

    def _instructions(self) -> Iterator[tuple[str, int, int]]:
        function = None
        for number, line in enumerate(self.lines, 1):
            if line.startswith("define ") and (found := DEFINITION.match(line)):
                function = found[1] or found[2] or ""
                self.definitions[function] = number
            elif line == "}":
                function = None
            elif function is not None and line.startswith(" ") and not CONTINUATION.match(line):
                last = number
                while last < len(self.lines) and CONTINUATION.match(self.lines[last]):
                    last += 1
                yield function, number, last

    def place(self, complaint: Complaint) -> tuple[VerifierFailure, bool]:
        """The complaint at its likeliest place, and whether there is no other."""
        values = tuple(TAG.sub("", value) for value in complaint.values)
        lines = [int(tag[1]) if (tag := TAG.search(value)) else 0 for value in complaint.values]
        function = next((self.function_at[line] for line in lines if line in self.function_at), None)
        certain = function is not None
        if function is None:
            places = [self.by_text.get(_comparable(value), {}) for value in values]
            found = [place for place in places if place]
            functions = [name for name in (found[0] if found else ()) if all(name in place for place in found)]
            function = functions[0] if functions else self._named_function(complaint)
            lines = [place.get(function, [0])[0] for place in places]
            unique = len(functions) == 1 and all(len(place[function]) == 1 for place in found)
            certain = unique or not self.function_at
        line = next((line for line in reversed(lines) if line), self.definitions.get(function, 0))
        return VerifierFailure(complaint.message, function, line, values, tuple(lines)), certain

    def _named_function(self, complaint: Complaint) -> str:
        for found in NAMED_FUNCTION.finditer("\n".join((complaint.message, *complaint.values))):
            name = found[1] or found[2] or found[3]
            if name in self.definitions or found[1]:
                return name
        return ""

    def tagged(self) -> str:
        lines = self.lines.copy()
        for first, last in self.last_line.items():
            if not lines[first - 1].lstrip().startswith(("#dbg_", ";")):
                code, comment, rest = lines[last - 1].partition(" ; (")
                lines[last - 1] = f"{code}, !corotriage.line.{first} !{{}}{comment}{rest}"
        return "\n".join(lines)


def _comparable(instruction: str) -> str:
    return " ".join(NUMBERED.sub("", instruction).split())


def _folded(failures: list[VerifierFailure]) -> tuple[VerifierFailure, ...]:
    folded: dict[tuple[str, str], VerifierFailure] = {}
    for failure in failures:
        key = (failure.message, failure.function)
        folded[key] = replace(folded[key], count=folded[key].count + 1) if key in folded else failure
    return tuple(folded.values())[:MOST_FAILURES]


def place_failures(
    stderr: str, module: str, verify: Callable[[str], str], limits: Limits
) -> tuple[VerifierFailure, ...]:
    """The failures in `stderr`, found in `module`. `verify` gives what the same verifier prints for a text."""
    try:
        guessed = children.call(locate, stderr[: MOST_READ + 1], module, limits=limits)
        if not guessed.tagged:
            return guessed.failures
        exact = children.call(locate, verify(guessed.tagged)[: MOST_READ + 1], module, limits=limits).failures
    except ChildError:
        return locate(stderr, "").failures
    # A module can be so broken that it does not parse, or is another when parsed.
    same = {failure.message for failure in exact} == {failure.message for failure in guessed.failures}
    return exact if same else guessed.failures
