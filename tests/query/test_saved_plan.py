"""A plan of a project that has not changed is not made again, and any change gives the plan of a fresh start."""

import pytest

from harness import kernel_source

pytestmark = pytest.mark.slow

MANIFEST = """\
socs: [a2]
toolchains: [chains]
options: {fast: {default: false}}
defaults: {include_dirs: [first, common]}
kernels:
  k: {sources: k.cpp, type: aiv_only, defines: {TILE: 1}, when: [{options: {fast: true}, defines: [FAST]}]}
"""
#: A file and its new text. Most of these rebuild nothing, and each shows in the plan.
CHANGES = {
    "a line above a declaration": ("ascend.yaml", f"# A comment.\n{MANIFEST}"),
    "a setting": ("ascend.yaml", MANIFEST.replace("TILE: 1", "TILE: 2")),
    "a header that only a condition would read": ("common/never.h", '#include "other.h"\n'),
    "a header that hides another": ("first/tile.h", ""),
    "a toolchain file": ("chains/c220.yaml", "extends: c220\n"),
    "an output": ("build/ascend910b1/release/kernels/k.o", "damaged"),
}


def plan(project, *words):
    """Return the plan's text, and whether it had to be made."""
    imports = project.scons("plan", *words, PYTHONPROFILEIMPORTTIME=1).err
    return (project / "build/plan.json").read_text(), "scons_ascend.query.plan_file" in imports


@pytest.fixture
def built(npu):
    npu.manifest(MANIFEST)
    npu.write("k.cpp", kernel_source("k", before='#include "tile.h"\n#ifdef NEVER\n#include "never.h"\n#endif\n'))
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
        built.scons()
        previous, _ = plan(built)
        assert '"state": "current"' in previous, what
    assert plan(built) == (previous, False)


def test_a_build_between_two_plans_and_an_option_are_seen(built):
    plan(built)
    built.write("k.cpp", kernel_source("k"))
    built.scons()
    assert "common/tile.h" not in plan(built)[0]
    assert "-DFAST" in plan(built, "fast=1")[0]
    (built / "build/.state/plan").write_text("damaged")
    assert "-DFAST" in plan(built, "fast=1")[0]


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
