"""Edit little-endian ELF64 files: just enough to pass the host's objects off as a device's, and back."""

import struct

DEVICE_MACHINE = 0x1029
RELOCATABLE = 1
LOCAL, GLOBAL, WEAK = 0, 1, 2
FUNCTION = 2
DEFAULT, HIDDEN, PROTECTED = 0, 2, 3
_SECTION = struct.Struct("<IIQQQQIIQQ")
_SYMBOL = struct.Struct("<IBBHQQ")
_SYMTAB, _RELA, _GROUP = 2, 4, 17
_EXECUTABLE, _IN_GROUP = 0x4, 0x200
# The relocations of a direct call, by e_machine: x86-64 and aarch64.
_CALLS = {62: (4,), 183: (282, 283)}


class Section:
    def __init__(self, fields):
        self.name, self.type, self.flags, self.address, self.offset, self.size, self.link, self.info = fields[:8]
        self.align, self.entry_size = fields[8:]


class Symbol:
    def __init__(self, fields, names):
        start, info, self.visibility, self.section, self.value, self.size = fields
        self.name = names[start : names.index(0, start)].decode()
        self.binding, self.type = info >> 4, info & 15


class Object:
    def __init__(self, data):
        self.type, self.machine = struct.unpack_from("<HH", data, 16)
        (start,) = struct.unpack_from("<Q", data, 40)
        count, names = struct.unpack_from("<HH", data, 60)
        self.sections = [Section(_SECTION.unpack_from(data, start + 64 * index)) for index in range(count)]
        self.data = bytearray(data[:start] if start + 64 * count == len(data) else data)
        self.section_names = self.sections[names]
        self.table = next((section for section in self.sections if section.type == _SYMTAB), None)
        self.symbols = []
        if self.table:
            strings = self.contents(self.sections[self.table.link])
            self.symbols = [Symbol(fields, strings) for fields in _SYMBOL.iter_unpack(self.contents(self.table))]

    def contents(self, section):
        return bytes(self.data[section.offset : section.offset + section.size])

    def called(self):
        """The symbols that code calls. An undefined symbol has no type, so only this tells functions from data."""
        return {
            self.symbols[symbol]
            for section in self.sections
            if section.type == _RELA
            for _, kind, symbol, _ in struct.iter_unpack("<QIIq", self.contents(section))
            if kind in _CALLS[self.machine]
        }

    def code_groups(self):
        """The symbols by which a linker merges copies of inline functions."""
        return {
            self.symbols[section.info]
            for section in self.sections
            if section.type == _GROUP
            and any(
                self.sections[i].flags & _EXECUTABLE for (i,) in struct.iter_unpack("<I", self.contents(section)[4:])
            )
        }

    def is_mergeable(self, symbol):
        in_section = symbol.section < len(self.sections)
        return symbol.binding != GLOBAL or (in_section and self.sections[symbol.section].flags & _IN_GROUP)

    def add_section(self, name, data):
        names = self.contents(self.section_names)
        self._replace(self.section_names, names + name.encode() + b"\0")
        self.sections.append(Section((len(names), 1, 0, 0, 0, 0, 0, 0, 1, 0)))
        self._replace(self.sections[-1], data)

    def as_device(self, faults):
        for symbol in self.symbols:
            if symbol.name == faults.get("drop_symbol"):
                # Relocations count on its place in the table, so it stays there under a name nobody looks for.
                symbol.name = "dropped." + symbol.name.encode().hex()
                symbol.visibility = HIDDEN
        struct.pack_into("<I", self.data, 48, 0x940000)
        return self._bytes(faults.get("machine", DEVICE_MACHINE))

    def as_host(self, machine):
        struct.pack_into("<I", self.data, 48, 0)
        return self._bytes(machine)

    def _replace(self, section, data):
        section.offset, section.size = len(self.data), len(data)
        self.data += data

    def _bytes(self, machine):
        if self.table:
            self._store_symbols()
        self.data += bytes(-len(self.data) % 8)
        struct.pack_into("<H", self.data, 18, machine)
        struct.pack_into("<Q", self.data, 40, len(self.data))
        struct.pack_into("<H", self.data, 60, len(self.sections))
        return self.data + b"".join(_SECTION.pack(*vars(section).values()) for section in self.sections)

    def _store_symbols(self):
        table = self.sections[self.table.link]
        # clang keeps section names in the same table.
        names = bytearray(self.contents(table) if table is self.section_names else b"\0")
        for index, symbol in enumerate(self.symbols):
            fields = symbol.binding << 4 | symbol.type, symbol.visibility, symbol.section, symbol.value, symbol.size
            _SYMBOL.pack_into(self.data, self.table.offset + 24 * index, len(names) if symbol.name else 0, *fields)
            names += symbol.name.encode() + b"\0"
        self._replace(table, names)
