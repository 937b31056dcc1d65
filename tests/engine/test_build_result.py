"""The JSON that each build leaves."""

import json
import re

from harness import A2, kernel_source

CHECK = """
import numpy

def check(kernel):
    x = numpy.zeros(1, numpy.uint8)
    kernel.launch("{name}", 1, x)
    assert x[0] == {expected}
"""


def build(project, *words, **options):
    """Build as a user does, with no result_file, and return the run and the result in the build folder."""
    run = project.scons(*words, SCONS_ASCEND_RESULT_FILE=None, **options)
    return run, json.loads((project / "build/.state/result.json").read_text())


def test_it_has_the_steps_that_the_console_shows(npu):
    npu.kernels(k="mix_aic_1_2")
    run = npu.scons("soc=a2,a3")
    assert re.findall(r"^\[\d+/6\] (.*)$", run.out, re.MULTILINE) == run.steps
    assert run.result["compiles"] == {"compiled": 2, "from_cache": 2, "up_to_date": 0}
    assert [each["soc"] for each in run.result["configurations"]] == ["ascend910b1", "ascend910_9391"]
    assert {reason for step in run.result["steps"] for reason in step["reasons"]} == {"it has not been built yet"}


def test_it_lists_what_was_looked_at_even_with_nothing_to_do(npu):
    npu.write("ops/k.cpp", kernel_source("k", before='#include "k.h"'))
    npu.write("inc/k.h", "")
    npu.manifest("kernels: {k: {sources: ops/*.cpp, type: aiv_only, include_dirs: inc}}")
    for expected_steps in (2, 0, 0):
        result = npu.scons().result
        assert (result["format"], result["succeeded"], len(result["steps"])) == (1, True, expected_steps)
        assert {"ascend.yaml", "ops", "ops/k.cpp", "inc/k.h"} <= set(result["paths"])
        assert result["scripts"] == ["SConstruct"]
    npu.write("inc/k.h", '#include "more.h"')
    npu.write("inc/more.h", "")
    assert "inc/more.h" in npu.scons().result["paths"]
    assert "paths" not in build(npu)[1]


def test_a_failed_step_and_a_wrong_manifest_are_its_failures(npu):
    npu.kernels(k="aiv_only")
    npu.write("k.cpp", kernel_source("k", "nonsense;"))
    _, result = build(npu, fails=True)
    (failure,) = result["failures"]
    assert (result["succeeded"], result["steps"][failure["step"]]["outcome"]) == (False, "failed")
    assert failure["message"].startswith("compile k (vec) k.cpp failed")
    assert "nonsense" in failure["printed"]

    npu.manifest("kernels:\n  k: {typ: aiv_only}")
    _, result = build(npu, fails=True)
    (failure,) = result["failures"]
    assert (failure["message"], failure["fix"]) == ("unknown key 'typ'", "Did you mean 'type'?")
    assert (failure["at"], failure["step"]) == ({"file": "ascend.yaml", "line": 2, "column": 7}, None)
    assert "ascend.yaml" in npu.scons(fails=True).result["paths"]


def test_a_failure_of_another_builder_is_no_success(npu):
    npu.kernels(k="aiv_only")
    npu.sconstruct('env.AscendProject("ascend.yaml")\nenv.Command("never", "k.cpp", lambda target, source, env: 1)')
    run = npu.scons("-k", fails=True)
    assert (run.linked, run.result["succeeded"], run.result["failures"]) == (["k.o"], False, [])


def test_it_says_which_checks_passed(project):
    for name, expected in (("good", 1), ("bad", 2)):
        project.write(f"{name}.cpp", kernel_source(name))
        project.write(f"{name}.py", CHECK.format(name=name, expected=expected))
    project.manifest("""
        kernels:
          good: {sources: good.cpp, type: aiv_only, check: good.py}
          bad: {sources: bad.cpp, type: aiv_only, check: bad.py}
    """)
    run = project.scons("-k", "soc=host", "check", fails=True)
    assert {check["target"]: check["passed"] for check in run.result["checks"]} == {"good": True, "bad": False}


def test_a_dry_run_leaves_one_only_where_it_is_asked_to(npu):
    npu.kernels(k="aiv_only")
    _, before = build(npu)
    npu.write("k.cpp", kernel_source("k", "x[0] = 2;"))
    assert build(npu, "-n")[1] == before
    npu.scons("-n", "result_file=dry.json")
    steps = json.loads((npu / "dry.json").read_text())["steps"]
    assert [(step["kind"], step["outcome"]) for step in steps] == [("compile", "not run"), ("link", "not run")]
    assert steps[1]["output"] == f"{A2}/kernels/k.o"
