pytest_plugins = [
    "tests.fixtures.store",
    "tests.fixtures.toolchains",
    "tests.fixtures.services",
    "tests.fixtures.browser",
]
