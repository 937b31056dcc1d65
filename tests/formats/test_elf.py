"""Reading device images: made here byte by byte, made by a compiler, published by others, and damaged."""

import random
import struct
import subprocess
import tracemalloc
from collections import Counter

import pytest

import published
import standin
from elf_files import CONTAINERS, META, MIXED, PLAIN, UNLINKED, ElfSymbol, damaged, elf, host, record
from scons_ascend.errors import AscendError
from scons_ascend.formats import tlv
from scons_ascend.formats.elf import DEVICE_MACHINE, Image, Slot, Symbol, find_images, read_image


def test_an_image_is_decoded():
    slots = (Slot(0, 8, 8, "pointer"), Slot(8, 4, 4, "value"))
    symbols = (Symbol("f_mix_aic", 4, True, (1, 2), 2**40, slots), Symbol("f_mix_aiv", None, False, None, None, None))
    sections = {".scons_ascend.note": b"ours"}
    assert read_image(MIXED, "k.o") == Image(0x1029, True, symbols, 32768, (2,), sections, described=("f_mix_aic",))
    assert find_images(MIXED, "k.o") == [read_image(MIXED, "k.o")]
    assert not read_image(UNLINKED, "k.o").linked


def test_unset_values_are_none():
    data = record(3, "HH", 0, 0) + record(14, "B3xQ", 0x80, 5) + record(16, "IQ", 0, 0) + bytes(3)
    assert tlv.describe("f", data) == Symbol("f", None, False, None, None, ())
    assert read_image(elf({".ascend.stack.size.record": struct.pack("<QQ", 16384, 32768)}), "k.o").stack_size is None


@pytest.mark.parametrize("kind", CONTAINERS)
def test_images_are_found_in_host_files(kind):
    soc = "ascend910b1" if kind == "legacy" else ""
    assert find_images(CONTAINERS[kind], "lib") == [read_image(one, "a")._replace(soc=soc) for one in (MIXED, PLAIN)]


def test_a_bsd_archive_member_starts_after_its_long_name():
    member = b"a_long_name.o\0\0\0" + PLAIN
    data = b"!<arch>\n" + b"%-48s%-10d`\n" % (b"#1/16", len(member)) + member
    assert find_images(data, "lib.a") == [read_image(PLAIN, "k.o")]


def test_compiler_output_is_read(tmp_path):
    toolkit = standin.install(tmp_path / "cann")
    (tmp_path / "k.cpp").write_text(
        '__aicore__ static int helper() { return 1; }\nextern "C" __global__ void f() { helper(); }'
    )
    (tmp_path / "host.cpp").write_text(
        r'extern "C" void call() {} asm(".pushsection .aicore_binary, \"a\"\n.incbin \"k.o\"\n.popsection");'
    )
    for argv in (
        [toolkit.compiler, "-c", "-x", "cce", "k.cpp", "--cce-aicore-only", "--cce-aicore-arch=dav-m200", "-o", "a.o"],
        [toolkit.linker, "-m", "aicorelinux", "-Ttext=0", "a.o", "-o", "k.o"],
        ["c++", "-c", "-fPIC", "host.cpp"],
        ["c++", "-shared", "-s", "host.o", "-o", "lib.so"],
        ["ar", "rcs", "lib.a", "host.o"],
    ):
        subprocess.run(argv, cwd=tmp_path, check=True)
    for name in ("k.o", "host.o", "lib.so", "lib.a"):
        (image,) = find_images((tmp_path / name).read_bytes(), name)
        assert [symbol.name for symbol in image.symbols] == ["f"]
    library = read_image((tmp_path / "lib.so").read_bytes(), "lib.so")
    assert library.linked and library.machine != DEVICE_MACHINE and "call" in [one.name for one in library.symbols]


