"""Finding the toolkit, its programs and the chip."""

import itertools
import os
import platform
import shutil

import pytest

import standin
from harness import A2, HOST, kernel_source
from scons_ascend import AscendError
from scons_ascend.errors import Position
from scons_ascend.files.tracker import FileTracker
from scons_ascend.manifest.versions import satisfies
from scons_ascend.model import Located
from scons_ascend.toolchain.toolkit import candidates, find_toolkit
from scripts import hide_standard_headers, npu_smi, script

pytestmark = pytest.mark.slow


@pytest.fixture
def project(project, tmp_path):
    """One vector kernel, on a machine whose system folders are empty."""
    project.environment["SCONS_ASCEND_SYSROOT"] = str(tmp_path / "system")
    project.kernels(k="aiv_only")
    return project


def on_path(project, folder):
    project.environment["PATH"] = f"{folder}:{project.environment['PATH']}"


def compiles(toolkit):
    return [call for call in toolkit.calls() if "-c" in call["argv"]]


def test_places_are_searched_in_order(tmp_path, monkeypatch):
    variables = ("ASCEND_HOME_PATH", "ASCEND_TOOLKIT_HOME", "ASCEND_INSTALL_PATH", "ASCEND_OPP_PATH")
    folders = (
        *("home/Ascend/cann", "home/Ascend/ascend-toolkit/latest"),
        *("system/usr/local/Ascend/cann", "system/usr/local/Ascend/ascend-toolkit/latest", "system/opt/Ascend/cann"),
    )
    roots = [tmp_path / name for name in ("explicit", *variables, *folders)]
    for root in roots:
        script(root / "compiler/ccec_compiler/bin/bisheng", "")
    for name in variables:
        monkeypatch.setenv(name, str(tmp_path / name / ("opp/" if "OPP" in name else "")))
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("SCONS_ASCEND_SYSROOT", str(tmp_path / "system"))

    def found(explicit=""):
        toolkit = find_toolkit(candidates(explicit), "", FileTracker(str(tmp_path / "none"), "")).toolkit
        return toolkit and toolkit.root

    assert found(str(roots[0])) == str(roots[0])
    assert found(str(tmp_path / "mistyped")) is None
    for root in roots[1:]:
        assert found() == str(root)
        shutil.rmtree(root)
    assert found() is None


@pytest.mark.parametrize(
    ("place", "layout", "machine", "headers", "forced"),
    [
        ("home/Ascend/ascend-toolkit/latest", "8", "aarch64", "compiler/tikcpp/tikcfw", None),
        ("system/usr/local/Ascend/cann", "9", "aarch64", "aarch64-linux/asc/include", "asc_devkit_version.h"),
        ("home/Ascend/cann", "9", "x86_64", "x86_64-linux/asc/include", "asc_devkit_version.h"),
    ],
)
def test_each_layout_builds_the_same_with_or_without_set_env(
    project, tmp_path, place, layout, machine, headers, forced
):
    toolkit = standin.install(tmp_path / place, layout, machine=machine)
    project.scons("soc=a2")
    calls = [call for call in toolkit.calls() if "-o" in call["argv"]]
    assert [call["tool"] for call in calls] == ["bisheng", "ld.lld"]
    argv = calls[0]["argv"]
    paths = [path for flag, path in itertools.pairwise(argv) if flag in ("-I", "-include")]
    assert all(path.startswith(f"{toolkit.root}/") for path in (*paths, *(call["argv"][0] for call in calls)))
    assert f"{toolkit.root}/{headers}" in paths
    assert [os.path.basename(path) for path in paths if path.endswith(".h")] == ([forced] if forced else [])
    assert calls[0]["env"]["ASCEND_HOME_PATH"] == str(toolkit.root)

    set_env = (toolkit.root.parent if layout == "8" else toolkit.root) / "set_env.sh"
    sourced = project.command("bash", "-c", 'source "$0" && env -0', set_env).out
    assert project.scons("soc=a2", **dict(pair.split("=", 1) for pair in sourced.split("\0") if pair)).steps == []


