"""The stages of a run, one in each file. `runner.STAGES` has their order."""
