"""Everything that judges: running implementations, comparing their outputs, and the dashboard."""
