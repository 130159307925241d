import logging

import pytest


@pytest.fixture(autouse=True)
def no_edit_fails(caplog):
    """A reduction goes on when one of our own edits raises. A test must not."""
    caplog.set_level(logging.INFO, "triage.reduce")
    yield
    assert [record.getMessage() for record in caplog.get_records("call") if "reduce" in record.name] == []
