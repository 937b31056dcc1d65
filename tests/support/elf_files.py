"""Device images and the host files around them, made byte by byte."""

import struct
from typing import NamedTuple

from scons_ascend.formats.elf import DEVICE_MACHINE

# These are constants of the ELF format.
ET_REL, ET_EXEC, ET_DYN = 1, 2, 3
EM_X86_64 = 62
SHT_SYMTAB, SHT_STRTAB, SHT_NOTE = 2, 3, 7
LOCAL_FUNCTION, GLOBAL_DATA, GLOBAL_FUNCTION, WEAK_FUNCTION = 0x02, 0x11, 0x12, 0x22
STV_HIDDEN = 2
HEADER_SIZE = 64
SYMBOL_SIZE = 24


class ElfSymbol(NamedTuple):
    """With the defaults, it is an entry. Section 0 means that the symbol is undefined."""

    name: str
    info: int = GLOBAL_FUNCTION
    visibility: int = 0
    section: int = 1


class Section(NamedTuple):
    name: str
    type: int
    data: bytes
    link: int = 0


def record(record_type, layout, *fields):
    """One record of a metadata section."""
    value = struct.pack("<" + layout, *fields)
    return struct.pack("<HH", record_type, len(value)) + value


def parameter(index, offset, size, is_pointer):
    passed_as = 2 if is_pointer else 1
    return record(17, "4xIIIHH16x", index, offset, size, size, passed_as)


def symbol_sections(symbols):
    """Sections 1 and 2 of a file: the names of the symbols, and their table."""
    names = b"\0"
    table = bytes(SYMBOL_SIZE)
    for symbol in symbols:
        table += struct.pack("<IBBH16x", len(names), symbol.info, symbol.visibility, symbol.section)
        names += symbol.name.encode() + b"\0"
    return [Section(".strtab", SHT_STRTAB, names), Section(".symtab", SHT_SYMTAB, table, link=1)]


def elf(contents, symbols=(), machine=DEVICE_MACHINE, file_type=ET_EXEC):
    """An ELF file. `contents` has the data of each section, by name."""
    sections = symbol_sections(symbols)
    for name, data in contents.items():
        sections.append(Section(name, SHT_NOTE, data))

    # The last section has the names of the others, and has no name itself.
    names = b"\0"
    name_offsets = {"": 0}
    for section in sections:
        name_offsets[section.name] = len(names)
        names += section.name.encode() + b"\0"
    sections.append(Section("", SHT_STRTAB, names))

    body = b""
    table = bytes(HEADER_SIZE)  # Section 0 is empty.
    for section in sections:
        name_offset = name_offsets[section.name]
        offset = HEADER_SIZE + len(body)
        table += struct.pack("<II16xQQI20x", name_offset, section.type, offset, len(section.data), section.link)
        body += section.data
    return file_header(file_type, machine, HEADER_SIZE + len(body), len(sections) + 1) + body + table


def file_header(file_type, machine, table_offset, section_count):
    identity = b"\x7fELF\2\1\1".ljust(16, b"\0")
    version = 1
    names_index = section_count - 1
    about_file = struct.pack("<HHI16xQ4xH4x", file_type, machine, version, table_offset, HEADER_SIZE)
    about_sections = struct.pack("<HHH", HEADER_SIZE, section_count, names_index)
    return identity + about_file + about_sections


def host(contents):
    """A shared library for the host."""
    return elf(contents, machine=EM_X86_64, file_type=ET_DYN)


def packed(*images):
    """A list of images, as the vendor's ascendc_library stores it."""
    data = struct.pack("<II", 1, len(images))
    for image in images:
        padded = image + bytes(-len(image) % 4)
        data += struct.pack("<III", 0, len(padded), len(image)) + padded
    return data


def archive(*members):
    data = b"!<arch>\n"
    for member in members:
        data += b"%-48s%-10d`\n" % (b"k.o/", len(member)) + member
        if len(member) % 2 == 1:
            data += b"\n"
    return data


META = b"".join(
    [
        record(1, "I", 4),  # the kernel type
        record(2, "I", 1),  # cross-core sync
        record(3, "HH", 1, 2),  # the ratio
        record(99, "3x"),  # a type that no reader knows
        record(14, "B3xQ", 0, 2**40),  # the tiling key
        record(16, "IQ", 2, 12),  # the count and the total size of the parameters
        parameter(index=1, offset=8, size=4, is_pointer=False),
        parameter(index=0, offset=0, size=8, is_pointer=True),
    ]
)
MIXED = elf(
    {
        ".ascend.meta.f_mix_aic": META,
        ".ascend.meta": (record(0, "I", 1) + record(4, "I", 2)) * 2,
        ".ascend.stack.size.record": struct.pack("<QQ", 32768, 32768),
        ".scons_ascend.note": b"ours",
    },
    [
        ElfSymbol("f_mix_aic"),
        ElfSymbol("f_mix_aiv"),
        ElfSymbol("hidden", visibility=STV_HIDDEN),
        ElfSymbol("undefined", section=0),
        ElfSymbol("weak", info=WEAK_FUNCTION),
        ElfSymbol("local", info=LOCAL_FUNCTION),
        ElfSymbol("data", info=GLOBAL_DATA),
    ],
)
PLAIN = elf({}, [ElfSymbol("g")])
UNLINKED = elf({}, [ElfSymbol("g")], file_type=ET_REL)
CONTAINERS = {
    "library": host({".aicore_binary": MIXED + bytes(5) + PLAIN, "__aicore_rel_binary": UNLINKED}),
    "legacy": host({".ascend.kernel.ascend910b1.ops": packed(MIXED, PLAIN)}),
    "archive": archive(b"index", host({".aicore_binary": MIXED}), host({}), UNLINKED, PLAIN),
}


def damaged(data, rng):
    """Overwrite a few places with junk, and sometimes cut off the end."""
    data = bytearray(data)
    for _ in range(rng.randint(1, 4)):
        start = rng.randrange(len(data))
        junk = rng.choice([rng.randbytes(1), rng.randbytes(4), bytes(8), b"\xff" * 2, b"\xff" * 8])
        data[start : start + len(junk)] = junk
    if rng.random() < 0.1:
        del data[rng.randrange(len(data)) :]
    return bytes(data)
