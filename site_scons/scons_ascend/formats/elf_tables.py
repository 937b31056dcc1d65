"""Read the section table and the symbol table of a 64-bit little-endian ELF file.

A damaged file raises ValueError. Whatever a file claims, work and memory stay in proportion to its size.
"""

import mmap
import struct
from typing import NamedTuple

#: The machine number of an AI Core.
DEVICE_MACHINE = 0x1029

_MAGIC = b"\x7fELF"
_CLASS_AND_BYTE_ORDER = slice(4, 6)
_64_BIT_LITTLE_ENDIAN = b"\2\1"

# The numbers below have their names from the ELF specification.
_ET_EXEC = 2
_ET_DYN = 3
_SHT_NULL = 0
_SHT_SYMTAB = 2
_SHT_STRTAB = 3
_SHT_NOBITS = 8
_SHT_DYNSYM = 11
_SHN_UNDEF = 0
#: An index that says that the true one is in section 0.
_SHN_XINDEX = 0xFFFF
_STV_INTERNAL = 1
_STV_HIDDEN = 2
_VISIBILITY_BITS = 0b11
#: The `st_info` of a symbol that is STB_GLOBAL and STT_FUNC.
_GLOBAL_FUNCTION = 0x12
_STT_OBJECT = 1
_TYPE_BITS = 0b1111
_STB_GLOBAL = 1
_BINDING_SHIFT = 4
_VER_NDX_GLOBAL = 1
_DT_NEEDED = 1
_DT_RPATH = 15
_DT_RUNPATH = 29

# pyelftools is not used: it trusts the sizes that a file claims, and importing it would slow down every link.
# An x skips the bytes of fields that we do not need.
_FILE_HEADER = struct.Struct("<16x H H 20x Q 10x H H H")
_SECTION_HEADER = struct.Struct("<I I 8x Q Q Q I 20x")
_SYMBOL = struct.Struct("<I B B H Q Q")
_DYNAMIC_ENTRY = struct.Struct("<q Q")
_VERSION = struct.Struct("<H")


class _FileHeader(NamedTuple):
    e_type: int
    e_machine: int
    e_shoff: int
    e_shentsize: int
    e_shnum: int
    e_shstrndx: int


class _SectionHeader(NamedTuple):
    sh_name: int
    sh_type: int
    sh_addr: int
    sh_offset: int
    sh_size: int
    sh_link: int


class _Symbol(NamedTuple):
    st_name: int
    st_info: int
    st_other: int
    st_shndx: int
    st_value: int
    st_size: int


def is_elf(data: memoryview) -> bool:
    return bytes(data[: len(_MAGIC)]) == _MAGIC


