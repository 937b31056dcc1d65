"""The commands in a project that has variables of its own, and how they learn what SCons did."""

import json

import pytest

from harness import kernel_source

pytestmark = pytest.mark.slow

# The script fails if a command changes or adds one of the project's own variables.
SCONSTRUCT = """
    import scons_ascend
    env = Environment(tools=[("ascend", {"variable_prefix": "npu_"})], toolpath=[scons_ascend.TOOLPATH])
    assert (ARGUMENTS["cache"], ARGUMENTS["soc"]) == ("/x", "arm"), ARGUMENTS
    assert not {"paper", "plan_file", "profile"} & set(ARGUMENTS), ARGUMENTS
    env.AscendProject("ascend.yaml")
"""
OWN_WORDS = ("cache=/x", "soc=arm")


@pytest.fixture
def guest(project):
    project.write("SConstruct", SCONSTRUCT)
    project.manifest("""
        socs: [a2, a3]
        fallback: host
        kernels:
          anywhere: {sources: anywhere.cpp, type: aiv_only}
          only_a3: {sources: only_a3.cpp, type: aiv_only, socs: [a3]}
    """)
    for name in ("anywhere", "only_a3"):
        project.write(f"{name}.cpp", kernel_source(name, before='#include "tile.h"'))
    project.write("tile.h", "")
    return project


def test_graph_questions_leave_the_projects_variables_alone(guest):
    answer = guest.cli("affected", "tile.h", "--json", *OWN_WORDS).json
    assert answer["socs"] == {"host": ["anywhere"], "ascend910_9391": ["only_a3"]}

    run = guest.cli("why", "only_a3", "tile.h", "--json", "ascend.soc=a3", *OWN_WORDS)
    assert [link["name"] for link in run.json["chain"]] == ["tile.h", "only_a3.cpp", "only_a3"]
    assert "because no CANN toolkit found" in run.json["notes"][0]

    drawing = guest.cli("graph", "--json", "--targets-only", "npu_soc=a2", *OWN_WORDS).json
    assert [node["label"] for node in drawing["nodes"]] == ["anywhere"]


@pytest.mark.parametrize(
    ("words", "socs"),
    [([], {"a2", "a3"}), (["npu_soc=a3"], {"a3"}), (["ascend.soc=a2"], {"a2"})],
)
def test_the_matrix_takes_only_the_tools_words(guest, words, socs):
    jobs = guest.cli("matrix", "--json", *words, *OWN_WORDS).json["include"]
    assert {job["soc"] for job in jobs} == socs
    assert not (guest / "build").exists()


def test_the_report_is_about_what_was_built_and_keeps_the_result(guest, toolkit):
    words = (f"npu_cann={toolkit.root}", "npu_build_dir=out", "build_dir=theirs", *OWN_WORDS)
    guest.scons("npu_soc=a3", "npu_profile=debug", "only_a3", *words, SCONS_ASCEND_RESULT_FILE=None)
    result = (guest / "out/.state/result.json").read_bytes()

    figures = guest.cli("report", "--json", *words, SCONS_ASCEND_RESULT_FILE=None).json
    assert figures["page"] == str(guest / "out/report.html")
    assert figures["configurations"] == ["ascend910_9391/debug"]
    assert (guest / "out/.state/result.json").read_bytes() == result

    figures = guest.cli("report", "--json", "npu_soc=a2", *words).json
    assert figures["configurations"] == ["ascend910b1/debug"]


def test_a_last_build_in_the_released_format_asks_for_a_new_build(project):
    step = {"soc": "host", "target": "k", "kind": "link", "label": "k.so", "output": "k.so"}
    step.update(outcome="compiled", memory=0, start=0.0, end=1.0)
    project.write("build/.state/last-build.json", json.dumps([step]))
    error = project.cli("report", fails=True).err
    assert "another version of scons-ascend wrote it\n  Run scons first" in error


def test_an_error_is_shown_once_with_its_place_and_after_the_warnings(project):
    project.manifest("socs: [a22]\nkernels: {k: {sources: k.cpp}}")
    run = project.cli("graph", "profil=debug", fails=True)
    assert run.err == project.scons("plan", "profil=debug", fails=True).err
    assert run.err.startswith("ascend: warning: the tool has no variable 'profil'")
    assert run.err.count("ascend.yaml:1:8: error: no toolchain file knows the SoC 'a22'") == 1


def test_a_script_that_fails_is_quoted(project):
    project.sconstruct("undefined_name")
    error = project.cli("graph", fails=True).err
    assert error.startswith("ascend: error: SCons wrote no plan\n")
    assert error.count("name 'undefined_name' is not defined") == 1
