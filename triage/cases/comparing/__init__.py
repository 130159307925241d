"""What children work out about stored outputs when someone first asks, and keep."""
