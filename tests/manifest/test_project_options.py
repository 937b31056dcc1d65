"""A project's options, and the key 'if'."""

import json

import pytest

from harness import A2, HEADER, kernel_source

pytestmark = pytest.mark.slow

OPTIONS = """
options:
  fast: {help: Use the fused path}
  backend: {default: torch, choices: [torch, mindspore]}
"""
KERNELS = """
kernels:
  plain:
    sources: plain.cpp
    type: aiv_only
    when: [{options: {backend: mindspore}, defines: {MINDSPORE: 1}}]
  fused: {sources: fused.cpp, type: aiv_only, if: {options: {fast: true}, cann: ">=8.5"}}
"""


@pytest.fixture
def optional(npu):
    npu.write("plain.cpp", kernel_source("plain"))
    npu.write("fused.cpp", kernel_source("fused"))
    npu.manifest(OPTIONS + KERNELS)
    return npu


def test_an_option_rebuilds_only_what_tests_it(optional):
    run = optional.scons()
    assert (run.compiled, run.err) == (["plain (vec)"], "")
    assert optional.scons("fast=0", "backend=Torch").steps == []
    run = optional.scons("fast=on")
    assert (run.compiled, run.err) == (["fused (vec)"], "")
    assert optional.scons("fast=1", "backend=mindspore").compiled == ["plain (vec)"]
    assert optional.description("plain")["scons_ascend"]["defines"] == {"MINDSPORE": "1"}

    assert optional.scons().compiled == []
    assert not (optional / A2 / "kernels/fused.o").exists()
    assert "'fused' is skipped on ascend910b1 with fast=0, as its 'if' says" in optional.scons("fused").out
    optional.replace("ascend.yaml", "{help:", "{default: yes, help:")
    optional.scons()
    assert (optional / A2 / "kernels/fused.o").exists()


@pytest.mark.parametrize(
    "declaration",
    [
        "kernels: {gone: {sources: 'third_party/**/*.cpp', @}}",
        "programs: {gone: {each: 'third_party/*.asc', @}}",
        "packages: {gone: {operators: 'third_party/*', @}}",
    ],
)
def test_a_target_that_is_left_out_needs_no_sources(npu, declaration):
    npu.manifest(OPTIONS + declaration.replace("@", "if: {options: {fast: 1}}"))
    for goal in ("install", "ide"):
        assert npu.scons(goal).err == ""
    error = npu.scons("fast=1", fails=True).err
    assert error.startswith("ascend.yaml:4:") and "third_party/" in error


def test_run_and_check_say_which_option_skips_a_program(npu):
    npu.manifest(OPTIONS + "programs: {demo: {host_sources: main.cpp, check: check.py, if: {options: {fast: 1}}}}")
    assert "error: 'demo' is skipped on ascend910b1 with fast=0" in npu.cli("run", "demo", fails=True).err
    assert "the targets that have one are skipped" in npu.scons("check").err


def test_if_takes_the_conditions_of_when(npu):
    conditions = {
        "newer": "cann: '>=99'",
        "older": "cann: '<99'",
        "debug": "profiles: debug",
        "a5": "socs: a5",
        "either": "options: {backend: [torch, mindspore]}",
    }
    lines = [f"  {name}: {{sources: k.cpp, type: aiv_only, if: {{{text}}}}}\n" for name, text in conditions.items()]
    npu.write("k.cpp", kernel_source("k"))
    npu.manifest(OPTIONS + "kernels:\n" + "".join(lines))
    npu.scons()
    assert sorted(path.stem for path in (npu / A2).glob("kernels/*.o")) == ["either", "older"]


@pytest.mark.parametrize(
    ("old", "new", "words", "told"),
    [
        ("", "", ["fsat=1"], ["there is no option or variable 'fsat'", "Did you mean fast=?", "are fast, backend."]),
        ("", "", ["backend=jax"], ["the option 'backend' has no value 'jax'", "Its values are torch, mindspore."]),
        ("", "", ["fast=2"], ["the option 'fast' has no value '2'", "write 1 or 0"]),
        ("{fast: true}", "{quick: true}", [], ["ascend.yaml:10:", "no option 'quick'", "are fast, backend."]),
        ("backend: mindspore}", "backend: jax}", [], ["ascend.yaml:9:", "Its values are torch, mindspore."]),
        ("default: torch", "default: jax", [], ["ascend.yaml:3:", "has no value 'jax'"]),
        ("  fast:", "  cache:", [], ["ascend.yaml:2:", "'cache' is a variable of the tool"]),
        ("[torch, mindspore]", "[]", [], ["ascend.yaml:3:", "has no choices"]),
        ("[torch, mindspore]", "[torch, Torch]", [], ["ascend.yaml:3:", "listed twice"]),
        ("{fast: true}", "{fast: []}", [], ["ascend.yaml:10:", "can never hold"]),
        ("if: {options: {fast", "socs: a5, if: {options: {fsat", [], ["ascend.yaml:10:", "no option 'fsat'"]),
        ("if: {", "if: {files: x, ", [], ["ascend.yaml:10:", "unknown key 'files'"]),
    ],
)
def test_a_wrong_option_is_an_error(optional, old, new, words, told):
    optional.replace("ascend.yaml", old, new)
    run = optional.scons(*words, fails=True)
    assert [text for text in told if text not in run.err] == []
    assert run.ran("compile") == []


def test_help_lists_the_options_and_a_script_keeps_its_own_variables(optional):
    lines = [" ".join(line.split()) for line in optional.scons("-h").out.splitlines()]
    assert {"fast=0 or 1: Use the fused path", "backend=torch or mindspore"} <= set(lines)
    optional.write("SConstruct", HEADER + 'ARGUMENTS.get("mine")\nenv.AscendProject("ascend.yaml")\n')
    assert optional.scons("mine=1").err == ""


def test_the_editor_keeps_the_options_of_its_view(optional):
    optional.scons("ide", "fast=1")
    optional.write("plain.cpp", kernel_source("plain", "x[0] = 2;"))
    optional.scons()
    files = [entry["file"] for entry in json.loads((optional / "compile_commands.json").read_text())]
    assert files == [str(optional / "fused.cpp"), str(optional / "plain.cpp")]


def test_affected_and_the_ci_keys_follow_the_options(optional):
    assert optional.cli("affected", "fused.cpp").out == ""
    assert optional.cli("affected", "fused.cpp", "fast=1").out == "fused\n"

    optional.manifest(OPTIONS + KERNELS + "matrix: {soc: [a2], fast: [false, true]}")

    def keys():
        return {job["options"]: job["cache_key"] for job in optional.cli("matrix", "--json").json["include"]}

    before = keys()
    optional.write("fused.cpp", kernel_source("fused", "x[0] = 2;"))
    after = keys()
    assert {options: before[options] == key for options, key in after.items()} == {"fast=0": True, "fast=1": False}
