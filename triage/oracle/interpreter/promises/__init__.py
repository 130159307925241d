"""What attributes, metadata and flags promise to the optimiser.

A false promise changes nothing when the code runs as written, but the next pass may act on it. In the output it is
the splitter's fault. In the input it excuses a difference.
"""
