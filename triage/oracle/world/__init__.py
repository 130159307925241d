"""What lies outside the module: unknown functions, the caller's objects, and the output streams.

While the input runs, a `Recorder` plays the world: it makes up results, looks through the pointers that it is given,
and writes all of that down. While the output runs, a `Replayer` does the very same, and checks that it sees the same.
"""
