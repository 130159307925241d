"""LLVM IR from text to objects and back."""
