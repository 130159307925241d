"""Explains the faults that splitting tends to leave in a function, on its control-flow graph."""
