"""Launch built kernels and operators from Python, on the CPU or on an NPU. See docs/runtime.md."""

from scons_ascend.errors import AscendError
from scons_ascend.runtime.kernel import Kernel, load
from scons_ascend.runtime.operators.package import Package, load_package
from scons_ascend.runtime.program import Program

__all__ = ["AscendError", "Kernel", "Package", "Program", "load", "load_package"]
