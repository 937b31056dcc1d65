"""Edit little-endian ELF64 files: just enough to pass the host's objects off as a device's, and back."""

import struct

DEVICE_MACHINE = 0x1029
RELOCATABLE = 1
LOCAL, GLOBAL, WEAK = 0, 1, 2
FUNCTION = 2
DEFAULT, HIDDEN, PROTECTED = 0, 2, 3
_SECTION = struct.Struct("<IIQQQQIIQQ")
_SYMBOL = struct.Struct("<IBBHQQ")
_RELOCATION = struct.Struct("<QIIq")
_PROGBITS, _SYMTAB, _RELA, _GROUP = 1, 2, 4, 17
_EXECUTABLE, _IN_GROUP = 0x4, 0x200
# The relocations of a direct call, by e_machine: x86-64 and aarch64.
_CALLS = {62: (4,), 183: (282, 283)}
_DEVICE_FLAGS = 0x940000
# The format and the offset of each field that is used in the file's header.
_HEADER_FIELDS = {
    "e_type": ("<H", 16),
    "e_machine": ("<H", 18),
    "e_shoff": ("<Q", 40),
    "e_flags": ("<I", 48),
    "e_shnum": ("<H", 60),
    "e_shstrndx": ("<H", 62),
}


class Section:
    """A section's header. The arguments are in the order of the file."""

    def __init__(self, name, type, flags=0, address=0, offset=0, size=0, link=0, info=0, align=1, entry_size=0):
        self.name = name
        self.type = type
        self.flags = flags
        self.address = address
        self.offset = offset
        self.size = size
        self.link = link
        self.info = info
        self.align = align
        self.entry_size = entry_size

    def pack(self):
        return _SECTION.pack(
            self.name,
            self.type,
            self.flags,
            self.address,
            self.offset,
            self.size,
            self.link,
            self.info,
            self.align,
            self.entry_size,
        )


class Symbol:
    def __init__(self, fields, names):
        name_start, info, self.visibility, self.section, self.value, self.size = fields
        name_end = names.index(b"\0", name_start)
        self.name = names[name_start:name_end].decode()
        self.binding = info >> 4
        self.type = info & 15

    @property
    def is_defined(self):
        return self.section != 0

    def pack(self, name_start):
        info = self.binding << 4 | self.type
        return _SYMBOL.pack(name_start, info, self.visibility, self.section, self.value, self.size)


class Object:
    def __init__(self, data):
        self.data = bytearray(data)
        self.type = self._header_field("e_type")
        self.machine = self._header_field("e_machine")

        headers_start = self._header_field("e_shoff")
        self.sections = []
        for index in range(self._header_field("e_shnum")):
            fields = _SECTION.unpack_from(data, headers_start + _SECTION.size * index)
            self.sections.append(Section(*fields))
        self.section_names = self.sections[self._header_field("e_shstrndx")]
        # The section headers are written again at the end, so the old ones can go if they are last.
        if headers_start + _SECTION.size * len(self.sections) == len(data):
            del self.data[headers_start:]

        self.symbol_table = None
        self.symbols = []
        if tables := self._sections_of_type(_SYMTAB):
            self.symbol_table = tables[0]
            names = self.contents(self.sections[self.symbol_table.link])
            for fields in _SYMBOL.iter_unpack(self.contents(self.symbol_table)):
                self.symbols.append(Symbol(fields, names))

    def contents(self, section):
        return bytes(self.data[section.offset : section.offset + section.size])

    def called(self):
        """The symbols that code calls. An undefined symbol has no type, so only this tells functions from data."""
        symbols = set()
        for section in self._sections_of_type(_RELA):
            for _offset, kind, symbol_index, _addend in _RELOCATION.iter_unpack(self.contents(section)):
                if kind in _CALLS[self.machine]:
                    symbols.add(self.symbols[symbol_index])
        return symbols

    def callees(self):
        """For each function, the symbols that its code refers to."""
        functions = [symbol for symbol in self.symbols if symbol.type == FUNCTION and symbol.is_defined]
        callees = {function: set() for function in functions}
        for section in self._sections_of_type(_RELA):
            in_section = [function for function in functions if function.section == section.info]
            for offset, _kind, symbol_index, _addend in _RELOCATION.iter_unpack(self.contents(section)):
                for function in in_section:
                    if function.value <= offset < function.value + function.size:
                        callees[function].add(self.symbols[symbol_index])
        return callees

    def code_groups(self):
        """The symbols by which a linker merges copies of inline functions."""
        symbols = set()
        for group in self._sections_of_type(_GROUP):
            # A group has four bytes of flags, and then the index of each of its sections.
            for (index,) in struct.iter_unpack("<I", self.contents(group)[4:]):
                if self.sections[index].flags & _EXECUTABLE:
                    symbols.add(self.symbols[group.info])
        return symbols

    def is_mergeable(self, symbol):
        """Tell whether several objects may define a symbol."""
        if symbol.binding != GLOBAL:
            return True
        is_in_section = symbol.section < len(self.sections)
        return is_in_section and bool(self.sections[symbol.section].flags & _IN_GROUP)

    def add_section(self, name, data):
        names = self.contents(self.section_names)
        self._set_contents(self.section_names, names + name.encode() + b"\0")
        section = Section(name=len(names), type=_PROGBITS)
        self._set_contents(section, data)
        self.sections.append(section)

    def replace_code(self, code):
        for section in self.sections:
            if section.flags & _EXECUTABLE:
                self._set_contents(section, code)

    def as_device(self, faults):
        for symbol in self.symbols:
            if symbol.name == faults.get("drop_symbol"):
                # Relocations count on its place in the table, so it stays there under a name nobody looks for.
                symbol.name = "dropped." + symbol.name.encode().hex()
                symbol.visibility = HIDDEN
        return self._to_bytes(machine=faults.get("machine", DEVICE_MACHINE), flags=_DEVICE_FLAGS)

    def as_host(self, machine):
        return self._to_bytes(machine=machine, flags=0)

    def _sections_of_type(self, type):
        return [section for section in self.sections if section.type == type]

    def _header_field(self, name):
        layout, offset = _HEADER_FIELDS[name]
        (value,) = struct.unpack_from(layout, self.data, offset)
        return value

    def _set_header_field(self, name, value):
        layout, offset = _HEADER_FIELDS[name]
        struct.pack_into(layout, self.data, offset, value)

    def _set_contents(self, section, data):
        """The new contents go to the end of the file. The old ones stay where they are, unused."""
        section.offset = len(self.data)
        section.size = len(data)
        self.data += data

    def _to_bytes(self, machine, flags):
        if self.symbol_table:
            self._store_symbols()
        padding = -len(self.data) % 8
        self.data += bytes(padding)
        self._set_header_field("e_machine", machine)
        self._set_header_field("e_flags", flags)
        self._set_header_field("e_shoff", len(self.data))
        self._set_header_field("e_shnum", len(self.sections))
        return self.data + b"".join(section.pack() for section in self.sections)

    def _store_symbols(self):
        name_table = self.sections[self.symbol_table.link]
        names = bytearray(b"\0")
        if name_table is self.section_names:
            # clang keeps the names of sections in the same table.
            names = bytearray(self.contents(name_table))
        for index, symbol in enumerate(self.symbols):
            name_start = len(names) if symbol.name else 0
            start = self.symbol_table.offset + _SYMBOL.size * index
            self.data[start : start + _SYMBOL.size] = symbol.pack(name_start)
            names += symbol.name.encode() + b"\0"
        self._set_contents(name_table, names)
