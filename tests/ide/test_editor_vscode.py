"""The .vscode folder: its tasks are run as the editor would run them, and its debug configuration under gdb."""

import json
import re
import shlex
import sys

import numpy
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harness import CHECKOUT, Project, kernel_source, need
from scons_ascend import AscendError
from scons_ascend.formats.jsonc import Document

pytestmark = pytest.mark.slow


def read(project, name):
    return Document((project / f".vscode/{name}.json").read_text(), name).value


def find_task(project, label):
    return next(task for task in read(project, "tasks")["tasks"] if task["label"] == label)


def in_editor(project, argv, variables, file="", fails=False):
    """Run a command with nothing from the shell in which 'scons ide' ran."""
    bare = Project(project.root, {})
    bare.environment = {"HOME": project.environment["HOME"], "PATH": "/usr/bin:/bin", **variables}
    words = []
    for word in argv:
        with_folder = word.replace("${workspaceFolder}", str(project.root))
        words.append(with_folder.replace("${relativeFile}", file))
    return bare.command(*words, fails=fails)


def run_task(project, label, **options):
    task = find_task(project, f"ascend: {label}")
    return in_editor(project, [task["command"], *task["args"]], task["options"]["env"], **options)


def problems(project, label):
    pattern = find_task(project, f"ascend: {label}")["problemMatcher"]["pattern"]
    groups = [pattern[key] for key in ("file", "line", "column", "severity", "message")]
    found = []
    for line in run_task(project, label, fails=True).text.splitlines():
        if match := re.search(pattern["regexp"], line):
            found.append(match.group(*groups))
    return found


def test_the_tasks_work_in_an_editor_that_knows_no_toolkit(npu):
    npu.kernels(a="aiv_only", b="aic_only", c="aiv_only")
    npu.write("b.cpp", kernel_source("b", before='#include "b.h"'))
    npu.write("b.h", "")
    npu.scons("ide", "profile=debug")
    assert run_task(npu, "build this file", file="a.cpp").compiled == ["a (vec)"]
    assert run_task(npu, "build this file", file="b.h").compiled == ["b (cube)"]
    assert run_task(npu, "build").compiled == ["c (vec)"]
    assert len(list(npu.root.glob("build/ascend910b1/debug/kernels/*.o"))) == 3
    assert npu.scons("profile=debug").steps == []
    run_task(npu, "clean")
    assert npu.outputs() == {}


WITH_OWN_VARIABLES = """
    import scons_ascend
    env = Environment(tools=[("ascend", {"variable_prefix": "npu_"})], toolpath=[scons_ascend.TOOLPATH])
    env.AscendProject("ascend.yaml")
    print("own words:", [word for word in ARGLIST if not word[0].startswith("npu_")])
"""


@pytest.mark.parametrize("prefix", ["npu_", "ascend."])
def test_the_tasks_work_in_a_project_that_has_variables_of_the_same_names(npu, prefix):
    npu.kernels(k="aiv_only")
    npu.write("SConstruct", WITH_OWN_VARIABLES)
    own_words = ["soc=board", "verbose=very", "tag=a", "tag=b", "empty="]
    npu.scons("ide", *own_words, f"{prefix}soc=a5", f"{prefix}profile=debug")

    run = run_task(npu, "build")
    expected = [("soc", "board"), ("verbose", "very"), ("tag", "a"), ("tag", "b"), ("empty", "")]
    assert f"own words: {expected}" in run.out
    assert run.compiled == ["k (vec)"]
    assert run.result["configurations"] == npu.scons("npu_soc=a5", "npu_profile=debug").result["configurations"]

    run = run_task(npu, "build this Python file to debug")
    assert run.result["configurations"] == [{"soc": "host", "profile": "debug"}]


@pytest.mark.parametrize("name", ["result_file", "ascend.result_file"])
def test_a_task_does_not_write_the_result_file_of_the_ide_call(npu, name):
    npu.kernels(k="aiv_only")
    npu.scons("ide", f"{name}=ide.json")
    (npu / "ide.json").unlink()
    assert run_task(npu, "build").compiled == ["k (vec)"]
    assert not (npu / "ide.json").exists()


