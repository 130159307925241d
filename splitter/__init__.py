"""A coroutine splitter for LLVM IR."""
