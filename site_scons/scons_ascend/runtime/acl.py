"""Find the toolkit's ACL library, and call it through ctypes."""

from __future__ import annotations

import ctypes
import functools
import os
from ctypes import POINTER, c_char_p, c_int, c_int32, c_size_t, c_uint32, c_void_p
from typing import Any

LIBRARY = "libascendcl.so"
VARIABLES = ("ASCEND_HOME_PATH", "ASCEND_TOOLKIT_HOME", "ASCEND_INSTALL_PATH")
FOLDERS = (
    *("~/Ascend/cann", "~/Ascend/ascend-toolkit/latest"),
    *("/usr/local/Ascend/cann", "/usr/local/Ascend/ascend-toolkit/latest", "/opt/Ascend/cann"),
)

ERROR_REPEAT_INITIALIZE = 100002
MALLOC_HUGE_FIRST = 0
HOST_TO_DEVICE, DEVICE_TO_HOST = 1, 2
LOAD_OPTION_MAGIC = 2


class LoadOption(ctypes.Structure):
    _fields_ = (("type", c_int), ("value", c_uint32 * 4))


class LoadOptions(ctypes.Structure):
    _fields_ = (("options", POINTER(LoadOption)), ("count", c_size_t))


_OUT = POINTER(c_void_p)
_SIGNATURES: dict[str, list[Any]] = {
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
    "aclrtLaunchKernelWithHostArgs": [c_void_p, c_uint32, c_void_p, c_void_p, c_void_p, c_size_t, c_void_p, c_size_t],
}


class AclError(Exception):
    """A call failed; `code` is None when the library lacks it."""

    def __init__(self, message: str, code: int | None = None, details: str = "") -> None:
        super().__init__(message)
        self.code = code
        self.details = details


class Acl:
    def __init__(self, path: str) -> None:
        self._path = path
        self._library = ctypes.CDLL(path)

    def call(self, name: str, *arguments: object) -> None:
        function = self._function(name)
        function.argtypes = _SIGNATURES[name]
        if code := function(*arguments):
            details = self.text("aclGetRecentErrMsg") if hasattr(self._library, "aclGetRecentErrMsg") else ""
            raise AclError(f"{name} failed with code {code}", code, details)

    def text(self, name: str) -> str:
        """Call a function that takes nothing and returns a string."""
        function = self._function(name)
        function.restype = c_char_p
        return bytes(function() or b"").decode(errors="replace")

    def _function(self, name: str) -> Any:
        try:
            return self._library[name]
        except AttributeError:
            raise AclError(f"{self._path} has no {name}", details="Use a newer CANN release.") from None


_open = functools.cache(Acl)


def find() -> Acl:
    """Open the first toolkit's library, or else the one on the loader's path. Raises OSError."""
    roots = [os.environ.get(name) for name in VARIABLES]
    roots += [os.path.dirname(os.environ.get("ASCEND_OPP_PATH", "").rstrip("/")), *map(os.path.expanduser, FOLDERS)]
    paths = (os.path.join(root, "lib64", LIBRARY) for root in roots if root)
    return _open(next(filter(os.path.exists, paths), LIBRARY))
