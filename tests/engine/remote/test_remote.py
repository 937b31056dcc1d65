"""Builds through a real server: what runs where, and that nothing else differs from a local build."""

import json
import os
import signal
import subprocess
import sys
import time
from itertools import pairwise

import pytest

import standin
from harness import A2, kernel_source
from remote_fixtures import clone, compiles, counts, farm, local_outputs  # noqa: F401
from remote_server import Casd, grpc

pytestmark = [pytest.mark.slow, pytest.mark.installs]

# ruff: noqa: F811


def reads(project):
    records = sorted((project / A2).glob("obj/*/*.record"))
    return [json.loads(path.read_bytes().partition(b"\n")[2])[:6] for path in records]


def wait_for(condition, process):
    while not condition():
        assert process.poll() is None, process.communicate()
        time.sleep(0.02)


def start(project, *words):
    argv = [sys.executable, "-m", "SCons", "-Q", *words]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    return subprocess.Popen(argv, cwd=project.root, env=project.environment, **pipes)


def test_a_remote_build_equals_a_local_one_and_a_second_checkout_executes_nothing(npu, toolkit, farm, tmp_path):
    npu.write("common/it's odd.h", "#warning from a header\nstatic const char where[] = __FILE__;\n")
    npu.write("add.cpp", kernel_source("add", "x[0] = where[x[1]];", '#include "it\'s odd.h"'))
    npu.write("mm.cpp", kernel_source("mm"))
    npu.manifest("""
        kernels:
          add: {sources: add.cpp, type: aiv_only, include_dirs: [common], defines: {TEXT: '"$HOME <build>"'}}
          mm: {sources: mm.cpp, type: mix_aic_1_2, tiling_keys: [1]}
    """)
    local = clone(npu, "local")
    expected = local.scons("profile=debug", "-j1")
    toolkit.calls()

    run = npu.scons("profile=debug", *farm.words)
    assert (counts(run), compiles(farm.toolkit), compiles(toolkit)) == ((3, 0, 0), 3, 0)
    assert npu.outputs() == local.outputs() != {}
    assert run.err == expected.err and "from a header" in run.err
    assert npu.scons("profile=debug", *farm.words).steps == []

    second = clone(npu, "second")
    elsewhere = standin.install(tmp_path / "another/cann")
    run = second.scons("profile=debug", f"cann={elsewhere.root}", *farm.words)
    assert run.ran("compile") + run.ran("link") + run.ran("scan") == []
    assert farm.toolkit.calls() == []
    assert not any({"-c", "-E", "-m"} & set(call["argv"]) for call in elsewhere.calls())
    assert second.outputs() == local.outputs()
    assert run.err == expected.err


def test_the_action_is_the_same_in_any_checkout_and_build_folder(npu, farm, tmp_path):
    npu.write("add.cpp", kernel_source("add"))
    npu.manifest("kernels: {add: {sources: add.cpp, type: aiv_only, tiling_keys: [1]}}")
    proxy = farm.proxy()
    proxy.before["UpdateActionResult"] = lambda context: context.abort(grpc.StatusCode.PERMISSION_DENIED, "no")
    run = npu.scons(*farm.through(proxy))
    assert counts(run) == (1, 0, 0) and run.err.count("warning") == 1 and "cannot write to the cache" in run.err
    second, elsewhere = clone(npu, "second"), standin.install(tmp_path / "another/cann")
    run = second.scons(*farm.through(proxy), f"build_dir={tmp_path}/out", f"cann={elsewhere.root}")
    assert counts(run) == (0, 1, 0) and len(proxy.requests("Execute")) == 1
    assert second.outputs(tmp_path / "out") == npu.outputs()


def test_the_host_compiler_runs_remotely_too(project, farm):
    project.write("../outside/value.h", "#include <cstddef>\n#define VALUE 3\n")
    project.write("main.cpp", '#include "../outside/value.h"\n#include <cstdio>\nint main() { puts(__FILE__); }\n')
    project.manifest("socs: [host]\nprograms: {demo: {host_sources: main.cpp}}")
    project.scons("profile=debug", "cache=disable", "build_dir=local")
    assert counts(project.scons("profile=debug", *farm.words)) == (1, 0, 0)
    assert project.outputs() == project.outputs("local") != {}


