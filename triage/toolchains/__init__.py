"""Finds, installs and runs implementations in the sandbox, and says what came of each run.

Start at `runner.run`, `registry.Registry` and `children.call`; `results` has the values that a run returns.
"""
