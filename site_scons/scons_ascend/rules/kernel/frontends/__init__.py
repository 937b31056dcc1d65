"""Kernels in other languages than Ascend C: pyasc, MLIR and LLVM IR."""
