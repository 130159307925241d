"""Confined, limited child processes. Users' IR is handled nowhere else."""
