import signal
from pathlib import Path

import pytest

pytest_plugins = [
    "tests.fixtures.store",
    "tests.fixtures.toolchains",
    "tests.fixtures.services",
    "tests.fixtures.browser",
]

# A shell's background job ignores Ctrl-C, and so would the commands that the tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)

# A test is quick unless it asks for one of these fixtures, or lies in one of these places.
SLOW_FIXTURES = {"store", "transactional_db", "machine", "postgresql", "redis_server", "playwright", "served"}
SLOW_PLACES = (
    *("cli", "costs/test_measuring.py", "generate", "reduce", "report", "running", "sandbox", "site", "toolchains"),
    *("intake/test_cpp.py", "oracle/test_causes.py"),
)


def pytest_configure(config):
    config.addinivalue_line("markers", "quick: needs no service, and all of them together take about a minute")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        place = item.path.relative_to(Path(__file__).parent).as_posix()
        if SLOW_FIXTURES.isdisjoint(item.fixturenames) and not place.startswith(SLOW_PLACES):
            item.add_marker(pytest.mark.quick)
