"""Every shipped SoC builds with its family's flags, and a project can bring a chip of its own."""

import re

import pytest
import yaml

import standin
from harness import CHECKOUT, kernel_source

pytestmark = pytest.mark.slow


def names(prefix, endings):
    return [prefix + ending for ending in endings.split()]


SOCS = {
    "c100": names("Ascend910", "A ProA PremiumA B-c100 ProB"),
    "m200": names("Ascend310P", "1 3 5 7 3Vir01 3Vir02 3Vir04 3Vir08"),
    "m300": names("Ascend310B", "1 2 3 4"),
    "c220": names("Ascend910", "B1 B2 B2C B3 B4 B4-1 _9381 _9382 _9391 _9392 _9362 _9372 _9363"),
    "c310": [
        *names("Ascend950PR_", "9599 9589 958b 9579 957b 957bx 957c 957d 950z 958a"),
        *names("Ascend950DT_", "9591 9592 9595 9596 95A1 95A2 9581x 9582x 950x 950y"),
        *(f"Ascend950DT_95{tens}{units}" for tens in (7, 8) for units in range(1, 9)),
        *names("Ascend350_", "354f 355e"),
    ],
}
ALIASES = {
    "a2": "ascend910b1",
    "a3": "ascend910_9391",
    "310p": "ascend310p1",
    "a5": "ascend950dt_9582",
    "910b": "ascend910b1",
    "910c": "ascend910_9392",
    "ascend910": "ascend910a",
    "a2g3": "ascend910b1",
    "ascend910_93": "ascend910_9391",
    "ascend310p": "ascend310p3",
    "ascend310b": "ascend310b1",
    "ascend950": "ascend950pr_9599",
    **{f"Ascend910_{n}": f"ascend950pr_{n}" for n in ("950z", "9579", "957b", "957d", "9589", "958a", "958b", "9599")},
    "Ascend910_9581": "ascend950dt_9581",
}

# "m:x" stands for the two arguments "-mllvm -cce-aicore-x".
_START = "-std=c++17 --cce-disable-kernel-global-attr-check"
_STACK = "m:stack-size=0x8000 m:function-stack-size=0x8000"
_END = "-DASCENDC_DUMP=0 --cce-auto-sync"
_C220 = f"m:record-overflow=false m:addr-transform {_START} {_STACK} m:dcci-insert-for-scalar=false"
_C220 += f" {_END} -mllvm -api-deps-filter"
_C310 = f"{_START} --cce-mask-opt {_STACK} m:record-overflow=true m:addr-transform m:jump-expand=true"
_C310 += " m:dcci-insert-for-scalar=false"
_MIX = "-cce-enable-mix -D__MIX_CORE_MACRO__=1"
_M200 = f"{_START} --cce-mask-opt m:fp-ceiling=2 m:record-overflow=false m:mask-opt=false"
_SMALL = f"{_START} --cce-mask-opt m:function-stack-size=16000"
FLAGS = {
    "c100": {"dav-c100": f"{_SMALL} m:record-overflow=false m:jump-expand=false m:mask-opt=false {_END}"},
    "m200": {"dav-m200": f"{_M200} {_END}", "dav-m200-vec": f"{_M200} -D__ENABLE_VECTOR_CORE__ {_END}"},
    "m300": {
        "dav-m300": f"{_SMALL} m:addr-transform m:or-combine=false -mllvm -instcombine-code-sinking=false"
        f" m:jump-expand=false m:mask-opt=false {_END}"
    },
    "c220": dict.fromkeys(("dav-c220-cube", "dav-c220-vec"), f"{_C220} {_MIX} -D__NPU_TILING__"),
    "c310": {
        "dav-c310-cube": f"{_C310} m:dcci-before-kernel-end=false {_END} -D__MIX_CORE_MACRO__=1 -D__DAV_C310__",
        "dav-c310-vec": f"{_C310} {_END} -D__MIX_CORE_MACRO__=1 -D__DAV_C310__",
    },
}
#: The type that has a pass for each of the family's cores.
WIDEST = {"c100": "aicore", "m200": "mix_vector_core", "m300": "aicore", "c220": "mix_aic_1_2", "c310": "mix_aic_1_2"}


