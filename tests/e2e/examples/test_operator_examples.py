"""The manual's operator packages. Their host code is slow to compile, so one project serves several pages."""

import re
import runpy

import numpy
import pytest

import standin
from harness import A2, need
from manual import runs, shell
from operator_builds import KERNELS, binaries, toolkit  # noqa: F401
from operator_sources import Operator

pytestmark = pytest.mark.slow


@pytest.fixture
def environment(environment):
    """The host compiles take most of the time, and the speed of their code does not matter."""
    return {**environment, "CXXFLAGS": "-O0"}


def tree_patterns(listing, name):
    """Turn each path of the page's tree into a glob. The words after a path list files in it, or describe it."""
    patterns = []
    parents = {}
    for line in re.sub(r"<\w+>", "*", listing).replace("NAME", name).splitlines():
        depth = (len(line) - len(line.lstrip())) // 2
        paths, _, remark = line.strip().partition("  ")
        for path in paths.split(", "):
            parents[depth] = parents.get(depth - 1, "") + path
            patterns.append(parents[depth])
        if "/" in remark:
            patterns += [parents[depth] + file for file in remark.strip().split(", ")]
    return patterns


@runs("running-operators.md", start="init --operator", session="runtime.load_package")
@runs("operators.md", commands="init --operator", tree="vendors/NAME/")
@runs("moving-from-cmake.md", moved="customize:")
@runs("README.md", readme="operators: [ops/my_scale]")
def test_a_new_operator_runs_on_the_cpu_and_is_built_for_npus(
    project, tmp_path, monkeypatch, start, session, commands, tree, readme, moved
):
    project.environment["ASCEND_HOME_PATH"] = standin.install(tmp_path / "cann", headers="subset", operators=True).root
    (project / "SConstruct").unlink()
    assert "checks: 1 passed" in shell(project, start.commands).out
    monkeypatch.chdir(project.root)
    y = runpy.run_path(project.write("session.py", session.text))["y"]
    numpy.testing.assert_array_equal(y, numpy.full((8, 1000), 2))

    # This page starts with the same command, which may be given only once.
    init, *builds = commands.text.splitlines()
    assert init.partition("#")[0].strip() == start.text.splitlines()[0]
    shell(project, "\n".join(builds))
    assert [path for path in tree_patterns(tree.text, "my_scale_ops") if not list((project / A2).glob(path))] == []
    for soc in ("ascend910b", "ascend910_93"):
        assert binaries(project, "dist/vendors/my_scale_ops", soc)

    project.manifest(readme.text)
    assert project.scons("check", ASCEND_HOME_PATH=None).ran("check") == ["my_ops"]

    need("cmake")
    project.manifest(moved.text)
    project.write("ops/my_scale/CMakeLists.txt", "")
    project.scons("soc=a2")
    assert binaries(project, f"{A2}/vendors/customize")


@runs("operators.md", manifest='"!ops/common"')
def test_a_package_shares_host_code_and_treats_operators_by_name(npu, manifest):
    need("cmake")
    npu.manifest(manifest.text)
    Operator("BigOne", keys=(0, 1, 2)).write(npu / "ops")
    Operator("DispatchTokens").write(npu / "ops")
    npu.write("ops/big_one/CMakeLists.txt", "")
    npu.write("ops/common/op_host/no_operator.cpp", "#error")
    npu.write("ops/common/include/shared.h", "int shared_helper();")
    npu.write("ops/common/src/shared.cpp", '#include "shared.h"\nint shared_helper() { return 1; }')
    npu.write("check.py", "def check(package):\n    pass\n")
    assert any("shared.cpp" in step for step in npu.scons().ran("compile"))
    tree = f"{A2}/vendors/my_ops"
    assert [folder.name for folder in (npu / tree / KERNELS / "ascend910b").iterdir()] == ["big_one"]
    (binary,) = binaries(npu, tree).values()
    assert [kernel["kernelName"].rpartition("_")[2] for kernel in binary["kernelList"]] == ["0", "1"]
