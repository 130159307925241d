"""What each coroutine of a C++ file costs under one compiler, in the source's terms, and how two compilers differ."""