def folder(soc):
    return soc.lower().removesuffix("-c100")


@pytest.mark.parametrize("layout", ["8", "9"])
def test_every_soc_builds_with_the_flags_of_its_family(project, tmp_path, layout):
    toolkit = standin.install(tmp_path / "cann", layout)
    project.write("k.cpp", kernel_source("k"))
    when = "".join(f"      - {{socs: [{', '.join(SOCS[f])}], type: {WIDEST[f]}}}\n" for f in SOCS)
    project.manifest(f"kernels:\n  k:\n    sources: k.cpp\n    when:\n{when}")
    everything = [soc for socs in SOCS.values() for soc in socs]
    run = project.scons(f"cann={toolkit.root}", f"soc={','.join(everything)}")
    assert "warning" not in run.text
    assert sorted(path.name for path in (project / "build").glob("a*")) == sorted(map(folder, everything))

    compiles = {}
    for argv in [call["argv"] for call in toolkit.calls() if "-c" in call["argv"]]:
        own = argv[min(argv.index("-std=c++17"), argv.index("-mllvm")) : argv.index("-DTILING_KEY_VAR=0")]
        compiles[argv[6].removeprefix("--cce-aicore-arch=")] = " ".join(own).replace("-mllvm -cce-aicore-", "m:")
        assert argv[1:5] + argv[7:8] == ["-c", "-x", "cce", "-O3", "--cce-aicore-only"]
    assert compiles == {arch: flags for passes in FLAGS.values() for arch, flags in passes.items()}
    for family, socs in SOCS.items():
        for soc in socs:
            out = f"build/{folder(soc)}/release"
            # The stand-in writes each pass's architecture into its object.
            image = (project / out / "kernels/k.o").read_bytes()
            assert set(re.findall(rb"\+08:00 (\S+)", image)) == {arch.encode() for arch in FLAGS[family]}, soc
            assert project.description("k", out)["scons_ascend"]["soc"] == folder(soc)


def test_socs_lists_the_five_families_and_every_alias(project):
    listed = project.cli("socs", "--json").json["socs"]
    assert {soc["name"].lower(): soc["family"] for soc in listed} == {
        "host": "host",
        **{folder(soc): family for family, socs in SOCS.items() for soc in socs},
    }
    assert {alias: soc["name"].lower() for soc in listed for alias in soc["aliases"]} == {
        "ascend910b-c100": "ascend910b",
        **{alias.lower(): soc for alias, soc in ALIASES.items()},
    }
    assert re.search(
        r"^Ascend910B1 +A2 +c220 +dav-c220-cube dav-c220-vec +a2 910b a2g3$", project.cli("socs").out, re.M
    )


def test_one_plain_kernel_builds_for_every_alias(npu):
    npu.kernels(k="aiv_only")
    npu.scons("soc=" + ",".join(alias.upper() for alias in ALIASES))
    assert {path.parts[-4] for path in npu.root.glob("build/*/release/kernels/k.o")} == set(ALIASES.values())


def test_bare_ascend910b_is_refused_with_both_readings(npu, toolkit):
    npu.kernels(k="aiv_only")
    error = npu.scons(SOC_VERSION="Ascend910B", fails=True).err
    assert "the SoC name 'Ascend910B' is ambiguous" in error
    assert "Write Ascend910B1 for the A2 chip (c220)" in error
    assert "Write Ascend910B-c100 for the 910 chip (c100)" in error
    assert toolkit.calls() == []


