"""A test file has no `main`. Both modules get one, which runs the tests that the static constructors register."""

import re

from splitter.ir.function import Function
from splitter.ir.module import Module

from .behaviour.values import SUCCESS
from .interpreter.library.test_frameworks import RUN_FIXTURE, RUN_FUNCTION
from .interpreter.program import MAIN
from .world.trace import Trace

_FACTORY = re.compile(r'@"?_ZN7testing8internal15TestFactoryImplI.*E10CreateTestEv"?')
#: That of a lambda outside any function, which can have captured nothing.
_INVOKER = re.compile(r'@"_ZNSt17_Function_handlerIFvvE[^Z]*\$_\d+E*9_M_invokeERKSt9_Any_data"')
_NOT_TESTS = re.compile("atexit|at_quick_exit|set_terminate|set_new_handler|TearDownTest|_once")
#: What doctest, Catch2 and GoogleTest define, and the parts of it that choose which code of a test runs.
_FRAMEWORK = re.compile(r"@_ZNK?(\d+doctest|5Catch|7testing)")
_STEERING = re.compile("7Subcase|7SectionC|(?i:generator)|Death|WithParam")
_USE = re.compile(r'(@[-\w.$]+|@"[^"]*")(\(?)')


def _registered(module: Module) -> list[Function]:
    """The functions whose addresses the static constructors take, with what they call, in order."""
    constructors = "@llvm.global_ctors"
    waiting = [use[1] for use in _USE.finditer(module.piece(constructors))] if constructors in module else []
    found: dict[Function, None] = {}
    visited: set[str] = set()

    def visit(ref: str) -> None:
        function = module.function(ref)
        if function is None or ref in visited:
            return
        visited.add(ref)
        for line in function.source.splitlines()[1:]:
            for name, is_called in () if _NOT_TESTS.search(line) else _USE.findall(line):
                if is_called:
                    visit(name)
                elif (taken := module.function(name)) and not (taken.is_declaration or _FRAMEWORK.match(name)):
                    found[taken] = None

    for ref in waiting:
        visit(ref)
    return [*found, *[each for each in module.definitions if _FACTORY.fullmatch(each.ref)]]


def _runner(function: Function) -> str | None:
    if _FACTORY.fullmatch(function.ref):
        return RUN_FIXTURE
    is_plain = not function.header.arguments and not function.is_coroutine
    gives_little = function.header.return_type.text in ("void", "i1", "i32")
    return RUN_FUNCTION if (is_plain and gives_little) or _INVOKER.fullmatch(function.ref) else None


def _is_kept(function: Function, output: Module, taken: set[str]) -> bool:
    """An optimiser drops or changes a test that nobody could find."""
    other = output.function(function.ref)
    return function.ref in taken and other is not None and other.header.type == function.header.type


def with_main(before: Module, after: Module) -> tuple[Module, Module, int]:
    """Also gives the number of tests. If that is 0, the modules are as they were. Lines keep their numbers."""
    if MAIN in before or MAIN in after:
        return before, after, 0
    tests = [(function, runner) for function in _registered(before) if (runner := _runner(function))]
    taken = {name for name, is_called in _USE.findall(after.text()) if not is_called} if tests else set()
    calls = [f"  call void @{runner}(ptr {test.ref})\n" for test, runner in tests if _is_kept(test, after, taken)]
    if not calls:
        return before, after, 0
    declarations = "".join(f"declare void @{runner}(ptr)\n" for runner in (RUN_FUNCTION, RUN_FIXTURE))
    main = f"\ndefine i32 {MAIN}() {{\n{''.join(calls)}  ret i32 0\n}}\n{declarations}"
    return Module(before.text() + main), Module(after.text() + main), len(calls)


def has_run_all(trace: Trace) -> bool:
    """Whether no test has ended the program."""
    return trace.trouble is None and bool(trace.events) and trace.events[-1].subject == SUCCESS


def meets_only_framework(trace: Trace) -> bool:
    """Whether all the unknown code and data of a run are a test framework's, whose answers only shape its report."""
    read = filter(None, map(trace.outside.space.symbol_at, trace.outside.contents))
    return all(_FRAMEWORK.match(name) and not _STEERING.search(name) for name in (*trace.unknown_callees, *read))