@pytest.mark.parametrize("words", [["soc=a2"], ["soc=host", "cxx=clang++"]])
def test_the_problem_matcher_catches_compiler_and_manifest_errors(npu, words):
    need("clang++")
    npu.write("my src/k.cpp", kernel_source("k", "x[0] = typo;", "#warning careful"))
    npu.manifest("kernels:\n  k:\n    sources: my src/k.cpp\n    type: aiv_only\n")
    npu.scons("ide", *words)
    warning, error = ((file.removeprefix("./"), *rest) for file, *rest in problems(npu, "build"))
    assert warning[:4] == ("my src/k.cpp", "2", "2", "warning")
    assert error[:4] == ("my src/k.cpp", "3", "61", "error") and "typo" in error[4]
    npu.write("my src/k.cpp", '#include "absent.h"\n')
    assert [problem[1:4] for problem in problems(npu, "build")] == [("1", "10", "error")]
    npu.replace("ascend.yaml", "type:", "typ:")
    assert problems(npu, "build") == [("ascend.yaml", "4", "5", "error", "unknown key 'typ'")]


def test_the_check_task_reports_its_line_and_gdb_stops_in_the_kernel(project):
    project.write("k.cpp", kernel_source("k", "\nint answer = 42;\nx[0] = answer;\n"))
    launch = "x = numpy.zeros(32, 'uint8'); kernel.launch('k', 1, x)"
    project.write("check.py", f"import numpy\ndef check(kernel):\n    {launch}\n    assert x[0] == 41\n")
    project.manifest("kernels: {k: {sources: k.cpp, type: aiv_only, check: check.py}}")
    project.scons("ide", "soc=host", "profile=debug")
    assert [problem[:4] for problem in problems(project, "check")] == [("check.py", "4", None, "error")]

    (debug,) = (one for one in read(project, "launch")["configurations"] if one["name"] == "ascend: debug k")
    run_task(project, debug["preLaunchTask"].removeprefix("ascend: "))
    commands = [one["text"].replace("-gdb-set", "set") for one in debug["setupCommands"]]
    commands += ["break k.cpp:5", "run", "print answer"]
    argv = [need("gdb"), "-nx", "-batch"]
    for command in commands:
        argv.append(f"-ex={command}")
    argv += ["--args", debug["program"], *debug["args"]]
    variables = {one["name"]: one["value"] for one in debug["environment"]}
    assert "$1 = 42" in in_editor(project, argv, variables).out


TASKS = """\
// My tasks, with "quotes" and a } brace.
{
\t"version": "2.0.0",
\t"tasks": [
\t\t/* first */ {"label": "mine", "command": "echo // no comment", "group": {"kind": "build", "isDefault": true},},
\t\t// About a task that is gone.
\t\t{"label": "ascend: build gone to debug"},
\t\t{"label": "ascend: clean", /* quiet, please */ "presentation": {"reveal": "never"}} // last
\t],
}
"""
SETTINGS = '\ufeff{\r\n  "files.associations": {"*.asc": "cuda-cpp" /* mine */},\r\n  "名": 1.0 // end\r\n}'


def test_a_users_settings_and_comments_are_kept(npu):
    npu.kernels(k="aiv_only")
    npu.write(".vscode/tasks.json", TASKS.encode())
    npu.write(".vscode/settings.json", SETTINGS.encode())
    npu.write(".vscode/launch.json", '{\n  "configurations": [}\n')
    run = npu.scons("ide")
    assert ".vscode/launch.json:2:22: warning: expected a value, so this file is left as it is" in run.err
    assert (npu / ".vscode/launch.json").read_text() == '{\n  "configurations": [}\n'
    npu.scons("ide", "soc=a5")

    text = (npu / ".vscode/tasks.json").read_text()
    assert text.startswith(TASKS[: TASKS.index('\t\t{"label": "ascend: build gone')]) and text.endswith("\t],\n}\n")
    assert "/* quiet, please */" in text and "// last" in text and "gone to debug" not in text
    assert "ascend910b1" not in text and find_task(npu, "ascend: build")["group"] == "build"
    assert {"presentation", "command"} <= set(find_task(npu, "ascend: clean"))

    text = (npu / ".vscode/settings.json").read_bytes().decode()
    assert text.startswith("\ufeff{\r\n") and '"名": 1.0, // end\r\n' in text and "/* mine */" in text
    assert text.count("\n") == text.count("\r\n")
    found = read(npu, "settings")
    assert (found["files.associations"]["*.asc"], found["files.associations"]["*.cce"]) == ("cuda-cpp", "cpp")
    first_patterns = {}
    for file, patterns in found["yaml.schemas"].items():
        schema = json.loads((npu / file).read_text())
        first_patterns[schema["title"]] = patterns[0]
    assert first_patterns == {
        "scons-ascend manifest": "ascend.yaml",
        "scons-ascend toolchain": "toolchains/*.yaml",
    }

    before = {file: file.stat().st_mtime_ns for file in (npu / ".vscode").iterdir()}
    npu.scons("ide", "soc=a5")
    assert {file: file.stat().st_mtime_ns for file in before} == before