def test_with_no_toolkit_the_error_lists_every_place(project, tmp_path):
    project.replace("ascend.yaml", "kernels:", "fallback: host\nkernels:")
    error = project.scons("soc=a2", ASCEND_TOOLKIT_HOME=project.root, fails=True).err
    assert [line.strip() for line in error.splitlines()[:10]] == [
        "ascend: error: no CANN toolkit found, and Ascend910B1 needs one",
        "ASCEND_HOME_PATH: not set",
        f"ASCEND_TOOLKIT_HOME: {project.root} has no bisheng or ccec in */ccec_compiler/bin or bin",
        "ASCEND_INSTALL_PATH: not set",
        "the parent of ASCEND_OPP_PATH: not set",
        *(f"default folder: {tmp_path}/home/Ascend/{n} does not exist" for n in ("cann", "ascend-toolkit/latest")),
        *(
            f"default folder: {tmp_path}/system/{name} does not exist"
            for name in ("usr/local/Ascend/cann", "usr/local/Ascend/ascend-toolkit/latest", "opt/Ascend/cann")
        ),
    ]
    assert "no CANN toolkit found" in project.scons(SOC_VERSION="a2", fails=True).err
    assert project.outputs() == {}


def test_the_fallback_is_built_only_while_there_is_no_toolkit(project, tmp_path):
    project.replace("ascend.yaml", "kernels:", "socs: [a2]\nfallback: host\nkernels:")
    assert "builds for 'host' instead of Ascend910B1" in project.scons().err
    assert (project / HOST / "kernels/k.so").is_file()
    assert "cann=: " in project.scons("cann=mistyped", fails=True).err
    standin.install(tmp_path / "home/Ascend/cann")
    run = project.scons(ASCEND_HOME_PATH="/gone")
    assert f"warning: ASCEND_HOME_PATH: /gone does not exist; using {tmp_path}/home/Ascend/cann" in run.err
    assert run.ran("link") == [f"{A2}/kernels/k.o"]


def test_a_missing_piece_lists_the_places_tried_and_path_is_not_one(npu, toolkit, tmp_path):
    on_path(npu, script(tmp_path / "stock/ld.lld", f'touch "{tmp_path}/stock/ran"').parent)
    npu.scons()
    toolkit.linker.unlink()
    error = npu.scons(fails=True).err
    assert f"the toolkit at {toolkit.root} has no ld.lld" in error
    assert f"Tried {toolkit.linker}\n" in error
    assert not (tmp_path / "stock/ran").exists()

    for name in ("asc", "tikcpp"):
        shutil.rmtree(toolkit.root / f"{platform.machine()}-linux" / name)
    error = npu.scons(fails=True).err
    assert "has no Ascend C headers" in error
    assert f"Tried {toolkit.root}/compiler/tikcpp/tikcfw\n" in error


def test_a_named_compiler_and_linker_are_used(npu, toolkit, tmp_path):
    first, second = (standin.install(tmp_path / version, version=version) for version in ("9.0.0", "9.0.1"))
    named = {"PYASC_COMPILER": first.compiler, "PYASC_LINKER": first.linker}

    def tools():
        return [[call["tool"] for call in one.calls() if "-o" in call["argv"]] for one in (toolkit, first, second)]

    npu.scons(**named)
    assert tools() == [[], ["bisheng", "ld.lld"], []]
    npu.scons(f"compiler={second.compiler}", **named)
    assert tools() == [[], ["ld.lld"], ["bisheng"]]
    error = npu.scons("linker=/no/ld.lld", fails=True).err
    assert "'/no/ld.lld' is not a program that can be run" in error
    assert "linker= or PYASC_LINKER" in error


