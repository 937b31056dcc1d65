"""Read device images, bare or inside a host library, program, object or archive."""

from __future__ import annotations

import io
import re
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from elftools.common.exceptions import ELFError
from elftools.construct import ConstructError
from elftools.elf.structs import ELFStructs

from scons_ascend.errors import AscendError, Position
from scons_ascend.formats import tlv
from scons_ascend.formats.embedded_kernels import RECORD_HEAD, RECORD_MARK, SECTION
from scons_ascend.formats.tlv import Slot, Symbol

__all__ = ["DEVICE_MACHINE", "Image", "Slot", "Symbol", "find_images", "read_image"]

DEVICE_MACHINE = 0x1029

_MAGIC = b"\x7fELF"
_ARCHIVE_MAGIC = b"!<arch>\n"
_HEADER_SIZE = _SECTION_SIZE = 64
_SYMBOL_SIZE = 24
_GLOBAL_FUNCTION = 0x12
_EXTENDED_INDEX = 0xFFFF
_CPU_ENTRY = "scons_ascend_entry_"
_PADDING = re.compile(rb"\0*")

# ELFFile is not used: it trusts sizes, and parses hash tables and compressed sections that we never need.
_STRUCTS: Any = ELFStructs(little_endian=True, elfclass=64)
_STRUCTS.create_basic_structs()
_STRUCTS.create_advanced_structs()


class Image(NamedTuple):
    """One ELF file.

    `stack_size` is None unless all its objects record the same. `runtime_needs` is sorted, without repeats.
    `sections` holds the sections whose names start with `.scons_ascend`. `soc` and `description`, the kernel's
    JSON, are what the host file around an image records about it, if anything.
    """

    machine: int
    linked: bool
    symbols: tuple[Symbol, ...]
    stack_size: int | None
    runtime_needs: tuple[int, ...]
    sections: dict[str, bytes]
    soc: str = ""
    description: bytes = b""


def read_image(data: bytes, name: str) -> Image:
    """Read one 64-bit ELF file of any machine. `name` is for error messages."""
    with _blaming(name):
        return _File(memoryview(data)).image()


def find_images(data: bytes, name: str) -> list[Image]:
    """Return the linked kernel images that a file is or holds, also those for the CPU. Finding none is an error."""
    with _blaming(name):
        parts = _members(memoryview(data)) if data.startswith(_ARCHIVE_MAGIC) else [memoryview(data)]
        files = [device for part in parts for device in _device_files(_File(part))]
        images = [file.image() if file.machine == DEVICE_MACHINE else _on_cpu(file) for file in files if file.linked]
    if not images:
        message = "holds device code that has not been linked" if files else "holds no Ascend device image"
        raise AscendError(f"this file {message}", Position(name))
    return images


@contextmanager
def _blaming(name: str) -> Iterator[None]:
    try:
        yield
    except (ValueError, ELFError, ConstructError) as error:
        raise AscendError(f"cannot read this file: {error}", Position(name)) from None


def _part(data: memoryview, start: int, size: int, what: str) -> memoryview:
    if start + size > len(data):
        raise ValueError(f"it is truncated or corrupt ({what} runs past the end)")
    return data[start : start + size]


def _parse(layout: Any, data: memoryview) -> Any:
    return layout.parse_stream(io.BytesIO(data))


