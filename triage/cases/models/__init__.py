from .answer import CachedAnswer
from .blob import Blob
from .bucket import Bucket, Fault, Note, Sighting, Signature
from .campaign import Campaign, Discovery, Slice
from .case import Case, Header
from .implementation import Implementation
from .inspection import Inspection
from .oracle import OracleCheck, OraclePair
from .reduction import Reduction
from .review import Review
from .run import Run
from .work import Priority, State, Work
from .worker import Worker

__all__ = [
    "Blob",
    "Bucket",
    "CachedAnswer",
    "Campaign",
    "Case",
    "Discovery",
    "Fault",
    "Header",
    "Implementation",
    "Inspection",
    "Note",
    "OracleCheck",
    "OraclePair",
    "Priority",
    "Reduction",
    "Review",
    "Run",
    "Sighting",
    "Signature",
    "Slice",
    "State",
    "Work",
    "Worker",
]
