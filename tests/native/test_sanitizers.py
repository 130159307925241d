"""The sanitizers' runtimes under the allow-list. GCC's are the ones that a system has."""

import pytest

from triage.clang.flags import Flags
from triage.clang.unit import Unit
from triage.native import building, executing
from triage.sandbox import processes
from triage.sandbox.limits import Limits

pytestmark = pytest.mark.skipif(not (processes.is_confining() and building.gcc()), reason="no Landlock, or no GCC")

RACE = """#include <pthread.h>
int n;
int main() { pthread_t t; pthread_create(&t, 0, [](void *) { n++; return (void *)0; }, 0); n++; pthread_join(t, 0); }
"""


@pytest.mark.parametrize(
    ("sanitizer", "source", "ending"),
    [
        ("address", "int main() { new int; }", "exits with status 0"),
        ("address", "int main() { int *p = new int; delete p; return *p; }", "Sanitizer: heap-use-after-free"),
        ("undefined", "int main(int n, char **) { return (n << 40) * 0; }", "UndefinedBehaviorSanitizer"),
        ("thread", RACE, "ThreadSanitizer: data race"),
    ],
)
def test_a_report_is_how_the_program_ends(sanitizer, source, ending):
    unit = Unit("a.cpp", source, Flags(("-std=c++20", f"-fsanitize={sanitizer}")))
    program = executing.execute_with_gcc(unit, "", Limits())[1].program
    assert any(sample.ending.endswith(ending) for sample in program.samples), program
    if ": " in ending:
        assert any(" main" in sample.errors for sample in program.samples)
