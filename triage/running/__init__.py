"""Runs one case on one implementation, and says what came of it."""