def test_a_named_compiler_brings_its_own_toolkit_before_a_default_one(project, toolkit, tmp_path):
    usual = standin.install(tmp_path / "home/Ascend/cann", "8")
    (tmp_path / "bisheng").symlink_to(toolkit.compiler)
    project.scons("soc=a2", PYASC_COMPILER=tmp_path / "bisheng")
    calls = [call for call in toolkit.calls() if "-o" in call["argv"]]
    assert [call["tool"] for call in calls] == ["bisheng", "ld.lld"]
    assert str(usual.root) not in " ".join(calls[0]["argv"])
    assert usual.calls() == []


def test_include_variables_reach_the_compiler_and_changing_one_rebuilds(npu):
    npu.write("k.cpp", kernel_source("k", "x[0] = VALUE;", "#include <value.h>"))
    images = []
    for value in (1, 2):
        folder = npu.write(f"../elsewhere{value}/value.h", f"#define VALUE {value}\n").parent
        assert npu.scons(CPLUS_INCLUDE_PATH=folder).compiled == ["k (vec)"]
        images.append((npu / A2 / "kernels/k.o").read_bytes())
    assert images[0] != images[1]


def test_cxx_headers_that_the_compiler_misses_are_added(npu, toolkit, tmp_path):
    compiler, folders = hide_standard_headers(tmp_path, toolkit)
    npu.write("k.cpp", kernel_source("k", "x[0] = FROM_THE_TRIPLE_FOLDER;", "#include <cstdint>"))
    npu.scons(f"compiler={compiler}")
    (argv,) = (call["argv"] for call in compiles(toolkit))
    assert [path for flag, path in itertools.pairwise(argv) if flag == "-isystem"] == folders

    assert npu.scons(f"compiler={compiler}", CPLUS_INCLUDE_PATH=":".join(folders)).compiled == ["k (vec)"]
    assert "-isystem" not in compiles(toolkit)[0]["argv"]


def test_the_version_header_of_cann_8_5(tmp_path):
    root = tmp_path / "cann"
    script(root / "compiler/ccec_compiler/bin/bisheng", "")
    (root / "compiler/asc").mkdir()
    header = script(root / "include/ascendc/asc_devkit_version.h", '#define ASC_DEVKIT_VERSION_STR "8.5.0"')
    toolkit = find_toolkit(candidates(str(root)), "", FileTracker(str(tmp_path / "none"), "")).toolkit
    assert (toolkit.forced_includes, toolkit.version) == ((str(header),), "8.5.0")


def test_without_npu_smi_a_named_soc_builds_and_none_is_not_guessed(npu, toolkit, tmp_path):
    on_path(npu, script(tmp_path / "driver/npu-smi", f'touch "{tmp_path}/asked"; exit 1').parent)
    assert npu.scons().linked == ["k.o"]
    assert not (tmp_path / "asked").exists()
    for path in (npu.environment["PATH"], tmp_path / "empty"):
        error = npu.scons(SOC_VERSION=None, PATH=path, fails=True).err
        assert "nothing says which SoC to build for" in error
        assert "Pass soc=a2" in error


def test_a_chip_builds_alike_by_variable_environment_and_detection(npu, toolkit, tmp_path):
    on_path(npu, npu_smi(tmp_path, "Chip Type : Ascend\nChip Name : 910B3"))
    commands = []
    for words, version in ((["soc=ASCEND910b3"], "a5"), ([], "ascend910B3"), ([], None)):
        shutil.rmtree(npu / "build", ignore_errors=True)
        run = npu.scons("verbose=1", "cache=disable", *words, SOC_VERSION=version)
        commands.append([line for line in run.out.splitlines() if line.startswith("/")])
    assert commands[0] == commands[1] == commands[2]
    assert commands[0][-1].endswith("build/ascend910b3/release/kernels/k.o")


@pytest.mark.parametrize(
    ("board", "table", "soc"),
    [
        ("NPU Name : 9392\nChip Name : Ascend910", "", "ascend910_9392"),
        ("NPU Name :\nChip Name : 310P3", "", "ascend310p3"),
        # The driver's 910B is the first training series, though the alias 910b means A2.
        ("Chip Type : Ascend\nChip Name : 910B", "", "ascend910b"),
        ("", "| NPU  Name  | Health |\n| 0    310B4 | OK     |", "ascend310b4"),
    ],
)
def test_npu_smi_names_the_chip(npu, tmp_path, board, table, soc):
    on_path(npu, npu_smi(tmp_path, board, table))
    assert npu.scons("-n", SOC_VERSION=None).ran("link") == [f"build/{soc}/release/kernels/k.o"]


