"""Reads split modules: clone names, frames and spellings."""
