import pytest

from triage.running.diagnostics import outcomes, signatures
from triage.running.diagnostics.stacks import short_name
from triage.running.results import Outcome

SYMBOLIZED = """PLEASE submit a bug report
 #0 0x00007f01 llvm::sys::PrintStackTrace(llvm::raw_ostream&, int) (/lib/libLLVM.so+0x10)
 #1 0x00007f02 SignalHandler(int) Signals.cpp:0:0
 #2 0x00007f03 (/lib/libc.so.6+0x3c050)
 #3 0x00007f04 llvm::Value::use(int) /src/Value.cpp:12:3
 #4 0x00007f05 llvm::CoroSplitPass::run(llvm::LazyCallGraph::SCC&) (/lib/libLLVM.so+0x20)
 #5 0x00007f06 llvm::PassManager<llvm::Module>::run(llvm::Module&) (/lib/libLLVM.so+0x30)
"""
PLAIN = """PLEASE submit a bug report
0  libLLVM.so.22.1 0x00007f01 llvm::sys::PrintStackTrace(llvm::raw_ostream&, int) + 54
1  libLLVM.so.22.1 0x00007f02
2  libc.so.6       0x00007f03
3  libLLVM.so.22.1 0x00007f04 llvm::Value::use(long) + 12
4  libLLVM.so.22.1 0x00007f09
5  libLLVM.so.22.1 0x00007f05 llvm::CoroSplitPass::run(llvm::LazyCallGraph::SCC&) + 99
6  libLLVM.so.22.1 0x00007f06 llvm::PassManager<llvm::Module>::run(llvm::Module&) + 1
"""
MANGLED = """PLEASE submit a bug report
/lib/libLLVM-15.so.1(_ZN4llvm3sys17RunSignalHandlersEv+0xee)[0x7f01]
/lib/libc.so.6(+0x3c050)[0x7f03]
/lib/libLLVM-15.so.1(_ZN4llvm5Value3useEi+0x1)[0x7f04]
/lib/libLLVM-15.so.1(_ZN4llvm13CoroSplitPass3runEv+0x2ed)[0x7f05]
"""


def keys(stderr):
    result = outcomes.of_last_words(stderr, "SIGSEGV", signalled=True)
    assert result.outcome is Outcome.CRASH
    return [signature.key for signature in result.signatures]


@pytest.mark.parametrize("stderr", [SYMBOLIZED, PLAIN, MANGLED])
def test_every_form_of_one_stack_has_one_signature(stderr):
    assert keys(stderr) == ["stack: Value::use < CoroSplitPass::run"]


def test_a_stack_overflow_has_one_signature_wherever_it_strikes():
    def overflow(*cycle):
        return "".join(f"{depth} libLLVM.so 0x7f {name}() + 1\n" for depth, name in enumerate(cycle * 50))

    assert keys(overflow("visit", "descend")) == keys(overflow("descend", "visit")) == ["stack: recursion in descend"]


def test_an_assertion_keeps_its_signature_when_it_moves():
    linux = "opt: /a/Frame.cpp:10: void llvm::Builder::finish(int): Assertion `Offset == 0' failed.\n"
    moved = "opt: /b/Layout.cpp:99: bool llvm::Builder::finish(long) const: Assertion `Offset == 0' failed.\n"
    assert keys(linux) == keys(moved) == ["assertion: Offset == 0 in Builder::finish"]


def test_an_unreachable_is_an_assertion():
    assert keys("Unknown ABI\nUNREACHABLE executed at /a/Split.cpp:12!\n") == ["assertion: Unknown ABI in Split.cpp"]


@pytest.mark.parametrize(
    ("message", "normalised"),
    [
        ("Basic Block in function 'f.resume' has 2 ends", "Basic Block in function '…' has N ends"),
        ('use of %x.1 in @"a b" isn\'t @llvm.coro.end', "use of %… in @… isn't @llvm.coro.end"),
        ("bad llvm.dbg.declare intrinsic variable", "bad debug record variable"),
        ("bad #dbg record variable", "bad debug record variable"),
    ],
)
def test_a_message_loses_the_particulars_of_its_case(message, normalised):
    assert signatures.normalised(message) == normalised


def test_a_function_is_known_by_its_bare_name():
    assert short_name("const T* (anonymous namespace)::Cloner::map<a<b>, c>(int) const") == "Cloner::map"
