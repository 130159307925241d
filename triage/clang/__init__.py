"""One C++ translation unit, the flags that it may have, and how a clang is run on it."""
