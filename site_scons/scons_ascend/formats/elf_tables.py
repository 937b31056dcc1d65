"""Read the section table and the symbol table of a 64-bit little-endian ELF file.

A damaged file raises ValueError. Whatever a file claims, work and memory stay in proportion to its size.
"""

from __future__ import annotations

import io
from typing import Any

from elftools.common.exceptions import ELFError
from elftools.construct import ConstructError
from elftools.elf.structs import ELFStructs

#: The machine number of an AI Core.
DEVICE_MACHINE = 0x1029

_MAGIC = b"\x7fELF"
_64_BIT_LITTLE_ENDIAN = b"\2\1"
_FILE_HEADER_SIZE = 64
_SECTION_HEADER_SIZE = 64
_SYMBOL_SIZE = 24

# Where some fields lie in the file header and in a symbol.
_CLASS_AND_BYTE_ORDER = slice(4, 6)
_MACHINE = slice(18, 20)
_SYMBOL_INFO = 4

#: The `st_info` of a symbol that is STB_GLOBAL and STT_FUNC.
_GLOBAL_FUNCTION = 0x12
#: SHN_XINDEX, which says that the true index is in section 0.
_EXTENDED_INDEX = 0xFFFF

# pyelftools' ELFFile is not used: it trusts sizes, and parses hash tables and compressed sections that we never need.
_STRUCTS: Any = ELFStructs(little_endian=True, elfclass=64)
_STRUCTS.create_basic_structs()
_STRUCTS.create_advanced_structs()


def is_elf(data: memoryview) -> bool:
    return bytes(data[: len(_MAGIC)]) == _MAGIC


def checked_slice(data: memoryview, start: int, size: int, what: str) -> memoryview:
    """Return `size` bytes from `start`. If the data is too short, the error says that `what` does not fit."""
    if start + size > len(data):
        raise ValueError(f"it is truncated or corrupt ({what} runs past the end)")
    return data[start : start + size]


class ElfFile:
    """The ELF file at the start of a buffer. Other data may follow it."""

    def __init__(self, data: memoryview) -> None:
        header = _read_file_header(data)
        self._data = data
        # pyelftools gives a name for the machines that it knows, and we want the number.
        self.machine = int.from_bytes(data[_MACHINE], "little")
        #: True for an executable or a shared object.
        self.linked: bool = header.e_type in ("ET_EXEC", "ET_DYN")

        self._section_headers = _read_section_headers(data, header)
        stored = [section for section in self._section_headers if section.sh_type not in ("SHT_NULL", "SHT_NOBITS")]
        table_end = header.e_shoff + len(self._section_headers) * _SECTION_HEADER_SIZE
        #: How many bytes of the buffer belong to this file.
        self.size = _file_size(data, table_end, stored)

        # Names may share bytes, so without a limit a small file could spell out gigabytes of them.
        self._name_bytes_left = 4 * self.size
        section_names = self._string_table(self._section_names_index(header))
        #: The contents of the sections, by name. Several sections may have the same name.
        self.sections: dict[str, list[memoryview]] = {}
        for section in stored:
            name = self._string_at(section_names, section.sh_name)
            self.sections.setdefault(name, []).append(self._contents(section))

    def section_bytes(self, name: str) -> bytes:
        """Return the contents of all sections with this name, joined. There may be none."""
        return b"".join(self.sections.get(name, []))

    def exported_functions(self) -> list[str]:
        """Return the functions that are global, defined and visible. This is the loader's test for an entry."""
        section = self._symbol_section()
        if section is None:
            return []
        table = self._contents(section)
        symbol_names = self._string_table(section.sh_link)
        if len(table) % _SYMBOL_SIZE != 0:
            raise ValueError("its symbol table is cut short")

        functions = []
        for start in range(0, len(table), _SYMBOL_SIZE):
            # Parsing is slow, and one byte shows that most symbols are something else.
            if table[start + _SYMBOL_INFO] != _GLOBAL_FUNCTION:
                continue
            symbol = _parse(_STRUCTS.Elf_Sym, table[start : start + _SYMBOL_SIZE])
            is_defined = symbol.st_shndx != "SHN_UNDEF"
            is_visible = symbol.st_other.visibility not in ("STV_HIDDEN", "STV_INTERNAL")
            if is_defined and is_visible:
                functions.append(self._string_at(symbol_names, symbol.st_name))
        return functions

    def _symbol_section(self) -> Any:
        section = self._first_section_of_type("SHT_SYMTAB")
        if section is None and self.machine != DEVICE_MACHINE:
            # A stripped host library has only its dynamic symbols.
            section = self._first_section_of_type("SHT_DYNSYM")
        return section

    def _first_section_of_type(self, section_type: str) -> Any:
        for section in self._section_headers:
            if section.sh_type == section_type:
                return section
        return None

    def _section_names_index(self, header: Any) -> int:
        if header.e_shstrndx == _EXTENDED_INDEX and self._section_headers:
            return int(self._section_headers[0].sh_link)
        return int(header.e_shstrndx)

    def _contents(self, section: Any) -> memoryview:
        return checked_slice(self._data, section.sh_offset, section.sh_size, "a section")

    def _string_table(self, index: int) -> bytes:
        if index >= len(self._section_headers) or self._section_headers[index].sh_type != "SHT_STRTAB":
            raise ValueError("a string table is missing")
        return bytes(self._contents(self._section_headers[index]))

    def _string_at(self, string_table: bytes, start: int) -> str:
        end = string_table.find(b"\0", start, start + self._name_bytes_left)
        if end < 0:
            raise ValueError("a string table is corrupt")
        self._name_bytes_left -= end - start
        return string_table[start:end].decode(errors="replace")


def _parse(structure: Any, data: memoryview) -> Any:
    try:
        return structure.parse_stream(io.BytesIO(data))
    except (ELFError, ConstructError) as error:
        raise ValueError(str(error)) from None


def _read_file_header(data: memoryview) -> Any:
    if not data:
        raise ValueError("it is empty")
    if not is_elf(data):
        raise ValueError("it is not an ELF file")
    header = checked_slice(data, 0, _FILE_HEADER_SIZE, "the ELF header")
    if bytes(header[_CLASS_AND_BYTE_ORDER]) != _64_BIT_LITTLE_ENDIAN:
        raise ValueError("it is not a 64-bit little-endian ELF file")
    return _parse(_STRUCTS.Elf_Ehdr, header)


def _read_section_headers(data: memoryview, header: Any) -> list[Any]:
    if header.e_shoff == 0 or header.e_shentsize != _SECTION_HEADER_SIZE:
        raise ValueError("it has no usable section table")

    count = header.e_shnum
    if count == 0:
        # A count that is too large for the file header is kept in section 0.
        first = checked_slice(data, header.e_shoff, _SECTION_HEADER_SIZE, "the section table")
        count = _parse(_STRUCTS.Elf_Shdr, first).sh_size

    table = checked_slice(data, header.e_shoff, count * _SECTION_HEADER_SIZE, "the section table")
    sections = []
    for start in range(0, len(table), _SECTION_HEADER_SIZE):
        sections.append(_parse(_STRUCTS.Elf_Shdr, table[start : start + _SECTION_HEADER_SIZE]))
    return sections


def _file_size(data: memoryview, table_end: int, stored_sections: list[Any]) -> int:
    """ELF does not record a file's size. The file ends with its section table, or with its last section."""
    size = table_end
    for section in stored_sections:
        size = max(size, section.sh_offset + section.sh_size)
    checked_slice(data, 0, size, "a section")
    if sum(section.sh_size for section in stored_sections) > size:
        raise ValueError("its sections overlap")
    return size
