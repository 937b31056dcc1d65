"""What a kernel's image says about itself: its entries, their metadata and its stack size.

elf_tables.py reads the ELF structures, tlv.py decodes the metadata, and image_containers.py finds the images
inside a host file.
"""

import struct
from collections.abc import Mapping
from typing import NamedTuple

from scons_ascend.errors import AscendError, Position
from scons_ascend.formats import tlv
from scons_ascend.formats.elf_tables import DEVICE_MACHINE, ElfFile
from scons_ascend.formats.tlv import Slot, Symbol

__all__ = ["DEVICE_MACHINE", "Image", "Slot", "Symbol", "find_images", "read_image"]

#: Each object of an image adds one of these to the section `.ascend.stack.size.record`.
_STACK_SIZE = struct.Struct("<Q")
#: The start of the name of the section that has one function's metadata.
_METADATA = ".ascend.meta."


class Image(NamedTuple):
    """One ELF file."""

    machine: int
    linked: bool
    symbols: tuple[Symbol, ...]
    #: None unless all its objects record the same size.
    stack_size: int | None
    #: See `tlv.runtime_needs`.
    runtime_needs: tuple[int, ...]
    #: The sections whose names start with `.scons_ascend`.
    sections: dict[str, bytes]
    #: The names that have a section of metadata, whether or not there is such a function.
    described: tuple[str, ...] = ()
    #: For each symbol, the bytes of its arguments, if the compiler recorded that.
    argument_sizes: Mapping[str, int] = {}
    #: The SoC, if the host file around the image records it. It is "host" for an image for the CPU.
    soc: str = ""
    #: The kernel's JSON, if the host file around the image holds it.
    description: bytes = b""


def read_image(data: bytes, name: str) -> Image:
    """Read one 64-bit ELF file of any machine. `name` is for error messages."""
    try:
        return _image_of(ElfFile(memoryview(data)))
    except ValueError as error:
        raise _unreadable(name, error) from None


def find_images(data: bytes, name: str, or_unlinked: bool = False) -> list[Image]:
    """Return the linked kernel images that a file is or holds, also those for the CPU. Finding none is an error.

    With ``or_unlinked``, a file that has no linked image gives its other device code.
    """
    # Every link imports this module, and a link has no use for the containers.
    from scons_ascend.formats.image_containers import CPU_ENTRY_PREFIX, stored_images

    images = []
    try:
        found = stored_images(data)
        takes_unlinked = or_unlinked and not any(stored.file.linked for stored in found)
        for stored in found:
            if not stored.file.linked and not takes_unlinked:
                continue
            image = _image_of(stored.file)._replace(soc=stored.soc, description=stored.description)
            if image.machine != DEVICE_MACHINE:
                image = image._replace(soc="host", symbols=_entries_with_prefix(image, CPU_ENTRY_PREFIX))
            images.append(image)
    except ValueError as error:
        raise _unreadable(name, error) from None

    if not found:
        raise AscendError("this file holds no Ascend device image", Position(name))
    if not images:
        raise AscendError("this file holds device code that has not been linked", Position(name))
    return images


def _unreadable(name: str, reason: ValueError) -> AscendError:
    return AscendError(f"cannot read this file: {reason}", Position(name))


def _image_of(file: ElfFile) -> Image:
    stack_size = _stack_size(file)

    symbols: dict[str, Symbol] = {}
    for name in file.exported_functions():
        if name not in symbols:
            symbols[name] = tlv.describe(name, file.section_bytes(_METADATA + name))

    our_sections = {}
    for name in file.sections:
        if name.startswith(".scons_ascend"):
            our_sections[name] = file.section_bytes(name)

    return Image(
        machine=file.machine,
        linked=file.linked,
        symbols=tuple(symbols.values()),
        stack_size=stack_size,
        runtime_needs=tlv.runtime_needs(file.section_bytes(".ascend.meta")),
        sections=our_sections,
        described=tuple(name.removeprefix(_METADATA) for name in file.sections if name.startswith(_METADATA)),
        argument_sizes=_argument_sizes(file),
    )


def _argument_sizes(file: ElfFile) -> dict[str, int]:
    """The compiler keeps each size in a variable that has the function's name and two underscores."""
    sizes = {}
    for name, value in file.variables_in("__CCE_KernelArgSize").items():
        sizes[name.removesuffix("__")] = int.from_bytes(value, "little")
    return sizes


def _stack_size(file: ElfFile) -> int | None:
    records = file.section_bytes(".ascend.stack.size.record")
    if len(records) % _STACK_SIZE.size != 0:
        raise ValueError("its stack size record is cut short")
    sizes: set[int] = {size for (size,) in _STACK_SIZE.iter_unpack(records)}
    if len(sizes) != 1:
        return None
    return sizes.pop()


def _entries_with_prefix(image: Image, prefix: str) -> tuple[Symbol, ...]:
    """Keep the symbols that start with the prefix, and take it off their names."""
    entries = []
    for symbol in image.symbols:
        if symbol.name.startswith(prefix):
            entries.append(symbol._replace(name=symbol.name.removeprefix(prefix)))
    return tuple(entries)