def test_an_outdated_record_gives_no_wrong_object_and_no_false_error(npu, farm):
    before = '#include "value.h"\n#if __has_include("extra.h")\n#define EXTRA 5\n#else\n#define EXTRA 0\n#endif'
    npu.write("add.cpp", kernel_source("add", "x[0] = VALUE + EXTRA;", before))
    npu.write("late/value.h", "#define VALUE 1\n")
    npu.manifest("kernels: {add: {sources: add.cpp, type: aiv_only, include_dirs: [early, late]}}")
    npu.write("early/unused.h", "")
    npu.write("late/more.h", "#define VALUE 2\n")
    seen = []
    for path, text in (
        ("early/unused.h", ""),
        ("late/value.h", '#define NAME "more.h"\n#include NAME\n'),
        ("late/extra.h", ""),
        ("early/value.h", "#define VALUE 3\n"),
    ):
        npu.write(path, text)
        run = npu.scons(*farm.words)
        assert (counts(run), run.err) == ((1, 0, 0), "")
        assert npu.outputs() not in seen
        seen.append(npu.outputs())
    assert seen[-1] == local_outputs(npu)
    assert reads(npu) == reads(type(npu)(npu.root.parent / "local/checkout", {})) != []


def test_a_header_that_is_reached_by_two_paths_gives_no_false_error(npu, farm):
    npu.write("real/once.h", "#pragma once\nstruct Once {};\n")
    (npu / "link").symlink_to("real")
    npu.write("add.cpp", kernel_source("add", before='#include "real/once.h"\n#include "link/once.h"'))
    npu.manifest("kernels: {add: {sources: add.cpp, type: aiv_only}}")
    npu.scons(*farm.words)
    assert npu.outputs() == local_outputs(npu)


def test_a_compile_error_is_shown_as_usual_and_not_retried(npu, toolkit, farm):
    npu.kernels(add="aiv_only")
    npu.write("add.cpp", kernel_source("add", "x[0] = missing;"))
    expected = npu.scons(fails=True)
    toolkit.calls()
    run = npu.scons(*farm.words, fails=True)
    assert run.err == expected.err and "missing" in run.err
    assert (compiles(farm.toolkit), compiles(toolkit)) == (1, 0)


def test_the_retry_and_the_image_checks_apply_to_remote_compiles(npu, farm):
    npu.kernels(add="aiv_only", bad="aiv_only")
    farm.toolkit.faults(
        {"match": [" -c ", "add.cpp"], "unless": ["machine-licm"], "fail": "error in backend: out of registers"},
        {"match": [" -c ", "bad.cpp"], "drop_symbol": "bad"},
    )
    run = npu.scons("-k", *farm.words, fails=True)
    assert "compiled only on a retry" in run.err and "link" in run.err and counts(run) == (3, 0, 0)
    assert sorted(path.name for path in (npu / A2).glob("kernels/*")) == ["add.json", "add.o"]


@pytest.mark.parametrize("difference", ["compiler", "header", "shadow", "test", "no toolkit"])
def test_a_worker_that_differs_is_caught(npu, toolkit, farm, difference):
    npu.kernels(add="aiv_only", sub="aiv_only")
    for name in ("add", "sub"):
        npu.write(f"{name}.cpp", kernel_source(name, before="#if __has_include(<new_api.h>)\nint api;\n#endif"))
    asc = next(farm.toolkit.root.glob("*-linux/asc"))
    changed = {
        "compiler": (farm.toolkit.compiler, f"{farm.toolkit.compiler.read_text()}# patched\n"),
        "header": (asc / "include/kernel_operator.h", (asc / "include/kernel_operator.h").read_text() + "// new\n"),
        "shadow": (asc / "kernel_operator.h", (asc / "include/kernel_operator.h").read_text()),
        "test": (asc / "new_api.h", ""),
    }
    if difference in changed:
        path, text = changed[difference]
        path.write_text(text)
    words = list(farm.words)
    if difference == "no toolkit":
        words.append("remote_cann=/opt/none")
    run = npu.scons(*words)
    assert (counts(run), compiles(toolkit), run.err.count("warning")) == ((0, 0, 2), 2, 1)
    said = {"compiler": "bisheng", "test": "another text", "no toolkit": "no toolkit at /opt/none"}
    assert said.get(difference, "kernel_operator.h") in run.err


def test_a_remote_compile_uses_the_env_that_declared_its_kernel(npu, toolkit, farm):
    npu.write("add.cpp", kernel_source("add"))
    npu.sconstruct("""
        dated = env.Clone()
        dated["ENV"]["SOURCE_DATE_EPOCH"] = "7"
        dated.AscendKernel("add", "add.cpp", type="aiv_only")
    """)
    assert counts(npu.scons(*farm.words)) == (1, 0, 0)

    # The last of these calls finds the compiler's files, which the worker then checks.
    version_calls = [call for call in toolkit.calls() if "--version" in call["argv"]]
    assert version_calls[-1]["env"].get("SOURCE_DATE_EPOCH") == "7"
    assert {call["env"].get("SOURCE_DATE_EPOCH") for call in farm.toolkit.calls()} == {"7"}