BAD = {
    "it is empty": b"",
    "not an ELF file": b"#!/bin/sh\n",
    "64-bit": b"\x7fELF\1" + MIXED[5:],
    "truncated": MIXED[:-1],
    "no Ascend device image": host({}),
    "not been linked": UNLINKED,
    "section '.aicore_binary' is damaged": host({".aicore_binary": MIXED + b"junk"}),
    "another machine": host({".aicore_binary": host({})}),
    "list of images runs past": host({".ascend.kernel.a.b": struct.pack("<II", 1, 2**32 - 1)}),
    "header is corrupt": b"!<arch>\n" + b"x" * 60,
    "wrong length": elf({".ascend.meta.f": record(1, "H", 1)}, [ElfSymbol("f")]),
    "4294967295 parameters": elf({".ascend.meta.f": META + record(16, "IQ", 2**32 - 1, 0)}, [ElfSymbol("f")]),
}


@pytest.mark.parametrize("message", BAD)
def test_a_bad_file_is_one_error_that_names_it(message):
    with pytest.raises(AscendError, match=f"^lib/k.so: error: .*{message}"):
        find_images(BAD[message], "lib/k.so")


def test_shared_names_cannot_fill_memory():
    # Each symbol's name is made to start one byte further into the same long name.
    data = bytearray(elf({}, [ElfSymbol("x" * 100_000)] + [ElfSymbol("")] * 5000))
    table = data.index(struct.pack("<IBBH", 1, 0x12, 0, 1))
    for index in range(5000):
        struct.pack_into("<I", data, table + 24 * index, index + 1)
    tracemalloc.start()
    try:
        with pytest.raises(AscendError, match="string table"):
            read_image(bytes(data), "k.o")
        assert tracemalloc.get_traced_memory()[1] < 20 * len(data)
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("kind", ["bare", *CONTAINERS])
def test_fuzzed_files_are_read_or_refused(kind):
    rng, outcomes = random.Random(kind), Counter()
    for _ in range(300):
        data = damaged(CONTAINERS.get(kind, MIXED), rng)
        for reader in (read_image, find_images):
            try:
                reader(data, "k.o")
                outcomes["read"] += 1
            except AscendError as error:
                assert str(error).startswith("k.o: error: ") and "\n" not in str(error)
                outcomes["refused"] += 1
    assert min(outcomes["read"], outcomes["refused"]) > 20


def test_fuzzed_records_are_read_or_refused():
    rng, outcomes = random.Random(17), Counter()
    for _ in range(3000):
        data = damaged(META, rng)
        try:
            outcomes[tlv.describe("f", data).name] += 1
            tlv.runtime_needs(data)
        except ValueError:
            outcomes["refused"] += 1
    assert min(outcomes["f"], outcomes["refused"]) > 200


@pytest.mark.installs
def test_the_published_pto_kernels_library():
    library = published.package("pto-kernels==0.1.7") / "lib64/libno_workspace_kernel.so"
    images = find_images(library.read_bytes(), library.name)
    symbols = {symbol.name: symbol for image in images for symbol in image.symbols}
    assert (len(images), len({name[: -len("_mix_aic")] for name in symbols}), len(symbols)) == (21, 29, 37)
    assert {(image.machine, image.linked, image.stack_size) for image in images} == {(DEVICE_MACHINE, True, 32768)}
    assert Counter(symbol.kernel_type for symbol in symbols.values()) == {4: 16, 6: 11, 7: 10}
    assert {symbol.ratio for symbol in symbols.values()} == {(1, 2)}

    pointers = [Slot(offset, 8, 8, "pointer") for offset in (0, 8, 16)]
    vabs, matmul = symbols["vabs_fp16_mix_aiv"], symbols["simple_matmul_fp16_mix_aic"]
    assert (vabs.kernel_type, vabs.parameters) == (7, (*pointers[:2], Slot(16, 4, 4, "value")))
    assert (matmul.kernel_type, matmul.parameters) == (6, (*pointers, Slot(24, 4, 4, "value")))
    assert "vabs_fp16_mix_aic" not in symbols and "simple_matmul_fp16_mix_aiv" not in symbols
    for half in (symbols["kda_chunk_h_mix_aic"], symbols["kda_chunk_h_mix_aiv"]):
        assert (half.kernel_type, half.cross_core_sync, len(half.parameters)) == (4, True, 11)
        assert half.parameters[-1].offset + half.parameters[-1].size == 88
        assert [image.runtime_needs for image in images if half in image.symbols] == [(2,)]
