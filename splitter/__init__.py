"""A coroutine splitter for LLVM IR. It reads the IR of LLVM 15 to 23, and prints IR that opt-22 reads.

Bad input raises IRError, and a coroutine that cannot be split its subclass UnsupportedError.
"""

from .explanation import Explanation
from .ir.collector import CollectorPaused
from .ir.errors import IRError, UnsupportedError
from .pipeline import STANDARD_PIPELINE, PipelineError, parse_pipeline

__all__ = ["STANDARD_PIPELINE", "IRError", "PipelineError", "UnsupportedError", "split", "split_and_explain"]


def split(text: str, passes: str = STANDARD_PIPELINE) -> str:
    return _run(text, passes, explains=False)[0]


def split_and_explain(text: str, passes: str = STANDARD_PIPELINE) -> tuple[str, list[Explanation]]:
    """Also says, for each coroutine, where each value went and why."""
    return _run(text, passes, explains=True)


def _run(text: str, passes: str, explains: bool) -> tuple[str, list[Explanation]]:
    # Imported here so that using `splitter.ir` alone does not load the lowering.
    from .lowering.passes import run_passes
    from .versions import translate_for_splitting

    names = parse_pipeline(passes)
    text = translate_for_splitting(text)
    try:
        with CollectorPaused():
            return run_passes(text, names, explains)
    except IRError:
        raise
    except RecursionError:
        raise UnsupportedError("its types or values nest too deeply") from None
    except Exception:
        # The lowering relies on valid IR. Checking first would slow every run down for the sake of a few.
        from .cfg.verify import require_valid
        from .ir.module import Module

        require_valid(Module(text))
        raise
