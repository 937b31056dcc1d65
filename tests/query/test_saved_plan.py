"""A target that has not changed is not described again, and any change gives the plan of a fresh start."""

import json
import shutil

import pytest

from harness import kernel_source

pytestmark = pytest.mark.slow

SAVED = "build/ascend910b1/release/obj/.plan"
MANIFEST = """\
socs: [a2]
toolchains: [chains]
options: {fast: {default: false}}
defaults: {include_dirs: [first, common]}
kernels:
  before: {sources: before.cpp, type: aiv_only}
  k: {sources: k.cpp, type: aiv_only, defines: {TILE: 1}, when: [{options: {fast: true}, defines: [FAST]}]}
"""
INCLUDES = '#include "tile.h"\n#ifdef NEVER\n#include "never.h"\n#endif\n'
#: A file and its new text. Most of these rebuild nothing, and each shows in the plan.
CHANGES = {
    "a source": ("k.cpp", kernel_source("k", before=f'#include "other.h"\n{INCLUDES}')),
    "a line above a declaration": ("ascend.yaml", f"# A comment.\n{MANIFEST}"),
    "a setting": ("ascend.yaml", MANIFEST.replace("TILE: 1", "TILE: 2")),
    "a header that only a condition would read": ("common/never.h", '#include "unused.h"\n'),
    "a header that hides another": ("first/tile.h", ""),
    "a toolchain file": ("chains/c220.yaml", "extends: c220\n"),
    "an output": ("build/ascend910b1/release/kernels/k.o", "damaged"),
}


def plan(project, *words):
    """Return the plan's text, and whether it had to be made."""
    imports = project.scons("plan", *words, PYTHONPROFILEIMPORTTIME=1).err
    return (project / "build/plan.json").read_text(), "scons_ascend.query.plan_parts" in imports


def fresh_plan(project):
    (project / SAVED).unlink()
    text, was_made = plan(project)
    assert was_made
    return text


@pytest.fixture
def built(npu):
    npu.manifest(MANIFEST)
    for name in ("before", "k"):
        npu.write(f"{name}.cpp", kernel_source(name, before=INCLUDES))
    for path in ("common/tile.h", "common/never.h", "common/other.h", "first/unused.h", "chains/README"):
        npu.write(path, "")
    npu.scons()
    return npu


def test_each_change_is_seen_before_and_after_its_build(built):
    previous, _ = plan(built)
    assert plan(built) == (previous, False)
    for what, (path, text) in CHANGES.items():
        built.write(path, text)
        before_build, was_made = plan(built)
        assert was_made, what
        assert before_build != previous, what
        assert before_build == fresh_plan(built), what
        built.scons()
        previous, _ = plan(built)
        assert {target["state"] for target in json.loads(previous)["targets"]} == {"current"}, what
        assert previous == fresh_plan(built), what
    assert plan(built) == (previous, False)


def test_a_build_between_two_plans_and_an_option_are_seen(built):
    plan(built)
    built.write("k.cpp", kernel_source("k"))
    built.scons()
    before, k = json.loads(plan(built)[0])["targets"]
    assert "common/tile.h" in before["might_read"]
    assert "common/tile.h" not in k["might_read"]
    assert "-DFAST" in plan(built, "fast=1")[0]
    (built / SAVED).write_text("damaged")
    assert "-DFAST" in plan(built, "fast=1")[0]


def test_a_target_that_has_not_changed_keeps_its_part(built):
    # A new file beside the sources might hide a header, so SCons must not write its own there.
    built.sconstruct('SConsignFile("build/signatures")\nenv.AscendProject("ascend.yaml")')
    plan(built)
    # Only a new description of 'before' would miss its records.
    for record in (built / "build/ascend910b1/release/obj/before").glob("*.record"):
        record.unlink()
    built.write("k.cpp", kernel_source("k"))
    built.manifest(MANIFEST.replace("TILE: 1", "TILE: 2"))
    built.scons("k")
    text, was_made = plan(built)
    assert was_made
    assert "-DTILE=2" in text
    assert [target["state"] for target in json.loads(text)["targets"]] == ["current", "current"]
    assert [target["state"] for target in json.loads(fresh_plan(built))["targets"]] == ["unbuilt", "current"]


def test_a_target_that_a_script_no_longer_declares_leaves_the_plan(built):
    built.write("extra.cpp", kernel_source("extra"))
    built.sconstruct("""
        import os
        env.AscendProject("ascend.yaml")
        if os.environ.get("EXTRA"):
            env.AscendKernel("extra", "extra.cpp", type="aiv_only")
    """)
    built.scons()
    built.scons("plan", EXTRA=1)
    assert "extra.cpp" in (built / "build/plan.json").read_text()
    assert "extra.cpp" not in plan(built)[0]


def test_an_option_that_moves_to_another_manifest_is_seen(built):
    options = "options: {slow: {default: false}}"
    built.manifest(f"manifests: [a.yaml, b.yaml]\n{MANIFEST}")
    for first, second in ((options, "{}"), ("{}", options)):
        built.write("a.yaml", first)
        built.write("b.yaml", second)
        built.scons()
        plan(built)
    assert built.cli("affected", "b.yaml").out.split() == ["before", "k"]


def test_a_toolkit_that_moves_is_seen(built, toolkit, tmp_path):
    plan(built)
    built.environment["ASCEND_HOME_PATH"] = str(shutil.copytree(toolkit.root, tmp_path / "moved", symlinks=True))
    built.scons()
    text, _ = plan(built)
    assert f"{toolkit.root}/" not in text
    assert text == fresh_plan(built)


def test_a_library_waits_for_the_headers_of_kernels_that_were_not_planned(built):
    built.manifest(f"{MANIFEST}libraries:\n  ops: {{kernels: [k, before], host_sources: host.cpp}}\n")
    built.write("host.cpp", "int first;")
    built.scons()
    plan(built)
    built.write("host.cpp", "int second;")
    built.scons()
    text, _ = plan(built)
    (step,) = [step for step in json.loads(text)["steps"] if step["inputs"] == ["host.cpp"]]
    assert [path.rpartition("/")[2] for path in step["after"]] == ["aclrtlaunch_k.h", "aclrtlaunch_before.h"]
    assert text == fresh_plan(built)
