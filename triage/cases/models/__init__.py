from .answer import CachedAnswer
from .blob import Blob
from .bucket import Bucket, Edit, Fault, Note, Sighting, Signature
from .campaign import Campaign, Discovery, Slice
from .case import Case, Header
from .execution import Execution
from .implementation import Implementation
from .incident import Incident
from .inspection import Inspection
from .oracle import OracleCheck, OraclePair
from .project import Project, ProjectFile
from .reduction import Reduction
from .review import Review
from .run import Run
from .sent_form import SentForm
from .work import Priority, State, Work
from .worker import Worker

__all__ = [
    "Blob",
    "Bucket",
    "CachedAnswer",
    "Campaign",
    "Case",
    "Discovery",
    "Edit",
    "Execution",
    "Fault",
    "Header",
    "Implementation",
    "Incident",
    "Inspection",
    "Note",
    "OracleCheck",
    "OraclePair",
    "Priority",
    "Project",
    "ProjectFile",
    "Reduction",
    "Review",
    "Run",
    "SentForm",
    "Sighting",
    "Signature",
    "Slice",
    "State",
    "Work",
    "Worker",
]
