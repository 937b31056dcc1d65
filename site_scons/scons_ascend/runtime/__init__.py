"""Launch built kernels from Python, on the CPU or on an NPU. See docs/runtime.md."""

from scons_ascend.errors import AscendError
from scons_ascend.runtime.kernel import Kernel, load

__all__ = ["AscendError", "Kernel", "load"]
