"""Whatever a user types either has its effect, or draws a warning with the fix."""

import pytest

from harness import kernel_source
from scons_ascend.errors import Position
from scons_ascend.files.tracker import FileTracker
from scons_ascend.manifest.keys import SETTINGS
from scons_ascend.manifest.unused_words import unknown_words
from scons_ascend.manifest.variables import words_for_the_tool
from scons_ascend.model import Pattern
from scons_ascend.toolchain.reader import read_catalog


@pytest.mark.parametrize(
    ("words", "prefix", "soc"),
    [
        ({"SOC_VERSION": "a3"}, "", "a3"),
        ({"soc": "a2", "SOC_VERSION": "a3"}, "", "a2"),
        ({"SOC_VERSION": "a3", "ascend.soc": "a5"}, "", "a5"),
        ({"npu_SOC_VERSION": "a3"}, "npu_", "a3"),
        ({"SOC_VERSION": "a3"}, "npu_", None),
    ],
)
def test_soc_version_is_another_name_for_soc(words, prefix, soc):
    assert words_for_the_tool(words, prefix).get("soc") == soc


@pytest.mark.parametrize(
    ("name", "prefix", "fix"),
    [
        ("dump", "", "profile=print turns it on"),
        ("npu_DEBUG", "npu_", "npu_profile=debug turns it on"),
        ("CMAKE_BUILD_TYPE", "", "Did you mean profile=?"),
        ("ASCEND_HOME_PATH", "", "Did you mean cann=?"),
        ("RUN_MODE", "", "Did you mean run_mode=?"),
        ("ascend.nonsense", "", "'scons -h' lists"),
        *((setting, "", "is a setting") for setting in SETTINGS),
    ],
)
def test_a_word_is_explained_unless_a_script_reads_it(name, prefix, fix):
    (unused,) = unknown_words([name], prefix, 'ARGUMENTS.get("other")')
    assert fix in unused.fix
    assert unknown_words([name], prefix, f"Variables().Add('{name}')") == []


def test_any_word_is_explained_if_no_script_reads_the_command_line():
    assert len(unknown_words(["colour"], "", 'env.AscendProject("colour")')) == 1
    assert unknown_words(["colour"], "", "for name, value in ARGLIST: pass") == []
    assert [word.fix for word in unknown_words(["soc", "SOC_VERSION"], "npu_", "")] == ["Did you mean npu_soc=?"] * 2


def test_the_command_line_of_a_build(npu):
    npu.kernels(k="aiv_only")
    run = npu.scons("-n", "SOC_VERSION=Ascend910_9382")
    assert (run.err, run.result["configurations"][0]["soc"]) == ("", "ascend910_9382")

    npu.write("site_scons/helper.py", 'from SCons.Script import ARGUMENTS\nLEVEL = ARGUMENTS.get("opt_level")')
    npu.sconstruct("""
        import helper
        Variables().Add(BoolVariable("debug", "The project's own", False))
        env.AscendProject("ascend.yaml")
    """)
    own = ["debug=1", "opt_level=1", "anything=1"]
    idle = ["dump=1", "remote_jobs=4", "prefix=x", "soc=host", "SOC_VERSION=a2", "run_mode=sim"]
    lines = npu.scons("-n", *own, *idle).err.splitlines()
    assert [line.removeprefix("ascend: warning: ") for line in lines[::2]] == [
        "soc=host overrules SOC_VERSION=a2",
        "the tool has no variable 'dump'",
        "remote_jobs= has no effect without remote=URL",
        "prefix= has no effect without the target 'install'",
        "run_mode=sim has no effect on 'host', which runs on the CPU",
    ]


def test_missing_include_folders_are_named_even_if_the_scan_fails(npu):
    npu.write(".gitmodules", '[submodule "tiles"]\n\tpath = third_party/tiles\n')
    (npu / "third_party/tiles").mkdir(parents=True)
    (npu / "empty").mkdir()
    npu.write("k.cpp", kernel_source("k", "KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);", '#include "tiles.h"'))
    npu.manifest("""
        defaults: {include_dirs: [inclde, empty]}
        kernels:
          k: {sources: k.cpp, include_dirs: [third_party/tiles/include], flags: [-Igone], check: check.py}
    """)
    npu.write("check.py", "def check(kernel): pass")
    warnings = [line for line in npu.scons(fails=True).err.splitlines() if "warning" in line]
    assert warnings == [
        "ascend.yaml:3:6: warning: the include folder 'third_party/tiles/include' is in the submodule "
        "'third_party/tiles', which has not been fetched",
        "ascend.yaml:1:11: warning: the include folder 'inclde' does not exist",
        "ascend.yaml:3:6: warning: the include folder 'gone' does not exist",
    ]

    for folder in ("third_party/tiles/include", "inclde", "gone"):
        npu.write(f"{folder}/tiles.h", "")
    warnings = [line for line in npu.scons("check", "run_mode=sim", fails=None).err.splitlines() if "warning" in line]
    assert warnings == ["ascend: warning: the check of 'k' runs on the NPU: run_mode=sim is for libraries and programs"]


def test_names_that_nothing_reads_in_a_toolchain_file(project, tmp_path):
    file = project.write(
        "chips/c220.yaml",
        """
        extends: c220
        options: {sanitise: [-x], debug: ["-D{mine}"], asc: [-y]}
        commands: {lnk: [[ld, "{output}"]]}
        wrapper: {ending: [";"]}
        values: {mine: 1, npu_arc: dav-2201}
        cores: {vect: {arch: other}}
        """,
    )
    folders = [Pattern(str(project.root), "chips", Position("ascend.yaml"))]
    warnings = read_catalog(folders, FileTracker(str(tmp_path / "state"), "")).warnings
    places = [warning.partition(": ")[0].removeprefix(f"{file}:") for warning in warnings]
    nearest = [warning.partition("Did you mean '")[2].partition("'")[0] for warning in warnings]
    assert places == ["2:11", "3:12", "4:11", "5:19", "6:9"]
    assert nearest == ["sanitize", "link", "end", "npu_arch", "vec"]

    project.manifest("{socs: [host], toolchains: [chips]}")
    assert "chips/c220.yaml:2:11: warning: there is no option 'sanitise'" in project.scons("-n").err
