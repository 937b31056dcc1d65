"""The manual's commands around a build print what their pages show."""

import grp
import json
import os
import shlex
import signal
import stat

import jsonschema
import pytest
import yaml

from harness import kernel_source
from manual import assert_shows, replaced, runs, shell, without_install
from watcher import Watcher

pytestmark = pytest.mark.slow


@runs("cache.md", transcript="$ scons explain=1")
def test_explain_names_the_header_and_the_define(npu, transcript):
    npu.kernels(add="aiv_only", other="aiv_only")
    npu.write("add.cpp", kernel_source("add", "x[0] = N + tile;", '#include "tile.h"'))
    npu.write("tile.h", "constexpr int tile = 1;")
    npu.replace("ascend.yaml", "add.cpp,", "add.cpp, defines: {N: 1},")
    npu.scons()
    npu.replace("tile.h", "1", "2")
    npu.replace("ascend.yaml", "N: 1", "N: 2")
    assert_shows(transcript, shell(npu, transcript.commands).out)


@runs("cache.md", script="install -d")
def test_a_groups_cache_stays_writable_for_the_group(npu, tmp_path, script):
    cache = tmp_path / "shared"
    commands = replaced(script.commands, "/shared/ascend-cache", cache)
    commands = replaced(commands, "kernel-team", grp.getgrgid(os.getgid()).gr_name)
    npu.kernels(add="aiv_only")
    shell(npu, commands + "umask 077\nscons")
    folders = [path for path in cache.rglob("*") if path.is_dir()]
    assert {stat.S_IMODE(folder.stat().st_mode) for folder in folders} == {0o2770}


@runs("ci.md", start="init --ci", matrix="matrix:")
def test_init_writes_a_workflow_and_the_matrix_gives_its_jobs(project, start, matrix):
    (project / "SConstruct").unlink()
    shell(project, start.commands)
    assert "jobs" in yaml.safe_load((project / ".github/workflows/ascend.yml").read_text())
    assert len(list(project.root.glob(".devcontainer/*/devcontainer.json"))) == 2

    project.manifest("manifests: [kernels/*/kernel.yaml]\n" + matrix.text)
    jobs = project.cli("matrix", "--json").json["include"]
    assert len(jobs) == 10
    assert {job["arch"] for job in jobs if job["soc"] == "310p"} == {"ARM64"}
    assert {job["arch"] for job in jobs if job["runner"] == ["self-hosted", "npu"]} == {"ARM64"}
    assert [(job["os"], job["soc"]) for job in jobs if job["image"] == "my/cann:9.0.0"] == [("ubuntu", "a2")] * 2


@runs("editors.md", transcript="$ scons ide", modeline="yaml-language-server")
def test_ide_describes_the_chosen_view_and_writes_the_schema(npu, transcript, modeline):
    for number in range(12):
        npu.write(f"k{number}.cpp", kernel_source(f"k{number}"))
    kernel = 'k: {sources: "*.cpp", type: mix_aic_1_2, variants: {DTYPE: [fp16, bf16]}}'
    npu.manifest(f"{modeline.text}kernels:\n  {kernel}\n")
    assert_shows(transcript, shell(npu, transcript.commands).out)
    for entry in json.loads((npu / "compile_commands.json").read_text()):
        assert "-DDTYPE=bf16" in entry["arguments"]

    schema = json.loads((npu / modeline.text.partition("$schema=")[2].strip()).read_text())
    jsonschema.validate(yaml.safe_load((npu / "ascend.yaml").read_text()), schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"kernles": {}}, schema)


@runs("graph.md", transcript="$ scons-ascend affected")
def test_affected_lists_the_kernels_that_include_the_header(npu, transcript):
    npu.kernels(add="aiv_only", matmul="aic_only", other="aiv_only")
    npu.write("kernels/common/tiling.h", "")
    for name in ("add", "matmul"):
        npu.write(f"{name}.cpp", kernel_source(name, before='#include "kernels/common/tiling.h"'))
    assert shell(npu, transcript.commands).out == transcript.output


@runs("watch.md", script="scons-ascend watch", report="watch: common/tile.h changed")
def test_watch_rebuilds_after_a_save(npu, script, report):
    program, command, *words = shlex.split(without_install(script.commands))
    assert (program, command) == ("scons-ascend", "watch")

    npu.kernels(add="aiv_only")
    npu.replace("ascend.yaml", "add.cpp,", "add.cpp, check: check.py,")
    npu.write("check.py", "import numpy\ndef check(kernel): kernel.launch('add', 1, numpy.zeros(32, numpy.uint8))")
    npu.write("add.cpp", kernel_source("add", "x[0] = tile;", '#include "common/tile.h"'))
    npu.write("common/tile.h", "constexpr int tile = 1;")
    watcher = Watcher(npu, words)
    try:
        assert "checks: 1 passed" in watcher.next_build()
        # An editor saves so that the file is never seen half written.
        npu.write("../saved.h", "constexpr int tile = 2;").replace(npu / "common/tile.h")
        assert_shows(report, watcher.next_build())
    finally:
        os.killpg(watcher.process.pid, signal.SIGKILL)
        watcher.process.wait()


@runs("first-operator.md", install="$ pip install")
def test_the_tutorials_packages_are_those_that_its_test_has(project, install):
    printed = shell(project, install.commands).out
    assert "already satisfied: pytest" in printed and "already satisfied: setuptools" in printed
