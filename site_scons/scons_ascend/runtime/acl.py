"""Find the toolkit's ACL library, and call it through ctypes."""

from __future__ import annotations

import ctypes
import functools
import os
from ctypes import POINTER, c_char_p, c_int, c_int32, c_size_t, c_uint32, c_void_p
from typing import Any

LIBRARY = "libascendcl.so"
#: The environment variables that may name a toolkit, in the order in which they are tried.
VARIABLES = ("ASCEND_HOME_PATH", "ASCEND_TOOLKIT_HOME", "ASCEND_INSTALL_PATH")
#: Where a toolkit is usually installed.
FOLDERS = (
    "~/Ascend/cann",
    "~/Ascend/ascend-toolkit/latest",
    "/usr/local/Ascend/cann",
    "/usr/local/Ascend/ascend-toolkit/latest",
    "/opt/Ascend/cann",
)

# These are values of ACL's own constants.
ERROR_REPEAT_INITIALIZE = 100002
MALLOC_HUGE_FIRST = 0
HOST_TO_DEVICE = 1
DEVICE_TO_HOST = 2
LOAD_OPTION_MAGIC = 2


class LoadOption(ctypes.Structure):
    _fields_ = (("type", c_int), ("value", c_uint32 * 4))


class LoadOptions(ctypes.Structure):
    _fields_ = (("options", POINTER(LoadOption)), ("count", c_size_t))


#: A parameter through which ACL returns an address or a handle.
_OUT = POINTER(c_void_p)
_ARGUMENT_TYPES: dict[str, list[Any]] = {
    "aclInit": [c_char_p],
    "aclrtGetDeviceCount": [POINTER(c_uint32)],
    "aclrtGetDevice": [POINTER(c_int32)],
    "aclrtSetDevice": [c_int32],
    "aclrtBinaryLoadFromData": [c_void_p, c_size_t, POINTER(LoadOptions), _OUT],
    "aclrtBinaryGetFunction": [c_void_p, c_char_p, _OUT],
    "aclrtGetHardwareSyncAddr": [_OUT],
    "aclrtMalloc": [_OUT, c_size_t, c_int],
    "aclrtFree": [c_void_p],
    "aclrtMemcpy": [c_void_p, c_size_t, c_void_p, c_size_t, c_int],
    "aclrtMemset": [c_void_p, c_size_t, c_int32, c_size_t],
    "aclrtCreateStream": [_OUT],
    "aclrtSynchronizeStream": [c_void_p],
    "aclrtDestroyStream": [c_void_p],
    "aclrtLaunchKernelWithHostArgs": [
        c_void_p,  # the function
        c_uint32,  # the block count
        c_void_p,  # the stream
        c_void_p,  # launch options
        c_void_p,  # the argument bytes
        c_size_t,  # their size
        c_void_p,  # placeholders
        c_size_t,  # their count
    ],
}


class AclError(Exception):
    """An ACL call failed. `code` is what it returned, or None if it returned no code."""

    def __init__(self, message: str, code: int | None = None, details: str = "") -> None:
        super().__init__(message)
        self.code = code
        self.details = details


class Acl:
    """One loaded ACL library."""

    def __init__(self, path: str) -> None:
        self.path = path
        self._library = ctypes.CDLL(path)

    def call(self, name: str, *arguments: object) -> None:
        """Call a function that returns a status code, and raise AclError unless the code is 0."""
        function = self._function(name)
        function.argtypes = _ARGUMENT_TYPES[name]
        code = function(*arguments)
        if code == 0:
            return
        details = ""
        if hasattr(self._library, "aclGetRecentErrMsg"):
            details = self.call_for_text("aclGetRecentErrMsg")
        raise AclError(f"{name} failed with code {code}", code, details)

    def call_for_text(self, name: str) -> str:
        """Call a function that takes nothing and returns a string. A null pointer gives an empty string."""
        function = self._function(name)
        function.restype = c_char_p
        text: bytes = function() or b""
        return text.decode(errors="replace")

    def _function(self, name: str) -> Any:
        try:
            return self._library[name]
        except AttributeError:
            raise AclError(
                f"{self.path} has no {name}", details="Use a newer CANN release: 8.5 has all the calls."
            ) from None


def find() -> Acl:
    """Open the first toolkit's library, or else the one on the loader's path. Raises OSError."""
    for root in _possible_toolkit_roots():
        path = os.path.join(root, "lib64", LIBRARY)
        if os.path.exists(path):
            return _open_once(path)
    return _open_once(LIBRARY)


def _possible_toolkit_roots() -> list[str]:
    roots = [os.environ.get(name, "") for name in VARIABLES]
    # The folder of operator packages lies directly inside the toolkit.
    operator_packages = os.environ.get("ASCEND_OPP_PATH", "").rstrip("/")
    roots.append(os.path.dirname(operator_packages))
    for folder in FOLDERS:
        roots.append(os.path.expanduser(folder))
    return [root for root in roots if root]


@functools.cache
def _open_once(path: str) -> Acl:
    return Acl(path)
