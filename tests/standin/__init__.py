"""A stand-in CANN toolkit: the vendor's folder layouts, and programs that wrap the system's C++ compiler.

It checks command lines and writes ELF files of the right shape. The code in them is the host's, and never runs.
"""

from .acl import Recorder
from .emulation import install_for_emulation
from .toolkit import Toolkit, install

__all__ = ["Recorder", "Toolkit", "install", "install_for_emulation"]
