"""Bad operators and bad declarations of packages."""

import shutil

import pytest

from operator_builds import TREE, declare, toolkit  # noqa: F401
from operator_sources import Operator

# ruff: noqa: F811

SCALE = Operator("Scale", keys=(), split_host=True)


@pytest.mark.parametrize(
    ("keys", "error", "fix"),
    [
        ("operators: [ops/*], when: [{operators: [scael], skip: true}]", "no operator 'scael'", "Did you mean 'scale'"),
        ("operators: [ops/scale/op_host]", "'ops/scale/op_host' finds no operator", "a folder with op_host in it"),
        ("operators: [ops/*, '!ops/s*']", "left with no operator", "Loosen"),
        ("operators: [ops/*, more/*]", "ops/scale and more/scale have folders of one name", "Rename one"),
        ("from_cmake: true", "has no 'operators'", "Add 'operators:"),
    ],
)
def test_a_wrong_list_of_operators_is_refused_at_its_line(project, keys, error, fix):
    SCALE.write(project / "ops")
    SCALE.write(project / "more")
    project.manifest(f"packages:\n  ops: {{{keys}}}\n")
    run = project.scons("soc=host", fails=True)
    assert "ascend.yaml:2:" in run.text and error in run.text and fix in run.text


def test_from_cmake_with_no_cmake_file_draws_a_warning(project):
    SCALE.write(project / "ops")
    project.manifest("packages:\n  ops: {operators: [ops/*], from_cmake: true}\n")
    assert "'from_cmake' is set, but ops/scale has no CMakeLists.txt" in project.scons("soc=host", "-n").err


@pytest.mark.slow
def test_a_bad_operator_is_named_with_its_file_and_cause_and_no_tree_is_left(npu, toolkit):
    declare(npu, SCALE)
    npu.write("ops/scale/op_kernel_aicpu/scale_aicpu.cpp", "\n")
    npu.write("ops/hash/op_host/hash_infershape.cpp", "// OP_ADD(Hash) is only mentioned here.\n")
    good = npu.scons()
    assert "'ops.scale' is built without its AI CPU kernel (op_kernel_aicpu)" in good.text
    assert "'ops.hash' is left out, because no file under op_host has an OP_ADD" in good.text
    definition = "ops/scale/op_host/scale_def.cpp"
    tiling = "ops/scale/op_host/scale_tiling.cpp"

    def error_after(path, old, new):
        text = (npu / path).read_text()
        npu.replace(path, old, new)
        run = npu.scons(fails=True)
        (npu / path).write_text(text)
        return run.err

    # The symbol of this helper has "9SetTiling" in it, as does that of the call which registers a function.
    mistyped = "void SetTilingParameters() {}\nIMPL_OP_OPTILING(Scael)"
    missing = error_after(tiling, "IMPL_OP_OPTILING(Scale)", mistyped)
    assert f"{definition}: error: the operator Scale has no tiling function" in missing
    assert not (npu / TREE).exists()

    unloadable = error_after(tiling, "context->SetBlockDim(1);", "int blocks(); context->SetBlockDim(blocks());")
    assert f"{definition}: error: the tiling library of Scale does not load: undefined symbol:" in unloadable
    assert "optiling::blocks()" in unloadable and "'host_sources'" in unloadable

    crash = error_after(definition, 'this->Input("x")', '__builtin_abort(); this->Input("x")')
    assert "op_build was killed by signal 6" in crash

    # opc's folder is gone after the step, so no command can repeat its run.
    npu.replace("ops/scale/op_kernel/scale_loop.h", "* factor", "* factor + 1")
    no_opc = npu.scons(fails=True, HI_PYTHON="false").err
    assert "asc_opc exited with status 1 and wrote no binary" in no_opc and "To run it again" not in no_opc

    spaced = toolkit.root.with_name("my cann")
    toolkit.root.rename(spaced)
    toolkit.root.symlink_to(spaced)
    assert f"opc cannot run from {spaced}" in npu.scons(fails=True).err
    toolkit.root.unlink()
    spaced.rename(toolkit.root)

    no_struct = error_after("ops/scale/op_host/scale_tiling.h", "REGISTER_TILING_DATA_CLASS(Scale,", "// ")
    assert "ops/scale/op_kernel/scale.cpp: error: the operator Scale has no tiling struct" in no_struct

    no_entry = error_after("ops/scale/op_kernel/scale.cpp", "void scale(", "void scael(")
    assert "ops/scale/op_kernel/scale.cpp: error: the kernel of Scale has no entry 'scale'" in no_entry

    no_key = error_after("ascend.yaml", "host_flags", "tiling_keys:\n    - 0\n    - 7\n    host_flags")
    assert "ascend.yaml:6:" in no_key and "the kernel of 'ops.scale' has no tiling key 7" in no_key

    npu.write("ops/scale/op_host/aclnn_scale.h", "\n")
    assert "ops/scale/op_host/aclnn_scale.h: error: op_build also writes aclnn_scale.h" in npu.scons(fails=True).err
    (npu / "ops/scale/op_host/aclnn_scale.h").unlink()

    shutil.copytree(npu / "ops/scale", npu / "ops/twin")
    twice = npu.scons(fails=True).err
    assert "ops/twin/op_host/scale_def.cpp: error: the operator type Scale is defined twice" in twice
    assert definition in twice and not (npu / TREE).exists()

    (npu / "ops/twin/op_kernel/scale.cpp").unlink()
    assert "the operator Scale has no kernel: ops/twin/op_kernel/scale.cpp is missing" in npu.scons(fails=True).err


def test_a_toolkit_without_the_operator_tools_is_named(npu, toolkit):
    declare(npu, SCALE)
    (toolkit.root / "tools/opbuild/op_build").unlink()
    run = npu.scons(fails=True)
    assert "has no op_build for operator packages" in run.err and "tools/opbuild/op_build" in run.err
