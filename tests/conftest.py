pytest_plugins = ["tests.fixtures.store", "tests.fixtures.services", "tests.fixtures.browser"]