class _File:
    """The sections of the ELF file that starts a buffer. Work and memory stay in proportion to its size."""

    def __init__(self, data: memoryview) -> None:
        if bytes(data[:4]) != _MAGIC:
            raise ValueError("it is not an ELF file" if data else "it is empty")
        head = _part(data, 0, _HEADER_SIZE, "the ELF header")
        if bytes(head[4:6]) != b"\2\1":
            raise ValueError("it is not a 64-bit little-endian ELF file")
        header = _parse(_STRUCTS.Elf_Ehdr, head)
        self.machine = int.from_bytes(head[18:20], "little")  # pyelftools gives names, for the machines it knows
        self.linked: bool = header.e_type in ("ET_EXEC", "ET_DYN")
        if not header.e_shoff or header.e_shentsize != _SECTION_SIZE:
            raise ValueError("it has no usable section table")
        first = _parse(_STRUCTS.Elf_Shdr, _part(data, header.e_shoff, _SECTION_SIZE, "the section table"))
        # Numbers too large for the file header are kept in section 0.
        table = _part(data, header.e_shoff, (header.e_shnum or first.sh_size) * _SECTION_SIZE, "the section table")
        self._data = data
        self.soc, self.description = "", b""
        self._headers = [
            _parse(_STRUCTS.Elf_Shdr, table[at : at + _SECTION_SIZE]) for at in range(0, len(table), _SECTION_SIZE)
        ]
        stored = [section for section in self._headers if section.sh_type not in ("SHT_NULL", "SHT_NOBITS")]
        self.size: int = max([header.e_shoff + len(table), *(one.sh_offset + one.sh_size for one in stored)])
        _part(data, 0, self.size, "a section")
        if sum(section.sh_size for section in stored) > self.size:
            raise ValueError("its sections overlap")
        self._name_budget = 4 * self.size
        names = self._strings(first.sh_link if header.e_shstrndx == _EXTENDED_INDEX else header.e_shstrndx)
        self.sections: dict[str, list[memoryview]] = {}
        for section in stored:
            self.sections.setdefault(self._name(names, section.sh_name), []).append(self._contents(section))

    def image(self) -> Image:
        record = self._joined(".ascend.stack.size.record")
        if len(record) % 8:
            raise ValueError("its stack size record is cut short")
        stack_sizes = {size for (size,) in struct.iter_unpack("<Q", record)}
        entries = dict.fromkeys(self._entries())
        return Image(
            self.machine,
            self.linked,
            tuple(tlv.describe(name, self._joined(f".ascend.meta.{name}")) for name in entries),
            stack_sizes.pop() if len(stack_sizes) == 1 else None,
            tlv.runtime_needs(self._joined(".ascend.meta")),
            {name: self._joined(name) for name in self.sections if name.startswith(".scons_ascend")},
            self.soc,
            self.description,
        )

    def is_cpu_image(self) -> bool:
        return self.linked and any(name.startswith(_CPU_ENTRY) for name in self._entries())

    def _entries(self) -> Iterator[str]:
        """Apply the loader's test for a kernel. A stripped host library has only its dynamic symbols."""
        kinds = ["SHT_SYMTAB"] if self.machine == DEVICE_MACHINE else ["SHT_SYMTAB", "SHT_DYNSYM"]
        section = next((one for kind in kinds for one in self._headers if one.sh_type == kind), None)
        if section is None:
            return
        table, names = self._contents(section), self._strings(section.sh_link)
        if len(table) % _SYMBOL_SIZE:
            raise ValueError("its symbol table is cut short")
        for at in range(0, len(table), _SYMBOL_SIZE):
            if table[at + 4] == _GLOBAL_FUNCTION:  # parsing is slow, and most symbols are something else
                symbol = _parse(_STRUCTS.Elf_Sym, table[at : at + _SYMBOL_SIZE])
                if symbol.st_shndx != "SHN_UNDEF" and symbol.st_other.visibility not in ("STV_HIDDEN", "STV_INTERNAL"):
                    yield self._name(names, symbol.st_name)

    def _contents(self, section: Any) -> memoryview:
        return _part(self._data, section.sh_offset, section.sh_size, "a section")

    def _joined(self, name: str) -> bytes:
        return b"".join(self.sections.get(name, ()))

    def _strings(self, index: int) -> bytes:
        if index >= len(self._headers) or self._headers[index].sh_type != "SHT_STRTAB":
            raise ValueError("a string table is missing")
        return bytes(self._contents(self._headers[index]))

    def _name(self, strings: bytes, start: int) -> str:
        # Names may share bytes, so a small file could otherwise spell out gigabytes of them.
        end = strings.find(b"\0", start, start + self._name_budget)
        if end < 0:
            raise ValueError("a string table is corrupt")
        self._name_budget -= end - start
        return strings[start:end].decode(errors="replace")


