"""The coroutine intrinsics with their own meaning, as LLVM's Coroutines manual gives it.

An unsplit coroutine keeps its registers and its locals while it is suspended. Nothing is spilled, so nothing here
has to know what lives across a suspend.
"""

from . import async_, handles, retcon, shared, switch

STEPS = shared.STEPS | handles.STEPS | switch.STEPS | async_.STEPS
EXITS = shared.EXITS | handles.EXITS | switch.EXITS | retcon.EXITS | async_.EXITS
