"""The file that SCons loads as the tool ``ascend``. It holds no state, as SCons may load it more than once."""

from scons_ascend.scons.tool import exists, generate

__all__ = ["exists", "generate"]
