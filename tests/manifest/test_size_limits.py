"""Input that is huge, or made to be slow, is read or refused quickly."""

import os
import time

import pytest

from harness import kernel_source
from scons_ascend.formats.cxx.declarations import read_source
from scons_ascend.manifest.yaml_tree import read_yaml


def test_a_merge_of_many_anchors_takes_linear_time(tmp_path):
    count = 30_000
    anchors = "".join(f"  - &a{number} {{k{number}: v, first: {number}}}\n" for number in range(count))
    aliases = ", ".join(f"*a{number}" for number in range(count))
    (tmp_path / "m.yaml").write_text(f"x-all:\n{anchors}merged: {{<<: [{aliases}]}}\n")
    start = time.process_time()
    _, merged = read_yaml(str(tmp_path / "m.yaml")).value["merged"]
    assert time.process_time() - start < 5
    assert len(merged.value) == count + 1
    assert merged.value["first"][1].value == "0"


def test_many_unclosed_comments_are_one_comment():
    start = time.process_time()
    found = read_source(kernel_source("k") + "/* a\n" * 20_000 + kernel_source("hidden"), "k.cpp")
    assert time.process_time() - start < 1
    assert [entry.name for entry in found.entries] == ["k"]


@pytest.mark.parametrize(
    ("manifest", "huge"),
    [
        ("kernels: {k: {sources: k.cpp, type: aiv_only}}", "k.cpp"),
        ("kernels: {k: {sources: k.cpp, type: aiv_only}}", "table.h"),
        ("libraries: {l: {host_sources: k.cpp}}", "k.cpp"),
    ],
)
def test_a_huge_source_is_refused_before_it_is_read(project, manifest, huge):
    project.manifest(manifest)
    project.write("k.cpp", kernel_source("k", before='#include "table.h"'))
    project.write("table.h", "")
    os.truncate(project / huge, 300 << 30)
    run = project.scons("soc=host", fails=True)
    assert run.err.startswith(f"{huge}:1: error: this file has 307,200 MiB, and the limit for a source is 128 MiB\n")