def test_an_unknown_detected_chip_says_where_the_name_came_from(npu, tmp_path):
    on_path(npu, npu_smi(tmp_path, "Chip Name : 310B9"))
    error = npu.scons(SOC_VERSION=None, fails=True).err
    assert "npu-smi shows the chip '310B9', which no toolchain file knows" in error


@pytest.mark.parametrize(
    ("layout", "version", "defines"),
    [("8", "8.2.RC1", ["OLD"]), ("8", "8.3.RC1.alpha003", ["MIDDLE"]), ("9", "9.1.0-beta.3", ["NEW"])],
)
def test_the_toolkit_version_selects_conditions(project, tmp_path, layout, version, defines):
    toolkit = standin.install(tmp_path / "cann", layout, version)
    project.manifest("""
        cann: ">=8.2"
        kernels:
          k:
            sources: k.cpp
            type: aiv_only
            when:
              - {cann: "<8.3", defines: [OLD]}
              - {cann: ">=8.3, <9", defines: [MIDDLE]}
              - {cann: ">=9.1", defines: [NEW]}
    """)
    if layout == "8":
        # version.cfg is then the only witness, and it holds an internal number too.
        next(toolkit.root.glob("*/ascend_toolkit_install.info")).unlink()
    project.scons("soc=a2", f"cann={toolkit.root}")
    (call,) = compiles(toolkit)
    assert [name for name in ("OLD", "MIDDLE", "NEW") if f"-D{name}" in call["argv"]] == defines


def test_a_toolkit_outside_the_declared_range_compiles_nothing(project, tmp_path):
    toolkit = standin.install(tmp_path / "cann", version="9.0.0")
    project.replace("ascend.yaml", "kernels:", 'cann: "<8.5"\nkernels:')
    error = project.scons("soc=a2", f"cann={toolkit.root}", fails=True).err
    assert f"ascend.yaml:1:7: error: this project needs CANN <8.5, but {toolkit.root} is 9.0.0" in error
    assert error.count("error:") == 1
    assert toolkit.calls() == []


def test_release_names_sort_as_they_were_released():
    order = ["8.0.T63", "8.0.RC1", "8.0.RC3", "8.0.0", "8.2.RC1", "8.5.0", "8.10.0", "9.0.0-beta.2", "9.0.1"]
    for index, version in enumerate(order):
        met = [satisfies(version, Located(f">={bound}", Position("f"))) for bound in order]
        assert met == [other <= index for other in range(len(order))], version
    assert not satisfies("9.0.0-beta.2", Located("<9", Position("f")))
    with pytest.raises(AscendError, match="not a version range"):
        satisfies("9.0.0", Located("newest", Position("f")))


def test_a_build_runs_only_the_compiler_and_linker_of_a_toolkit(npu, toolkit):
    """The vendor's private scripts change between releases, so none may be needed."""
    keep = {toolkit.compiler, toolkit.linker}
    files = [path for path in toolkit.root.rglob("*") if path.is_file() and not path.is_symlink()]
    for path in files:
        if ".standin" not in path.parts and path.suffix != ".h" and path not in keep:
            path.unlink()
    npu.write("k.cpp", kernel_source("k"))
    npu.manifest("kernels:\n  k: {sources: k.cpp, type: mix_aic_1_2, tiling_keys: [1]}")
    npu.scons()
    assert {call["tool"] for call in toolkit.calls()} == {"bisheng", "ld.lld"}
    (entry,) = npu.description("k")["scons_ascend"]["entries"]
    assert entry["symbols"] == {"cube": "k_1_mix_aic", "vec": "k_1_mix_aiv"}
