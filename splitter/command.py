"""The `corosplit` command."""

import argparse
import gc
import sys

from . import STANDARD_PIPELINE, IRError, PipelineError, split, split_and_explain
from .input import read_ir
from .size_limit import file_size_limit, read_limited


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="corosplit",
        description="Split the coroutines in LLVM IR. Reads the IR of LLVM 15 to 23, and prints IR that opt-22 reads.",
        allow_abbrev=False,
    )
    parser.add_argument("file", nargs="?", default="-", metavar="FILE", help="the input; - or nothing for stdin")
    parser.add_argument("-S", action="store_true", help="print text, which it always does")
    parser.add_argument(
        "-passes", "--passes", "-p", default=STANDARD_PIPELINE, metavar="PIPELINE", help="default: %(default)s"
    )
    parser.add_argument("-o", default="-", metavar="OUT", help="where the IR goes; - or nothing for stdout")
    parser.add_argument(
        "--explain", action="store_true", help="print each frame and why each value is where it is, in place of the IR"
    )
    return parser


def main() -> int:
    gc.disable()  # nearly all that the process makes lives until it ends
    try:
        return _run()
    finally:
        gc.freeze()  # or Python would search all that for garbage as it exits


def _run() -> int:
    parser = _parser()
    options = parser.parse_args()
    try:
        limit = max(file_size_limit(), 0)
    except (ValueError, OverflowError):
        parser.error("COROTRIAGE_FILE_MB must be a number")
    try:
        with open(sys.stdin.fileno() if options.file == "-" else options.file, "rb") as source:
            text = read_ir(read_limited(source, limit))
        if options.explain:
            output, explanations = split_and_explain(text, options.passes)
            _write("-", "\n\n".join(each.describe() for each in explanations) + "\n" if explanations else "")
        else:
            output = split(text, options.passes)
        if not options.explain or options.o != "-":
            _write(options.o, output)
    except IRError as error:
        print(error.diagnostic("<stdin>" if options.file == "-" else options.file), file=sys.stderr)
        return 1
    except BrokenPipeError:
        return 0
    except (OSError, PipelineError) as error:
        parser.error(str(error))
    return 0


def _write(name: str, text: str) -> None:
    with open(sys.stdout.fileno() if name == "-" else name, "wb", closefd=name != "-") as target:
        target.write(text.encode())
