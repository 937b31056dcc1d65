"""Take kernel images out of the files that hold them: host libraries, programs, objects and archives.

A damaged container raises ValueError.
"""

from __future__ import annotations

import re
import struct
from collections.abc import Iterator
from typing import NamedTuple

from scons_ascend.formats import embedded_kernels
from scons_ascend.formats.elf_tables import DEVICE_MACHINE, ElfFile, checked_slice, is_elf

#: In an image for the CPU, the symbol of each entry starts with this.
CPU_ENTRY_PREFIX = "scons_ascend_entry_"

#: The single-source flows store one image for each source file in this section.
_SINGLE_SOURCE_SECTION = ".aicore_binary"

#: The vendor's `ascendc_library` stores its images in a section `.ascend.kernel.<soc>.<target>`.
_VENDOR_SECTION_PREFIX = ".ascend.kernel."
#: The version, and the count of images.
_VENDOR_LIST_HEAD = struct.Struct("<II")
#: The kind of image, which we skip, its size with padding, and its true size.
_VENDOR_IMAGE_HEAD = struct.Struct("<4xII")

_ARCHIVE_MAGIC = b"!<arch>\n"
#: The name, 32 bytes of date, owner and mode, the size in decimal, and the end mark.
_MEMBER_HEADER = struct.Struct("16s32x10s2s")
_MEMBER_HEADER_END = b"`\n"
_BSD_LONG_NAME = b"#1/"

_PADDING = re.compile(rb"\0*")


class StoredImage(NamedTuple):
    """An image, and what the file around it records about it."""

    file: ElfFile
    soc: str = ""
    #: The kernel's JSON.
    description: bytes = b""


def stored_images(data: bytes) -> list[StoredImage]:
    """Return the images that a file is or holds. They may be for a device or for the CPU, and may be unlinked."""
    if not data.startswith(_ARCHIVE_MAGIC):
        return _images_of_file(ElfFile(memoryview(data)))
    images = []
    for member in _archive_members(memoryview(data)):
        if is_elf(member):
            images += _images_of_file(ElfFile(member))
    return images


def _images_of_file(file: ElfFile) -> list[StoredImage]:
    if file.machine == DEVICE_MACHINE or _is_cpu_image(file):
        return [StoredImage(file)]
    images = []
    for section_name, sections in file.sections.items():
        for section in sections:
            images += _checked_images_of_section(section_name, section)
    return images


def _is_cpu_image(file: ElfFile) -> bool:
    if embedded_kernels.SECTION in file.sections or not file.linked:
        return False
    return any(name.startswith(CPU_ENTRY_PREFIX) for name in file.exported_functions())


def _checked_images_of_section(name: str, section: memoryview) -> list[StoredImage]:
    try:
        images = _images_of_section(name, section)
    except ValueError as error:
        raise ValueError(f"an image in section {name!r} is damaged: {error}") from None
    # Only our own section can hold an image for the CPU.
    if name != embedded_kernels.SECTION:
        for image in images:
            if image.file.machine != DEVICE_MACHINE:
                raise ValueError(f"section {name!r} holds an image for another machine")
    return images


def _images_of_section(name: str, section: memoryview) -> list[StoredImage]:
    if name == embedded_kernels.SECTION:
        return _our_images(section)
    if name == _SINGLE_SOURCE_SECTION:
        return _single_source_images(section)
    if name.startswith(_VENDOR_SECTION_PREFIX):
        soc, _, _target = name.removeprefix(_VENDOR_SECTION_PREFIX).partition(".")
        return _vendor_images(section, soc)
    return []


class _Cursor:
    """Reads a buffer from its start to its end. `what` names the thing that is read, for an error."""

    def __init__(self, data: memoryview) -> None:
        self._data = data
        self._position = 0

    def at_end(self) -> bool:
        return self._position >= len(self._data)

    def rest(self) -> memoryview:
        return self._data[self._position :]

    def take(self, size: int, what: str) -> memoryview:
        taken = checked_slice(self._data, self._position, size, what)
        self._position += size
        return taken

    def skip(self, size: int) -> None:
        self._position += size

    def skip_padding(self) -> None:
        """A linker puts zeros between the sections that it joins."""
        padding = _PADDING.match(self._data, self._position)
        if padding:
            self._position = padding.end()


def _our_images(section: memoryview) -> list[StoredImage]:
    """Each image follows a head and the kernel's JSON."""
    images = []
    cursor = _Cursor(section)
    cursor.skip_padding()
    while not cursor.at_end():
        head = cursor.take(embedded_kernels.RECORD_HEAD.size, "a kernel's record")
        mark, json_size, image_size = embedded_kernels.RECORD_HEAD.unpack(head)
        if mark != embedded_kernels.RECORD_MARK:
            raise ValueError("a kernel's record has an unknown format")
        description = bytes(cursor.take(json_size, "an image"))
        file = ElfFile(cursor.take(image_size, "an image"))
        images.append(StoredImage(file, description=description))
        cursor.skip_padding()
    return images


def _single_source_images(section: memoryview) -> list[StoredImage]:
    """The images follow one another, with no heads."""
    images = []
    cursor = _Cursor(section)
    cursor.skip_padding()
    while not cursor.at_end():
        file = ElfFile(cursor.rest())
        images.append(StoredImage(file))
        cursor.skip(file.size)
        cursor.skip_padding()
    return images


def _vendor_images(section: memoryview, soc: str) -> list[StoredImage]:
    """The section holds lists. A list has a head, and so has each image in it."""
    images = []
    cursor = _Cursor(section)
    cursor.skip_padding()
    while not cursor.at_end():
        list_head = cursor.take(_VENDOR_LIST_HEAD.size, "the list of images")
        version, count = _VENDOR_LIST_HEAD.unpack(list_head)
        if version != 1:
            raise ValueError(f"the list of images has the unknown version {version}")
        for _ in range(count):
            image_head = cursor.take(_VENDOR_IMAGE_HEAD.size, "the list of images")
            padded_size, size = _VENDOR_IMAGE_HEAD.unpack(image_head)
            padded_image = cursor.take(padded_size, "an image")
            file = ElfFile(checked_slice(padded_image, 0, size, "an image"))
            images.append(StoredImage(file, soc=soc))
        cursor.skip_padding()
    return images


def _archive_members(archive: memoryview) -> Iterator[memoryview]:
    cursor = _Cursor(archive)
    cursor.skip(len(_ARCHIVE_MAGIC))
    while not cursor.at_end():
        header = cursor.take(_MEMBER_HEADER.size, "an archive member")
        name, size_text, end_mark = _MEMBER_HEADER.unpack(header)
        if end_mark != _MEMBER_HEADER_END or not size_text.strip().isdigit():
            raise ValueError("an archive member's header is corrupt")
        member = cursor.take(int(size_text), "an archive member")
        # Each member starts at an even offset.
        cursor.skip(len(member) % 2)
        yield member[_long_name_size(name) :]


def _long_name_size(name: bytes) -> int:
    """A BSD archive puts a long name before the member's data, and writes "#1/<its size>" as the name."""
    size_text = name.removeprefix(_BSD_LONG_NAME).strip()
    if name.startswith(_BSD_LONG_NAME) and size_text.isdigit():
        return int(size_text)
    return 0
