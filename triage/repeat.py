"""Repeats a run that had no program of its own. Stored runs hold these commands, so this module keeps its name.

python -m triage.repeat llvmlite FILE
python -m triage.repeat PATH/libLLVM.so -S -passes=PIPELINE FILE
"""

import os
import sys

from triage.toolchains import libopt

if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    if sys.argv[1] != "llvmlite":
        os._exit(libopt.main(sys.argv[1], sys.argv[2:]))

    from triage.running.implementations import llvmlite

    sys.exit(llvmlite.repeat(sys.argv[2]) or None)
