import signal

pytest_plugins = [
    "tests.fixtures.store",
    "tests.fixtures.toolchains",
    "tests.fixtures.services",
    "tests.fixtures.browser",
]

# A shell's background job ignores Ctrl-C, and so would the commands that the tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)
