"""The frame, as LLVM's CoroFrame builds it: which locals and values go into it, and where."""
