"""Hunts with generated programs."""
