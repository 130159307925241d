"""The LLVM releases whose textual IR is known here, by major version."""

OLDEST = 15

#: The newest spelling that is read, and translated to. A later build is given this one.
NEWEST_SPELLING = 23

#: What the splitter works on and prints. The oracle, the comparison and the reducer read this spelling too.
SPLITTER_SPELLING = 22

#: What the llvmlite that pyproject.toml asks for parses.
LLVMLITE_SPELLING = 22

SPELLINGS = range(OLDEST, NEWEST_SPELLING + 1)
