"""From what a failing LLVM printed to an outcome and its signatures."""
