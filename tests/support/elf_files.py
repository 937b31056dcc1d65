"""Device images and the host files around them, made byte by byte."""

import struct

from scons_ascend.formats.elf import DEVICE_MACHINE


def record(kind, layout, *fields):
    return struct.pack("<HH" + layout, kind, struct.calcsize("<" + layout), *fields)


def parameter(ordinal, offset, size, kind):
    return record(17, "4xIIIHH16x", ordinal, offset, size, size, kind)


def elf(sections, symbols=(), machine=DEVICE_MACHINE, file_type=2):
    """An ELF file. A symbol is its name, st_info, st_other and section index."""
    strings, table = b"\0", bytes(24)
    for name, *fields in symbols:
        table += struct.pack("<IBBH16x", len(strings), *fields)
        strings += name.encode() + b"\0"
    parts = [(".strtab", 3, strings), (".symtab", 2, table), *((name, 7, data) for name, data in sections.items())]
    names = b"\0" + b"".join(name.encode() + b"\0" for name, _, _ in parts)
    body, headers = b"", bytes(64)
    for name, kind, data in [*parts, ("", 3, names)]:
        start = names.index(b"\0" + name.encode() + b"\0") + 1 if name else 0
        headers += struct.pack("<II16xQQI20x", start, kind, 64 + len(body), len(data), kind == 2)
        body += data
    fields = file_type, machine, 1, 64 + len(body), 64, 64, len(parts) + 2, len(parts) + 1
    return b"\x7fELF\2\1\1".ljust(16, b"\0") + struct.pack("<HHI16xQ4xH4xHHH", *fields) + body + headers


def host(sections):
    return elf(sections, machine=62, file_type=3)


def packed(*images):
    rooms = [image + bytes(-len(image) % 4) for image in images]
    return struct.pack("<II", 1, len(images)) + b"".join(
        struct.pack("<III", 0, len(room), len(image)) + room for room, image in zip(rooms, images, strict=True)
    )


def archive(*members):
    return b"!<arch>\n" + b"".join(b"%-48s%-10d`\n" % (b"k.o/", len(m)) + m + b"\n" * (len(m) % 2) for m in members)


META = b"".join(
    [
        *(record(1, "I", 4), record(2, "I", 1), record(3, "HH", 1, 2), record(99, "3x"), record(14, "B3xQ", 0, 2**40)),
        *(record(16, "IQ", 2, 12), parameter(1, 8, 4, 1), parameter(0, 0, 8, 2)),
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
        *(("f_mix_aic", 0x12, 0, 1), ("f_mix_aiv", 0x12, 0, 1), ("hidden", 0x12, 2, 1), ("undefined", 0x12, 0, 0)),
        *(("weak", 0x22, 0, 1), ("local", 0x02, 0, 1), ("data", 0x11, 0, 1)),
    ],
)
PLAIN = elf({}, [("g", 0x12, 0, 1)])
UNLINKED = elf({}, [("g", 0x12, 0, 1)], file_type=1)
CONTAINERS = {
    "library": host({".aicore_binary": MIXED + bytes(5) + PLAIN, "__aicore_rel_binary": UNLINKED}),
    "legacy": host({".ascend.kernel.ascend910b1.ops": packed(MIXED, PLAIN)}),
    "archive": archive(b"index", host({".aicore_binary": MIXED}), host({}), UNLINKED, PLAIN),
}


def damaged(data, rng):
    data = bytearray(data)
    for _ in range(rng.randint(1, 4)):
        at = rng.randrange(len(data))
        junk = rng.choice([rng.randbytes(1), rng.randbytes(4), bytes(8), b"\xff" * 2, b"\xff" * 8])
        data[at : at + len(junk)] = junk
    return bytes(data[: rng.randrange(len(data))] if rng.random() < 0.1 else data)
