"""What it takes to keep, move and delete stored data."""
