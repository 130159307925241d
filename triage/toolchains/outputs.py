"""What is noted of every output: a hash that groups equal ones across versions, and the size of each frame."""

import hashlib
import re

RESUME = re.compile(r'^define [^@\n]*@"?([^\n]*?)\.resume"?\([^\n]*?dereferenceable\((\d+)\)', re.MULTILINE)


def spelling_free_hash(output: str) -> str:
    return hashlib.sha256(output.encode()).hexdigest()


def frame_sizes(output: str) -> dict[str, int]:
    return {found[1]: int(found[2]) for found in RESUME.finditer(output)}