def _on_cpu(file: _File) -> Image:
    image = file.image()
    entries = [one for one in image.symbols if one.name.startswith(_CPU_ENTRY)]
    return image._replace(symbols=tuple(one._replace(name=one.name[len(_CPU_ENTRY) :]) for one in entries), soc="host")


def _device_files(file: _File) -> Iterator[_File]:
    if file.machine == DEVICE_MACHINE or (SECTION not in file.sections and file.is_cpu_image()):
        yield file
        return
    for name, parts in file.sections.items():
        is_packed = name.startswith(".ascend.kernel.")
        if unpack := _packed if is_packed else {".aicore_binary": _back_to_back, SECTION: _embedded}.get(name):
            try:
                found = [device for part in parts for device in unpack(part)]
            except ValueError as error:
                raise ValueError(f"an image in section {name!r} is damaged: {error}") from None
            for device in found:
                if device.machine != DEVICE_MACHINE and name != SECTION:
                    raise ValueError(f"section {name!r} holds an image for another machine")
                # The vendor's name is .ascend.kernel.<soc>.<target>.
                device.soc = name.split(".")[3] if is_packed else ""
                yield device


def _after_padding(data: memoryview, at: int) -> int:
    padding = _PADDING.match(data, at)
    return padding.end() if padding else at


def _back_to_back(data: memoryview) -> Iterator[_File]:
    """The single-source flows store one image per source file, with no container."""
    at = 0
    while (at := _after_padding(data, at)) < len(data):
        file = _File(data[at:])
        yield file
        at += file.size


def _packed(data: memoryview) -> Iterator[_File]:
    """`ascendc_library` stores a version and a count, then each image after its kind, padded size and true size."""
    at = 0
    while (at := _after_padding(data, at)) < len(data):
        version, count = struct.unpack("<II", _part(data, at, 8, "the list of images"))
        if version != 1:
            raise ValueError(f"the list of images has the unknown version {version}")
        at += 8
        for _ in range(count):
            room, size = struct.unpack("<4xII", _part(data, at, 12, "the list of images"))
            yield _File(_part(_part(data, at + 12, room, "an image"), 0, size, "an image"))
            at += 12 + room


def _embedded(data: memoryview) -> Iterator[_File]:
    """Our launchers store each image after a head and its JSON."""
    at = 0
    while (at := _after_padding(data, at)) < len(data):
        mark, text_size, size = RECORD_HEAD.unpack(_part(data, at, RECORD_HEAD.size, "a kernel's record"))
        if mark != RECORD_MARK:
            raise ValueError("a kernel's record has an unknown format")
        at += RECORD_HEAD.size
        file = _File(_part(data, at + text_size, size, "an image"))
        file.description = bytes(data[at : at + text_size])
        yield file
        at += text_size + size


def _members(data: memoryview) -> Iterator[memoryview]:
    """The ELF members of a static archive."""
    at = len(_ARCHIVE_MAGIC)
    while at < len(data):
        header = bytes(_part(data, at, 60, "an archive member"))
        if not header.endswith(b"`\n") or not header[48:58].strip().isdigit():
            raise ValueError("an archive member's header is corrupt")
        member = _part(data, at + 60, int(header[48:58]), "an archive member")
        at += 60 + len(member) + len(member) % 2
        if header.startswith(b"#1/") and header[3:16].strip().isdigit():  # BSD archives put long names first
            member = member[int(header[3:16]) :]
        if bytes(member[:4]) == _MAGIC:
            yield member
