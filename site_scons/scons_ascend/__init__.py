"""Build Huawei Ascend NPU kernels with SCons."""

import os

from scons_ascend.errors import AscendError

__version__ = "0.1.0"
__all__ = ["TOOLPATH", "AscendError", "__version__"]

PACKAGE = os.path.dirname(os.path.abspath(__file__))
#: The C++ that builds use.
NATIVE = os.path.join(PACKAGE, "native")

#: Pass this in ``toolpath`` so that SCons finds the tool ``ascend``.
TOOLPATH = os.path.join(PACKAGE, "scons", "tools")


def shipped(folder: str) -> str:
    """Return a data folder, which a wheel carries inside the package and a checkout keeps at its top."""
    inside = os.path.join(PACKAGE, folder)
    if os.path.isdir(inside):
        return inside
    checkout = os.path.dirname(os.path.dirname(PACKAGE))
    return os.path.join(checkout, folder)
