"""Finds, installs and identifies the LLVM toolchains of this machine."""
