"""The section of a host library that holds its kernels."""

import struct

#: Each embedded kernel is a record in this section: the head, the JSON and the image.
SECTION = ".scons_ascend.kernels"
#: The mark, the size of the JSON and the size of the image.
RECORD_HEAD = struct.Struct("<8sQQ")
RECORD_MARK = b"SCASCND1"
