"""The toolkit's dump library, which decodes what a kernel has printed into a buffer."""

from __future__ import annotations

import ctypes
import os
from ctypes import POINTER, byref, c_bool, c_char_p, c_size_t, c_uint32, c_uint64, c_void_p

from scons_ascend.formats.kernel_json import DUMP_SIZE

_LIBRARY = "libascend_dump.so"
#: The mangled name of Adx::AdumpPrintWorkSpace.
_PRINTER = "_ZN3Adx19AdumpPrintWorkSpaceEPKvmPvPKcb"
#: Marks the word of an argument table that stands for the buffer. Its lower bits are the buffer's size.
_BUFFER_MARK = 4 << 56


class _ArgumentTable(ctypes.Structure):
    """The runtime's rtArgsSizeInfo_t."""

    _fields_ = (("words", POINTER(c_uint64)), ("serial", c_uint32))


class DumpLibrary:
    def __init__(self, acl_path: str) -> None:
        """Open the library beside an ACL library. Raise OSError or AttributeError if it cannot serve."""
        library = ctypes.CDLL(os.path.join(os.path.dirname(acl_path), _LIBRARY))
        self._print = library[_PRINTER]
        self._print.argtypes = [c_void_p, c_size_t, c_void_p, c_char_p, c_bool]
        self._print.restype = None
        self._reserve_words = library["AdumpGetSizeInfoAddr"]
        self._reserve_words.restype = POINTER(c_uint64)
        # This one belongs to the runtime, which the dump library links.
        self._attach_table = library["rtSetExceptionExtInfo"]

    def expect_asserts(self, buffer_offset: int) -> None:
        """Have the text of a failed assert printed, for the thread's next launch.

        Only the library's handler of failed tasks prints that text. It finds the buffer through a table: a serial
        number, a count, and a word for each 8 bytes of the arguments.
        """
        arguments = [0] * (buffer_offset // ctypes.sizeof(c_uint64)) + [_BUFFER_MARK | DUMP_SIZE]
        serial = c_uint32()
        words = self._reserve_words(c_uint32(len(arguments) + 2), byref(serial))
        if not words:
            return
        for index, word in enumerate([serial.value, len(arguments), *arguments]):
            words[index] = word
        self._attach_table(byref(_ArgumentTable(words, serial)))

    def print_buffer(self, address: int, stream: c_void_p, kernel_name: str) -> None:
        """Print all but the asserts of a kernel that has ended."""
        waits_for_stream = False
        self._print(address, DUMP_SIZE, stream, kernel_name.encode(), waits_for_stream)
