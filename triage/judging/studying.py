"""Has the oracle study one program, in a child."""

from triage import oracle
from triage.clang.emitted import without_use_lists
from triage.oracle.behaviour.values import Behaviour
from triage.sandbox import children
from triage.sandbox.errors import ChildError
from triage.sandbox.limits import Limits


def study(text: str, limits: Limits) -> Behaviour:
    """`text` is IR; for C++, as clang has emitted it, with line tables."""
    try:
        return children.call(oracle.study, without_use_lists(text), limits=limits)
    except ChildError as error:
        return Behaviour(doubt=f"the oracle gave up: {error}")