def test_a_worker_whose_system_header_differs_is_caught(npu, farm, tmp_path):
    ours = npu.write(tmp_path / "system/include/site.h", "// ours\n")
    theirs = npu.write(tmp_path / "theirs/site.h", "// theirs\n")
    npu.kernels(add="aiv_only")
    npu.write("add.cpp", kernel_source("add", before="#include <site.h>"))
    server = Casd(tmp_path / "other", {farm.words[1].partition("=")[2]: farm.toolkit.root, ours.parent: theirs.parent})
    try:
        run = npu.scons(*farm.through(server), CPLUS_INCLUDE_PATH=ours.parent)
    finally:
        server.close()
    assert counts(run) == (0, 0, 1) and f"{ours}: FAILED" in run.err


def test_local_steps_share_the_cache_unless_it_is_read_only(npu, toolkit, farm):
    npu.write("value.h", "#define VALUE 1\n")
    npu.kernels(add="aiv_only")
    npu.write("add.cpp", kernel_source("add", "x[0] = VALUE;", '#include "value.h"'))
    proxy = farm.proxy()
    words = farm.through(proxy)
    assert clone(npu, "reader").scons(*words, "remote_mode=read-only").compiled == ["add (vec)"]
    assert {name for name, *_ in proxy.calls} == {"GetCapabilities", "GetActionResult"}
    assert npu.scons(*words, "remote_mode=cache").compiled == ["add (vec)"]
    first, outputs = clone(npu, "first"), npu.outputs()
    npu.write("value.h", "#define VALUE 2\n")
    assert npu.scons(*words, "remote_mode=cache").compiled == ["add (vec)"]
    assert counts(first.scons(*words, "remote_mode=read-only")) == (0, 2, 0)
    assert first.outputs() == outputs != npu.outputs()
    assert farm.toolkit.calls() == []
    assert counts(clone(npu, "forced").scons(*words, "cache=force")) == (1, 0, 0)


def test_remote_steps_take_no_local_processor_and_local_ones_stay_within_them(npu, toolkit, farm):
    npu.kernels(**{f"k{n}": "aiv_only" for n in range(4)})
    # Each compile waits until all four have begun.
    meet = "cd /opt/workers/cann; mktemp met.XXXXXX; "
    meet += "for n in $(seq 600); do [ $(ls met.* | wc -l) = 4 ] && exit; sleep .1; done"
    farm.toolkit.faults({"match": [" -c "], "run_before": ["sh", "-c", f"({meet}) >/dev/null"]})
    assert counts(npu.scons(*farm.words, "memory=1M", MAX_JOBS=1)) == (4, 0, 0)
    remote = [call for call in farm.toolkit.calls() if "-c" in call["argv"]]
    assert max(call["start"] for call in remote) < min(call["end"] for call in remote)
    toolkit.calls()
    farm.server.kill()
    assert counts(npu.scons(*farm.words, "cache=force", "build_dir=other", MAX_JOBS=1)) == (0, 0, 4)
    local = sorted((call["start"], call["end"]) for call in toolkit.calls())
    assert all(a[1] <= b[0] for a, b in pairwise(local))


def hang(farm, source):
    """Return a test for whether a worker has begun a compile that never ends."""
    farm.toolkit.faults({"match": [" -c ", source], "run_before": ["touch", "/opt/workers/cann/begun"], "sleep": 300})
    return (farm.toolkit.root / "begun").exists


def test_killing_the_server_in_mid_build_ends_in_a_correct_build(npu, farm):
    npu.kernels(add="aiv_only", mm="mix_aic_1_2")
    has_begun = hang(farm, "mm.cpp")
    process = start(npu, *farm.words)
    wait_for(lambda: has_begun() and (npu / A2 / "kernels/add.o").exists(), process)
    farm.server.kill()
    text = process.communicate(timeout=200)[0]
    assert process.returncode == 0 and text.count("warning") == 1, text
    assert "1 executed, 0 from its cache, 2 compiled here instead" in text
    assert npu.outputs() == local_outputs(npu)


def test_ctrl_c_does_not_wait_for_a_worker(npu, toolkit, farm):
    npu.kernels(add="aiv_only")
    has_begun = hang(farm, "add.cpp")
    process = start(npu, *farm.words)
    wait_for(has_begun, process)
    os.kill(process.pid, signal.SIGINT)
    text = process.communicate(timeout=200)[0]
    assert process.returncode and "Traceback" not in text and "warning" not in text
    assert (npu.outputs(), compiles(toolkit)) == ({}, 0)