VALUES = st.recursive(
    st.none() | st.integers(2, 4) | st.sampled_from(["", "a", "//", '"/*']),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["label", "a", "b"]), inner),
    max_leaves=8,
)


@settings(max_examples=200, deadline=None, derandomize=True, database=None)
@given(VALUES, VALUES, st.sampled_from(["", " // a, ]\n", "/* } */"]), st.booleans())
def test_any_change_to_json_with_comments_reads_back(old, new, comment, trailing):
    text = json.dumps(old, indent=1)
    if trailing:
        text = re.sub(r"(?<![,\[{])\n", ",\n", text)
    text = re.sub(",?\n", lambda match: comment + match[0] + comment, text)
    assert Document(text, "f").changed_to(old) == text
    changed = Document(text, "f").changed_to(new)
    if comment or trailing:
        assert Document(changed, "f").value == new
    else:
        assert json.loads(changed) == new


@pytest.mark.parametrize("text", ['{"a" 1}', "{a: 1}", "[1 2]", "[1,,]", "{} {}", "/* open", '"open', "[" * 5000])
def test_what_is_no_json_is_refused(text):
    with pytest.raises(AscendError, match="f:1:"):
        Document(text, "f")


def test_the_users_own_entries_and_files_survive(npu, tmp_path):
    npu.kernels(k="aiv_only")
    tasks = [{"label": f"ascend: {label}", "command": "mine"} for label in ("flash board", "check", "build x to debug")]
    launch = {"name": "ascend: debug on the board", "preLaunchTask": "ascend: flash board"}
    npu.write(".vscode/tasks.json", json.dumps({"tasks": tasks}))
    npu.write(".vscode/launch.json", json.dumps({"configurations": [launch]}))
    npu.write(".vscode/ascend-manifest.schema.json", "{}")
    npu.write("../shared-settings.json", "{}")
    (npu / ".vscode/settings.json").symlink_to(tmp_path / "shared-settings.json")
    run = npu.scons("ide")
    assert read(npu, "tasks")["tasks"][:3] == tasks
    assert [task["label"] for task in read(npu, "tasks")["tasks"]].count("ascend: check") == 1
    assert read(npu, "launch")["configurations"][0] == launch
    assert read(npu, "settings") == read(npu, "ascend-manifest.schema") == {}
    assert run.err.count("so this file is left as it is") == 2


@pytest.mark.slow
def test_gdb_steps_through_the_sample_as_the_manual_says(project):
    project.copy_samples()
    section = (CHECKOUT / "docs/host.md").read_text().partition("## Stepping through a kernel")[2]
    build, start = re.findall(r"(?m)^\$ (.*)", section.replace("\\\n", ""))[:2]
    project.scons(*shlex.split(build)[1:])
    options, program = start.removeprefix("gdb").split("--args python3")
    typed = [word for line in re.findall(r"(?m)^\(gdb\) (.*)", section) for word in ("-ex", line)]
    run = project.command(
        need("gdb"), "-batch", *shlex.split(options), *typed, "--args", sys.executable, *program.split()
    )

    assert "Add(z, x, y, count);" in run.out and "$1 = 2048" in run.out
    x, y = numpy.random.default_rng(0).standard_normal((2, 16384), dtype=numpy.float32)
    shown = re.search(r"\$2 = \{(.*)\}", run.out)[1]
    numpy.testing.assert_allclose([float(number) for number in shown.split(",")], (x + y)[:4], rtol=1e-6)
