"""Entries that declare no type: default_type, and the type that their machine code shows."""

import json
from collections import Counter

import pytest

import published
from harness import kernel_source
from scons_ascend.files.tracker import FileTracker
from scons_ascend.formats.machine_code import has_any, instructions_in
from scons_ascend.rules.kernel.inference import type_of_code
from scons_ascend.toolchain.reader import read_catalog

pytestmark = pytest.mark.slow

#: The stand-in compiler gives the calls of such functions the instructions of their units.
API = "".join(f"__aicore__ inline void {name}() {{}}\n" for name in ("Mmad", "Muls", "SyncAll"))


def types_of(project, kernel, out="build/ascend910b1/release"):
    entries = project.description(kernel, out)["scons_ascend"]["entries"]
    return {entry["function"]: (entry["type"], entry["type_from"]) for entry in entries}


def test_default_type_is_for_the_entries_that_declare_none(npu):
    npu.write("src/bare.cpp", kernel_source("bare"))
    npu.write("src/typed.cpp", kernel_source("typed", "KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIC_ONLY);"))
    npu.manifest("kernels: {all: {sources: src/*.cpp, default_type: aiv_only}}")
    run = npu.scons()
    assert (run.compiled, run.ran("infer"), run.err) == (["all (cube)", "all (vec)"], [], "")
    assert types_of(npu, "all") == {"bare": ("aiv_only", "default_type"), "typed": ("aic_only", "macro")}

    key = npu.cli("matrix", "--json", "soc=a2").json["include"][0]["cache_key"]
    npu.replace("ascend.yaml", "aiv_only", "aic_only, type: aic_only")
    assert "warning: 'default_type' has no effect beside 'type'" in npu.scons("-n").err
    npu.replace("ascend.yaml", ", type: aic_only", "")
    assert npu.cli("matrix", "--json", "soc=a2").json["include"][0]["cache_key"] != key


def test_each_untyped_file_gets_the_type_of_its_code_and_follows_its_headers(npu):
    bodies = {"scalar": "", "cube": "Mmad();", "both": "Mmad(); Muls();", "waits": "Muls(); SyncAll();"}
    for name, body in bodies.items():
        npu.write(f"{name}.cpp", kernel_source(name, body, API))
    npu.write("changing.cpp", kernel_source("changing", "WORK;", API + '#include "work.h"'))
    npu.write("work.h", "#define WORK Muls()")
    npu.manifest("kernels: {all: {sources: '*.cpp'}}")
    run = npu.scons()
    expected = {
        "scalar": "aiv_only",
        "cube": "aic_only",
        "both": "mix_aic_1_2",
        "waits": "mix_aiv_1_0",
        "changing": "aiv_only",
    }
    assert types_of(npu, "all") == {name: (each, "inferred") for name, each in expected.items()}
    for name, each in expected.items():
        assert f"note: {name}.cpp of 'all' declares no type. It is built as {each}," in run.err
    assert npu.scons().steps == []

    npu.write("work.h", "#define WORK Mmad()")
    assert npu.scons().ran("infer") == ["changing.cpp of 'all'"]
    assert types_of(npu, "all")["changing"] == ("aic_only", "inferred")


def test_inference_on_other_chips_and_where_it_cannot_work(npu):
    npu.write("k.cpp", kernel_source("k", "Muls(); Mmad();", API))
    npu.manifest("kernels: {k: {sources: k.cpp}}")
    assert len(npu.scons("soc=a5,310p").ran("infer")) == 1
    assert types_of(npu, "k", "build/ascend950dt_9582/release") == {"k": ("mix_aic_1_2", "inferred")}
    assert types_of(npu, "k", "build/ascend310p1/release") == {"k": ("aicore", "inferred")}
    assert "cannot tell if it is mixed" in npu.scons("soc=host", fails=True).err
    npu.write("k.cpp", kernel_source("k"))
    assert "note: k.cpp of 'k' declares no type. It is built as aiv_only" in npu.scons("soc=host").err
    assert types_of(npu, "k", "build/host/release") == {"k": ("aiv_only", "inferred")}

    npu.write("k.cpp", kernel_source("k", before="#ifdef __DAV_CUBE__\n#error vector cores only\n#endif"))
    error = npu.scons(fails=True).err
    assert "vector cores only" in error and "give the kernel a 'default_type'" in error


def test_a_pattern_matches_by_its_highest_and_lowest_bits():
    patterns = ["10x1*01", "!1011*101"]
    verdicts = [has_any([word], patterns) for word in (0x9ABCDEF1, 0xB0000001, 0xB0000005, 0x90000003, 0x80000001)]
    assert verdicts == [True, True, False, False, False]


def stated_type(description):
    if description["coreType"] != "MIX":
        return {"VectorCore": "aiv_only", "AiCore": "aic_only"}[description["coreType"]]
    (ratio,) = {entry.get("taskRation", description["taskRation"]) for entry in description["kernelList"]}
    return {"0:1": "mix_aiv_1_0", "1:2": "mix_aic_1_2"}[ratio]


@pytest.mark.installs
def test_the_types_of_published_images(tmp_path):
    patterns = read_catalog([], FileTracker(str(tmp_path / "state"), "")).toolchains["c220"].instructions
    outcomes = Counter()
    for wheel in ("vllm-ascend==0.23.0", "mx-driving==26.2.0.post2"):
        for image in published.package(wheel).glob("**/kernel/ascend910*/*/*.o"):
            if not image.stem.endswith("_relocatable"):
                # A linked image has the code of both cores.
                code = instructions_in(image.read_bytes())
                stated = stated_type(json.loads(image.with_suffix(".json").read_text()))
                outcomes[stated, type_of_code({"cube": code, "vec": code}, patterns)] += 1
    counts = {"aiv_only": 257, "aic_only": 8, "mix_aiv_1_0": 53, "mix_aic_1_2": 77}
    assert outcomes == {(name, name): count for name, count in counts.items()}
