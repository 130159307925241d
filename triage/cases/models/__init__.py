from .answer import KeptAnswer
from .blob import Blob
from .bucket import Bucket, Fault, Note, Sighting, Signature
from .campaign import Campaign, Find, Slice
from .case import Case
from .implementation import Implementation
from .inspection import Inspection
from .oracle import OracleCheck, OraclePair
from .reduction import Reduction
from .run import Run
from .work import Priority, State, Work
from .worker import Worker

__all__ = [
    "Blob",
    "Bucket",
    "Campaign",
    "Case",
    "Fault",
    "Find",
    "Implementation",
    "Inspection",
    "KeptAnswer",
    "Note",
    "OracleCheck",
    "OraclePair",
    "Priority",
    "Reduction",
    "Run",
    "Sighting",
    "Signature",
    "Slice",
    "State",
    "Work",
    "Worker",
]
