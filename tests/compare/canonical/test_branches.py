"""The rewrites of control flow keep what a function does. Random functions run under lli, and again as graphs."""

import itertools
import random
import re
import subprocess

import pytest

from tests.llvm import opt
from triage.compare import compare
from triage.compare.canonical.branches import simplify
from triage.compare.canonical.reading import read_graph
from triage.compare.canonical.terms import Literal, Step
from triage.compare.sides import Side

FUNCTIONS = 250
VARIABLES = ("%x", "%y", "%z")
ARGUMENTS = list(itertools.product(range(3), repeat=2))
FUEL = 12  # events; every loop has one, so that each run ends

RUNTIME = f"""
@fuel = global i32 0
@format = constant [4 x i8] c"%d \\00"
declare i32 @printf(ptr, ...)
declare i32 @putchar(i32)
define i1 @event(i32 %value) {{
  call i32 (ptr, ...) @printf(ptr @format, i32 %value)
  %used = atomicrmw add ptr @fuel, i32 1 monotonic
  %more = icmp slt i32 %used, {FUEL}
  ret i1 %more
}}
define void @run(ptr %f, i32 %a, i32 %b) {{
  store i32 0, ptr @fuel
  %result = call i32 %f(i32 %a, i32 %b)
  call i32 (ptr, ...) @printf(ptr @format, i32 %result)
  call i32 @putchar(i32 10)
  ret void
}}
"""


def random_function(seed):
    """Blocks that are mostly empty and test what earlier ones set, as clang's cleanups do. mem2reg makes the phis."""
    dice = random.Random(seed)
    count = dice.randint(3, 12)
    lines, latches, numbers = [], [], itertools.count()

    def new(text):
        lines.append(f"%t{next(numbers)} = {text}")
        return lines[-1].partition(" ")[0]

    def value():
        kind = dice.choices(["constant", "variable", "sum", "select"], [5, 5, 1, 1])[0]
        if kind == "sum":
            return new(f"add i32 {value()}, {dice.randint(0, 2)}")
        if kind == "select":
            return new(f"select i1 {condition()}, i32 {value()}, i32 {value()}")
        return dice.randint(0, 2) if kind == "constant" else variable()

    def variable():
        return new(f"load i32, ptr {dice.choice(VARIABLES)}")

    def condition():
        if dice.random() < 0.2:
            return new(f"{dice.choice(['and', 'or', 'xor'])} i1 {condition()}, {condition()}")
        return new(f"icmp {dice.choice(['eq', 'eq', 'ne', 'slt', 'uge'])} i32 {variable()}, {value()}")

    def target(block):
        if dice.random() < 0.85:
            return f"label %b{dice.randint(block + 1, min(block + 3, count))}"
        latches.append(dice.randint(0, block))
        return f"label %latch{len(latches) - 1}"

    lines += [f"{name} = alloca i32" for name in VARIABLES]
    lines += ["store i32 %a, ptr %x", "store i32 %b, ptr %y", "store i32 0, ptr %z", "br label %b0"]
    for block in range(count):
        lines.append(f"b{block}:")
        for _ in range(dice.randint(0, 2)):
            lines.append(f"store i32 {value()}, ptr {dice.choice(VARIABLES)}")
        if dice.random() < 0.3:
            new(f"call i1 @event(i32 {value()})")
        ending = dice.choices(["jump", "branch", "switch", "ret"], [3, 5, 2, 0.5])[0]
        if ending == "branch":
            lines.append(f"br i1 {condition()}, {target(block)}, {target(block)}")
        elif ending == "switch":
            cases = " ".join(f"i32 {case}, {target(block)}" for case in dice.sample(range(4), 2))
            lines.append(f"switch i32 {variable()}, {target(block)} [ {cases} ]")
        else:
            lines.append(f"br {target(block)}" if ending == "jump" else f"ret i32 {value()}")
    for number, head in enumerate(latches):
        lines.append(f"latch{number}:")
        lines.append(f"br i1 {new(f'call i1 @event(i32 {variable()})')}, label %b{head}, label %b{count}")
    lines.append(f"b{count}:")
    lines.append(f"ret i32 {variable()}")
    return f"define i32 @f{seed}(i32 %a, i32 %b) {{\n" + "\n".join(lines) + "\n}\n"


OPERATIONS = {
    "add": lambda a, b: a + b,
    "and": lambda a, b: a & b,
    "or": lambda a, b: a | b,
    "xor": lambda a, b: a ^ b,
    "select": lambda condition, a, b: a if condition else b,
    "icmp eq": lambda a, b: int(a == b),
    "icmp slt": lambda a, b: int(a < b),
    "icmp ult": lambda a, b: int(a < b),
}


def trace(graph, arguments):
    values = dict(zip(graph.arguments, arguments, strict=True))

    def evaluate(term):
        if isinstance(term, Literal):
            return term.number
        if term.depth:
            return OPERATIONS[re.match(r"icmp \w+|\w+", term.template)[0]](*map(evaluate, term.operands))
        return values[term]

    node, events = graph.entry, []
    while True:
        for step in node.steps:
            values[step] = int(len(events) < FUEL)
            events.append(evaluate(step.operands[1]))
        if isinstance(node.terminator, Step):
            return [*events, evaluate(node.terminator.operands[0])]
        case = evaluate(node.subject) if node.subject else None
        edge = next((edge for edge in node.edges if edge.case == case), node.edges[0])
        values |= {phi: evaluate(value) for phi, value in edge.moves.items()}
        node = edge.target


@pytest.fixture(scope="module")
def module():
    calls = [f"call void @run(ptr @f{seed}, i32 {a}, i32 {b})" for seed in range(FUNCTIONS) for a, b in ARGUMENTS]
    main = "define i32 @main() {\n" + "\n".join(calls) + "\nret i32 0\n}\n"
    done = opt(RUNTIME + main + "".join(map(random_function, range(FUNCTIONS))), "-passes=mem2reg")
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_a_simplified_function_does_what_llvm_says_that_it_does(module):
    printed = subprocess.run(["lli-22", "-O0"], input=module, capture_output=True, text=True, check=True).stdout
    expected = iter(printed.splitlines())
    side = Side(module, "")
    for seed in range(FUNCTIONS):
        graph = read_graph(side.functions[f"@f{seed}"], side, [])
        simplify(graph, lambda load: None)
        for arguments in ARGUMENTS:
            assert trace(graph, arguments) == [int(word) for word in next(expected).split()], (seed, arguments)


def test_the_order_of_blocks_and_of_phi_entries_does_not_matter(module):
    dice = random.Random(0)

    def shuffled(found):
        entry, *others = found[1].split("\n\n")
        dice.shuffle(others)
        return " {\n" + "\n\n".join([entry, *others]) + "\n}"

    def reversed_entries(found):
        return ", ".join(reversed(re.findall(r"\[.*?\]", found[0])))

    reordered = re.sub(r" \{\n(.*?)\n\}", shuffled, re.sub(r"(?<=phi i32 ).*", reversed_entries, module), flags=re.S)
    assert reordered != module
    assert compare(module, reordered).diffs == []
