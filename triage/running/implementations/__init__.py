"""How each kind of implementation runs a pipeline: one file each, behind `Driver`."""

from triage.sandbox.limits import Limits
from triage.toolchains.implementations import Implementation, Kind

from .corosplit import Corosplit
from .driver import Driver
from .llvmlite import Llvmlite
from .opt import Opt

__all__ = ["Driver", "driver_of"]

DRIVERS: dict[Kind, type[Driver]] = {Kind.SPLITTER: Corosplit, Kind.LLVMLITE: Llvmlite, Kind.OPT: Opt}


def driver_of(implementation: Implementation, limits: Limits) -> Driver:
    return DRIVERS[implementation.kind](implementation, limits)
