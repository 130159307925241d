"""Names the frames of a sanitizer's report, which the program could not: that takes another process."""

import os
import re
import shutil

from triage.sandbox import processes
from triage.sandbox.limits import Limits

MOST_FRAMES = 200


def named(report: str, program: str, prefix: str, limits: Limits) -> str:
    """With the tool of the toolchain at `prefix`, or the system's. The file is the user's, so it is confined."""
    frame = re.compile(rf"(?:<null> )*\((?:{re.escape(program)}|program)\+(0x[0-9a-f]+)\)(?: \(BuildId: \w+\))?")
    offsets = list(dict.fromkeys(frame.findall(report)))[:MOST_FRAMES]
    found = shutil.which("llvm-addr2line", path=f"{prefix}/bin") or shutil.which("addr2line", path="/usr/bin")
    if not (offsets and found):
        return report
    grants = processes.Grants((program, *processes.program_files(os.path.realpath(found), ())))
    lines = processes.run([found, "-Cfe", program, *offsets], b"", grants, limits).stdout.splitlines()
    names = {
        offset: function if place.startswith("??") or place.endswith((":0", ":?")) else f"{function} {place}"
        for offset, function, place in zip(offsets, lines[::2], lines[1::2], strict=False)
    }
    return frame.sub(lambda each: names.get(each[1], each[0]), report)