def open_elf(path: str) -> "ElfFile":
    """Map a file, so that only its tables are read. A framework's library may have hundreds of megabytes."""
    with open(path, "rb") as file:
        return ElfFile(memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)))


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
        self.machine = header.e_machine
        #: True for an executable or a shared object.
        self.linked = header.e_type in (_ET_EXEC, _ET_DYN)

        self._section_headers = _read_section_headers(data, header)
        stored = [section for section in self._section_headers if section.sh_type not in (_SHT_NULL, _SHT_NOBITS)]
        table_end = header.e_shoff + len(self._section_headers) * _SECTION_HEADER.size
        #: How many bytes of the buffer belong to this file.
        self.size = _file_size(data, table_end, stored)

        # Names may share bytes, so without a limit a small file could spell out gigabytes of them.
        self._name_bytes_left = 4 * self.size
        section_names = self._string_table(self._section_names_index(header))
        #: The contents of the sections, by name. Several sections may have the same name.
        self.sections: dict[str, list[memoryview]] = {}
        self._section_names: dict[int, str] = {}
        for index, section in enumerate(self._section_headers):
            if section.sh_type not in (_SHT_NULL, _SHT_NOBITS):
                name = self._string_at(section_names, section.sh_name)
                self._section_names[index] = name
                self.sections.setdefault(name, []).append(self._contents(section))

    def section_bytes(self, name: str) -> bytes:
        """Return the contents of all sections with this name, joined. There may be none."""
        return b"".join(self.sections.get(name, []))

    def exported_functions(self) -> list[str]:
        """Return the functions that are global, defined and visible. This is the loader's test for an entry."""
        symbols, names = self._symbols()
        functions = []
        for symbol in symbols:
            is_visible = symbol.st_other & _VISIBILITY_BITS not in (_STV_HIDDEN, _STV_INTERNAL)
            if symbol.st_info == _GLOBAL_FUNCTION and symbol.st_shndx != _SHN_UNDEF and is_visible:
                functions.append(self._string_at(names, symbol.st_name))
        return functions

    def variables_in(self, section_name: str) -> dict[str, memoryview]:
        """Return the contents of the variables in a section, by name. None may be longer than 8 bytes."""
        if section_name not in self.sections:
            return {}
        symbols, names = self._symbols()
        variables = {}
        for symbol in symbols:
            is_variable = symbol.st_info & _TYPE_BITS == _STT_OBJECT
            if is_variable and self._section_names.get(symbol.st_shndx) == section_name:
                section = self._section_headers[symbol.st_shndx]
                start = symbol.st_value - section.sh_addr
                if start < 0 or symbol.st_size > 8:
                    raise ValueError(f"its section {section_name} is corrupt")
                value = checked_slice(self._contents(section), start, symbol.st_size, "a variable")
                variables[self._string_at(names, symbol.st_name)] = value
        return variables

    def library_folders(self) -> list[str]:
        """Return the folders in which the file tells the loader to seek libraries."""
        folders = []
        for text in self._dynamic_strings(_DT_RPATH, _DT_RUNPATH):
            folders += text.split(":")
        return folders

    def needed_libraries(self) -> list[str]:
        return self._dynamic_strings(_DT_NEEDED)

    def dynamic_definitions(self) -> set[str]:
        """Return the symbols that a shared library offers to others."""
        symbols, names = self._symbols_in(self._first_section_of_type(_SHT_DYNSYM))
        return {self._string_at(names, symbol.st_name) for symbol in symbols if symbol.st_shndx != _SHN_UNDEF}

    def unbound_references(self) -> list[str]:
        """Return the symbols that a shared library needs, without those that its link found with a version."""
        symbols, names = self._symbols_in(self._first_section_of_type(_SHT_DYNSYM))
        versions = [number for (number,) in _VERSION.iter_unpack(self.section_bytes(".gnu.version"))]
        references = []
        for index, symbol in enumerate(symbols):
            has_version = index < len(versions) and versions[index] > _VER_NDX_GLOBAL
            is_needed = symbol.st_shndx == _SHN_UNDEF and symbol.st_info >> _BINDING_SHIFT == _STB_GLOBAL
            if is_needed and not has_version:
                references.append(self._string_at(names, symbol.st_name))
        return references

    def _dynamic_strings(self, *tags: int) -> list[str]:
        entries = self.section_bytes(".dynamic")
        if len(entries) % _DYNAMIC_ENTRY.size != 0:
            raise ValueError("its dynamic section is cut short")
        strings = self.section_bytes(".dynstr")
        return [self._string_at(strings, value) for tag, value in _DYNAMIC_ENTRY.iter_unpack(entries) if tag in tags]

    def _symbols(self) -> tuple[list[_Symbol], bytes]:
        return self._symbols_in(self._symbol_section())

    def _symbols_in(self, section: _SectionHeader | None) -> tuple[list[_Symbol], bytes]:
        """Return the symbols, and the table that holds their names."""
        if section is None:
            return [], b""
        table = self._contents(section)
        names = self._string_table(section.sh_link)
        if len(table) % _SYMBOL.size != 0:
            raise ValueError("its symbol table is cut short")
        return list(map(_Symbol._make, _SYMBOL.iter_unpack(table))), names

    def _symbol_section(self) -> _SectionHeader | None:
        section = self._first_section_of_type(_SHT_SYMTAB)
        if section is None and self.machine != DEVICE_MACHINE:
            # A stripped host library has only its dynamic symbols.
            section = self._first_section_of_type(_SHT_DYNSYM)
        return section

    def _first_section_of_type(self, section_type: int) -> _SectionHeader | None:
        for section in self._section_headers:
            if section.sh_type == section_type:
                return section
        return None

    def _section_names_index(self, header: _FileHeader) -> int:
        if header.e_shstrndx == _SHN_XINDEX and self._section_headers:
            return self._section_headers[0].sh_link
        return header.e_shstrndx

    def _contents(self, section: _SectionHeader) -> memoryview:
        return checked_slice(self._data, section.sh_offset, section.sh_size, "a section")

    def _string_table(self, index: int) -> bytes:
        if index >= len(self._section_headers) or self._section_headers[index].sh_type != _SHT_STRTAB:
            raise ValueError("a string table is missing")
        return bytes(self._contents(self._section_headers[index]))

    def _string_at(self, string_table: bytes, start: int) -> str:
        end = string_table.find(b"\0", start, start + self._name_bytes_left)
        if end < 0:
            raise ValueError("a string table is corrupt")
        self._name_bytes_left -= end - start
        return string_table[start:end].decode(errors="replace")


def _read_file_header(data: memoryview) -> _FileHeader:
    if not data:
        raise ValueError("it is empty")
    if not is_elf(data):
        raise ValueError("it is not an ELF file")
    header = checked_slice(data, 0, _FILE_HEADER.size, "the ELF header")
    if bytes(header[_CLASS_AND_BYTE_ORDER]) != _64_BIT_LITTLE_ENDIAN:
        raise ValueError("it is not a 64-bit little-endian ELF file")
    return _FileHeader(*_FILE_HEADER.unpack(header))


def _read_section_headers(data: memoryview, header: _FileHeader) -> list[_SectionHeader]:
    if header.e_shoff == 0 or header.e_shentsize != _SECTION_HEADER.size:
        raise ValueError("it has no usable section table")

    count = header.e_shnum
    if count == 0:
        # A count that is too large for the file header is kept in section 0.
        first = checked_slice(data, header.e_shoff, _SECTION_HEADER.size, "the section table")
        count = _SectionHeader(*_SECTION_HEADER.unpack(first)).sh_size

    table = checked_slice(data, header.e_shoff, count * _SECTION_HEADER.size, "the section table")
    return [_SectionHeader(*fields) for fields in _SECTION_HEADER.iter_unpack(table)]


def _file_size(data: memoryview, table_end: int, stored_sections: list[_SectionHeader]) -> int:
    """ELF does not record a file's size. The file ends with its section table, or with its last section."""
    size = table_end
    for section in stored_sections:
        size = max(size, section.sh_offset + section.sh_size)
    checked_slice(data, 0, size, "a section")
    if sum(section.sh_size for section in stored_sections) > size:
        raise ValueError("its sections overlap")
    return size
