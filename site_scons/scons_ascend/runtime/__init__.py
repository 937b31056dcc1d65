"""Launch built kernels from Python, on the CPU or on an NPU. See docs/runtime.md."""

from ..errors import AscendError
from .kernel import Kernel, load

__all__ = ["AscendError", "Kernel", "load"]