def test_a_type_that_the_family_lacks_suggests_a_filter_that_works(npu):
    npu.kernels(k="mix_aic_1_2")
    error = npu.scons("soc=310p", fails=True).err
    assert "ascend.yaml:2:" in error
    assert "Ascend310P1 cannot run 'k', a kernel of type mix_aic_1_2" in error
    npu.replace("ascend.yaml", "type:", re.search(r"add '(socs: .*)' to it", error)[1] + ", type:")
    npu.scons("soc=310p,Ascend910B4")
    assert [path.parts[-4] for path in npu.root.glob("build/*/release/kernels/k.o")] == ["ascend910b4"]


def test_an_unknown_chip_gets_near_matches_and_one_file_adds_it(npu, toolkit):
    npu.kernels(k="aiv_only")
    error = npu.scons("soc=Ascend310B9", fails=True).err
    assert "no toolchain file knows the SoC 'Ascend310B9'" in error
    assert "Did you mean" in error
    assert "'Ascend310B4'" in error

    npu.replace("ascend.yaml", "kernels:", "toolchains: [chips]\nkernels:")
    npu.write("chips/new.yaml", "extends: m300\nsocs: [Ascend310B9]\n")
    npu.write("chips/kirin.yaml", "extends: m300\nsocs: [KirinX90]\ncores: {aicore: {arch: dav-l300}}\n")
    npu.scons("soc=ascend310b9,kirinx90")
    assert b" dav-m300 " in (npu / "build/ascend310b9/release/kernels/k.o").read_bytes()
    assert b" dav-l300 " in (npu / "build/kirinx90/release/kernels/k.o").read_bytes()


def test_a_file_with_a_shipped_name_amends_that_family(npu, toolkit):
    npu.kernels(k="aiv_only")
    npu.replace("ascend.yaml", "kernels:", "toolchains: [chips]\nkernels:")
    npu.write("chips/c220.yaml", "extends: c220\ndefines: {MINE: 1}\n")
    npu.scons("soc=a3")
    (argv,) = (call["argv"] for call in toolkit.calls() if "-c" in call["argv"])
    assert {"-DMINE=1", "-D__NPU_TILING__", "--cce-aicore-arch=dav-c220-vec"} <= set(argv)


def test_a_flag_for_another_architecture_fails_before_compiling(npu, toolkit):
    npu.write("k.cpp", kernel_source("k"))
    npu.manifest("kernels:\n  k: {sources: k.cpp, type: aiv_only, flags: [--cce-aicore-arch=dav-c220-vec]}")
    error = npu.scons("soc=a5", fails=True).err
    assert "ascend.yaml:2:" in error
    assert "--cce-aicore-arch=dav-c220-vec contradicts Ascend950DT_9582, which needs dav-c310-vec" in error
    assert not [call for call in toolkit.calls() if "k.cpp" in call["argv"]]


def test_python_holds_no_soc_name_and_no_architecture():
    words = {soc.lower() for socs in SOCS.values() for soc in socs} | {"dav-", "__dav_", "aicore-arch", "npu-arch"}
    for file in (CHECKOUT / "toolchains").glob("*.yaml"):
        data = yaml.safe_load(file.read_text())
        words |= {str(name).lower() for key in ("aliases", "synonyms") for name in data.get(key, ()) if len(name) > 2}
    pattern = re.compile("|".join([*map(re.escape, words), r"ascend\d", r"\b[cm][123][012]0\b"]))
    files = list((CHECKOUT / "site_scons").rglob("*.py"))
    assert len(files) > 50
    assert [(file.name, found) for file in files for found in pattern.findall(file.read_text().lower())] == []


def test_the_manual_names_every_key_of_the_shipped_files():
    manual = (CHECKOUT / "docs/toolchains.md").read_text()
    keys = set()
    for file in (CHECKOUT / "toolchains").glob("*.yaml"):
        data = yaml.safe_load(file.read_text())
        keys |= {*data, *data.get("commands", ()), *data.get("options", ()), *data.get("wrapper", ())}
    assert [key for key in sorted(keys) if f"`{key}`" not in manual] == []
