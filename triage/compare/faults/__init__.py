"""Finds the faults that splitting tends to leave in a function, and explains them on its control-flow graph."""
