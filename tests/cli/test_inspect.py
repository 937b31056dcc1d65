"""scons-ascend inspect, on what the build makes and on a published library."""

import argparse
import json
import random
import shutil
from collections import Counter

import pytest

import kernel_json
import published
from elf_files import MIXED, damaged, host
from harness import A2, HOST, kernel_source
from operator_trees import ScaleTree, update_json
from scons_ascend.cli.commands import inspect
from scons_ascend.errors import AscendError
from scons_ascend.formats import embedded_kernels
from scons_ascend.formats.elf import find_images
from scons_ascend.formats.kernel_json import JsonParameter, with_offsets


@pytest.fixture
def show(capsys):
    def run(path, as_json=True):
        assert inspect.run(argparse.Namespace(file=str(path), json=as_json)) == 0
        text = capsys.readouterr().out
        return json.loads(text)["images"] if as_json else text

    return run


def summary(images):
    rows = []
    for image in images:
        for entry in image["entries"]:
            rows.append((image["soc"], entry["name"], entry["cores"], entry["ratio"]))
    return rows


@pytest.mark.slow
def test_images_are_described_bare_and_embedded(npu, show):
    npu.write("k.cpp", kernel_source("f"))
    npu.write("main.cpp", '#include "aclrtlaunch_f.h"\nint main() { return aclrtlaunch_f(1, nullptr, nullptr); }')
    npu.manifest("""
        kernels: {k: {sources: k.cpp, type: mix_aic_1_1, opt_level: 0}}
        libraries: {ops: {kernels: k, kind: [static, shared]}}
        programs: {demo: {kernels: k, host_sources: main.cpp, link_flags: [-s, "-Wl,--gc-sections"]}}
    """)
    npu.scons("soc=a2,host")
    for out, soc, image in ((A2, "ascend910b1", "k.o"), (HOST, "host", "k.so")):
        npu.command("strip", f"{out}/lib/libops.so")
        for name in (f"kernels/{image}", "lib/libops.so", "lib/libops.a", "bin/demo"):
            assert summary(show(npu / out / name)) == [(soc, "f", ["cube", "vec"], [1, 1])]
    assert show(npu / A2 / "lib/libops.so", as_json=False).splitlines() == [
        "image 1, k, for ascend910b1, stack 32768 bytes",
        "  f: cube+vec, ratio 1:1",
        "    offset   0, size  8: __gm__ uint8_t* scons_ascend_ffts (supplied by the launcher)",
        "    offset   8, size  8: __gm__ uint8_t* x",
    ]
    # The JSON of another build, or a damaged one, gives way to what the image itself records.
    shutil.copy(npu / HOST / "kernels/k.json", npu / A2 / "kernels/k.json")
    npu.write(f"{HOST}/kernels/k.json", '{"scons_ascend": []}')
    assert summary(show(npu / A2 / "kernels/k.o")) == [(None, "f", ["cube", "vec"], [1, 1])]
    assert summary(show(npu / HOST / "kernels/k.so")) == [("host", "f", ["cube", "vec"], None)]
    with pytest.raises(AscendError, match=r"k\.cpp: error: .*not an ELF file"):
        show(npu / "k.cpp")


def test_a_damaged_record_is_read_or_refused(tmp_path, show):
    text = kernel_json.write(tmp_path, MIXED, kernel_json.entry("f", [kernel_json.POINTER])).read_bytes()
    record = embedded_kernels.RECORD_HEAD.pack(embedded_kernels.RECORD_MARK, len(text), len(MIXED)) + text + MIXED
    rng, outcomes = random.Random(3), Counter()
    for _ in range(300):
        (tmp_path / "lib.so").write_bytes(host({embedded_kernels.SECTION: damaged(record, rng)}))
        try:
            outcomes[show(tmp_path / "lib.so", as_json=False)[:7]] += 1
        except AscendError:
            outcomes["refused"] += 1
    assert min(outcomes["image 1"], outcomes["refused"]) > 20


def test_an_embedded_json_that_cannot_be_read_gives_the_reason(tmp_path, show):
    text = b'{"scons_ascend": {"format": 2}}'
    head = embedded_kernels.RECORD_HEAD.pack(embedded_kernels.RECORD_MARK, len(text), len(MIXED))
    (tmp_path / "lib.so").write_bytes(host({embedded_kernels.SECTION: head + text + MIXED}))
    with pytest.raises(AscendError, match=r"lib\.so: error: the description of an embedded kernel .*\n.*format 2"):
        show(tmp_path / "lib.so")


def test_an_operators_vector_image_and_its_relocatable_twin(tmp_path, show):
    binaries = ScaleTree(tmp_path).binaries
    for name, is_linked in (("Scale_0a", True), ("Scale_0a_relocatable", False)):
        (image,) = show(binaries / f"{name}.o")
        assert (image["linked"], [entry["cores"] for entry in image["entries"]]) == (is_linked, [["vec"], ["vec"]])
        assert ("not linked" in show(binaries / f"{name}.o", as_json=False)) != is_linked
    update_json(binaries / "Scale_0a.json", sha256="of another image")
    assert "cores not recorded" in show(binaries / "Scale_0a.o", as_json=False)


@pytest.mark.installs
def test_the_published_pto_kernels_library(show):
    library = published.package("pto-kernels==0.1.7") / "lib64/libno_workspace_kernel.so"
    images = show(library)
    entries = {entry["name"]: entry for image in images for entry in image["entries"]}
    assert (len(images), len(entries), {image["stack_size"] for image in images}) == (21, 29, {32768})
    assert Counter("+".join(entry["cores"]) for entry in entries.values()) == {"cube+vec": 8, "cube": 11, "vec": 10}
    places = {name: [(p["offset"], p["size"]) for p in entry["parameters"]] for name, entry in entries.items()}
    assert (entries["vabs_fp16"]["cores"], places["vabs_fp16"]) == (["vec"], [(0, 8), (8, 8), (16, 4)])
    assert (entries["simple_matmul_fp16"]["cores"], places["simple_matmul_fp16"][3]) == (["cube"], (24, 4))
    assert (len(places["kda_chunk_h"]), sum(places["kda_chunk_h"][-1])) == (11, 88)

    # From the sizes alone, the build places every parameter where the vendor's compiler did.
    for image in find_images(library.read_bytes(), "lib"):
        for symbol in image.symbols:
            declared = [JsonParameter(size=slot.size, align=slot.size) for slot in symbol.parameters]
            assert [p.offset for p in with_offsets(declared)] == [slot.offset for slot in symbol.parameters]
