"""Runs LLVM IR, split or not, on memory that knows which object every address belongs to."""
