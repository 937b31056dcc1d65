"""Build Huawei Ascend NPU kernels with SCons."""

import os

from scons_ascend.errors import AscendError

__version__ = "0.1.0"
__all__ = ["TOOLPATH", "AscendError", "__version__"]

PACKAGE = os.path.dirname(os.path.abspath(__file__))

#: Pass this in ``toolpath`` so that SCons finds the tool ``ascend``.
TOOLPATH = os.path.join(PACKAGE, "scons", "tools")


def shipped(folder: str) -> str:
    """Return a data folder, which a wheel carries inside the package and a checkout keeps at its top."""
    inside = os.path.join(PACKAGE, folder)
    return inside if os.path.isdir(inside) else os.path.join(os.path.dirname(os.path.dirname(PACKAGE)), folder)
