"""Operator packages for NPUs: what comes out, and what runs again after each kind of edit."""

import json
import platform
import shutil

import pytest

from harness import A2, Project, need
from operator_builds import KERNELS, TREE, binaries, declare, key_compiles, toolkit, tree_files  # noqa: F401
from operator_sources import Operator

pytestmark = pytest.mark.slow

# ruff: noqa: F811

SCALE = Operator("Scale", dtypes=("float32", "int32"), split_host=True)
BLEND = Operator("Blend", keys=(1, 2, 3), kernel_type="MIX_AIC_1_2", tiling="plain", templated=True)


def test_a_package_is_built_whole_and_each_edit_runs_only_what_it_touches(npu, toolkit, tmp_path):
    declare(npu, SCALE, BLEND, more="split_above: 2")
    first = npu.scons()
    assert "warning" not in first.text
    # Scale's binaries have two compiles each and stay whole. Blend has three keys for two cores, and is split.
    assert len(key_compiles(toolkit)) == 2 * 2 + 3 * 2
    assert len([step for step in first.ran("compile") if ", key " in step]) == 6
    assert len(first.ran("opc")) == 4

    tree = tree_files(npu / TREE)
    libraries = f"lib/linux/{platform.machine()}"
    assert {name for name in tree if "_impl/ascendc" not in name and not name.startswith(f"{KERNELS}/ascend")} == {
        "version.info",
        "bin/set_env.bash",
        "op_api/include/aclnn_blend.h",
        "op_api/include/aclnn_scale.h",
        "op_api/lib/libcust_opapi.so",
        "op_proto/inc/blend_proto.h",
        "op_proto/inc/scale_proto.h",
        f"op_proto/{libraries}/libcust_opsproto_rt2.0.so",
        "op_impl/ai_core/tbe/config/ascend910b/aic-ascend910b-ops-info.json",
        "op_impl/ai_core/tbe/op_tiling/liboptiling.so",
        f"op_impl/ai_core/tbe/op_tiling/{libraries}/libcust_opmaster_rt2.0.so",
        "op_impl/ai_core/tbe/ops_impl/dynamic/blend.py",
        "op_impl/ai_core/tbe/ops_impl/dynamic/scale.py",
        f"{KERNELS}/config/ascend910b/binary_info_config.json",
        f"{KERNELS}/config/ascend910b/blend.json",
        f"{KERNELS}/config/ascend910b/scale.json",
    }
    assert tree["version.info"] == b"custom_opp_compiler_version=9.1.0\n"
    report = npu.cli("inspect", TREE, "--json").json
    assert [(each["type"], len(each["binaries"])) for each in report["operators"]] == [("Blend", 1), ("Scale", 2)]

    assert npu.scons().steps == []

    npu.replace("ops/scale/op_host/scale_tiling.cpp", "count < 64", "count < 32")
    logic = npu.scons()
    assert logic.ran("compile") == ["ops.scale (host) ops/scale/op_host/scale_tiling.cpp"]
    assert logic.ran("opc") == [] and logic.ran("package") == [TREE]

    npu.replace("ops/scale/op_host/scale_tiling.h", "END_TILING", "TILING_DATA_FIELD_DEF(uint64_t, more);\nEND_TILING")
    struct = npu.scons("explain=1")
    assert len(struct.ran("opc")) == 2 and len(key_compiles(toolkit)) == 4
    assert f"because {A2}/obj/ops.scale/tiling-structs.json changed" in struct.out
    assert {binary["opParaSize"] for name, binary in binaries(npu).items() if "Scale" in name} == {32}

    npu.replace("ops/blend/op_kernel/blend_loop.h", "* factor", "* factor + 1")
    kernel = npu.scons("explain=1")
    assert "because ops/blend/op_kernel/blend_loop.h changed" in kernel.out
    assert len(key_compiles(toolkit)) == 6
    assert all(step.startswith(("opc ops.blend", "compile ops.blend Blend_", "package")) for step in kernel.steps)

    clone_root = tmp_path / "another place"
    shutil.copytree(npu.root, clone_root, ignore=shutil.ignore_patterns("build", ".sconsign*"))
    clone = Project(clone_root, npu.environment)
    warm = clone.scons()
    assert {step["kind"] for step in warm.result["steps"] if step["outcome"] != "from cache"} == {"write", "package"}
    assert tree_files(clone / TREE) == tree_files(npu / TREE)

    shutil.rmtree(npu / "ops/blend")
    npu.scons()
    assert [name for name in tree_files(npu / TREE) if "blend" in name.lower()] == []
    npu.scons("-c")
    assert tree_files(npu / A2) == {}


def test_a_split_binary_equals_a_whole_one_and_resumes_after_a_failure(npu, toolkit):
    # opc finds out that this kernel is mixed. It then changes the wrapper between the compiles of the two cores.
    untyped = Operator("Blend", kernel_type=None, calls=("Mmad", "Add"), split_host=True)
    declare(npu, untyped, more="split_above: 0\nrelocatable: true")
    toolkit.faults({"match": ["-Dauto_gen_", "-DTILING_KEY_VAR=1UL", "c220-cube"], "fail": "k.h:3:1: error: too odd"})
    failed = npu.scons("-k", fails=True)
    assert "k.h:3:1: error: too odd" in failed.text and "(cube, key 1)" in failed.err and "ld.lld" not in failed.text
    assert "cycle" not in failed.text and not (npu / TREE).exists()
    toolkit.faults()
    toolkit.calls()
    npu.scons()
    assert len(key_compiles(toolkit)) == 2
    split = tree_files(npu / TREE / KERNELS)
    assert "config/ascend910b/relocatable_kernel_info_config.json" in split

    declare(npu, more="split_above: 100\nrelocatable: true")
    for bundle in (npu / A2).glob("obj/ops.blend/Blend_*.zip"):
        bundle.unlink()
    whole = npu.scons("cache=disable")
    assert len(whole.ran("opc")) == 2 and whole.ran("compile") == []
    assert tree_files(npu / TREE / KERNELS) == split

    # In a whole binary, opc would report a failed compile as an object that the linker cannot find.
    npu.replace("ops/blend/op_kernel/blend_loop.h", "* factor", "* factor + 1")
    toolkit.faults({"match": ["-Dauto_gen_", "-DTILING_KEY_VAR=2UL"], "fail": "k.h:4:1: error: too even"})
    failed = npu.scons("-k", fails=True)
    assert "cycle" not in failed.text
    assert "k.h:4:1: error: too even" in failed.text and "for the tiling key 2" in failed.err
    assert "ld.lld" not in failed.text and not (npu / TREE).exists()


def test_a3_takes_the_binaries_of_a2_and_an_install_has_one_tree_for_both(npu, toolkit):
    only_a3 = Operator("Shift", keys=(), socs=("ascend910_93",), split_host=True)
    declare(npu, Operator("Scale", split_host=True), only_a3, more="installer: true")
    npu.scons("soc=a2")
    assert len(key_compiles(toolkit)) == 2
    npu.scons("soc=a2,a3", "install", "prefix=out")
    assert len(key_compiles(toolkit)) == 1

    report = npu.cli("inspect", "out/vendors/ops", "--json").json
    socs = {each["type"]: sorted(binary["soc"] for binary in each["binaries"]) for each in report["operators"]}
    assert socs == {"Scale": ["ascend910_93", "ascend910b"], "Shift": ["ascend910_93"]}
    assert b"aclnnShift" in (npu / "out/vendors/ops/op_api/lib/libcust_opapi.so").read_bytes()
    assert not list((npu / "out").glob("*/vendors"))

    installer = [need("bash"), f"{A2}/vendors/ops.run", "--quiet", f"--install-path={npu / 'unpacked'}"]
    npu.command(*installer, LD_LIBRARY_PATH=toolkit.root / "lib64")
    assert tree_files(npu / "unpacked/vendors/ops" / KERNELS) == tree_files(npu / TREE / KERNELS)

    declare(npu, more="when: [{socs: [a3], operators: [scale], skip: true}]")
    refused = npu.scons("soc=a2,a3", "install", "prefix=out", fails=True)
    assert "cannot share one tree of 'ops'" in refused.err and "merge_socs: false" in refused.err
    declare(npu, more="merge_socs: false\nwhen: [{socs: [a3], operators: [scale], skip: true}]")
    npu.scons("soc=a2,a3", "install", "prefix=out")
    installed = sorted(str(path.relative_to(npu / "out")) for path in (npu / "out").rglob("version.info"))
    assert installed == ["ascend910_9391/vendors/ops/version.info", "ascend910b1/vendors/ops/version.info"]


def test_a_list_of_binaries_in_the_folder_counts_unless_it_is_left_out(npu):
    declare(npu, Operator("Scale", dtypes=("float32", "int32"), keys=(), split_host=True))
    tensor = {"index": 0, "dtype": "float32", "format": "ND", "paramType": "required", "shape": [-2]}
    item = {
        "bin_filename": "ScaleFloat32Only",
        "inputs": [{"name": "x", **tensor}],
        "outputs": [{"name": "y", **tensor}],
        "attrs": [{"name": "factor", "dtype": "float", "value": 0.0}],
    }
    listing = json.dumps({"op_type": "Scale", "op_list": [item]})
    npu.write("ops/scale/op_host/config/ascend910b/scale_binary.json", listing)
    npu.write("ops/scale/op_host/config/ascend910_93/scale_binary.json", "not read for this SoC")
    assert npu.scons().ran("opc") == ["ops.scale ScaleFloat32Only"]
    assert list(binaries(npu)) == ["ScaleFloat32Only"]
    (index,) = (npu / TREE).rglob("binary_info_config.json")
    assert list(json.loads(index.read_text())) == ["Scale"]

    declare(npu, more='host_sources: ["!ops/*/op_host/config/**"]')
    npu.scons()
    dtypes = [binary["supportInfo"]["inputs"][0]["dtype"] for binary in binaries(npu).values()]
    assert sorted(dtypes) == ["float32", "int32"] and "ScaleFloat32Only" not in binaries(npu)


CMAKE = """\
if(BUILD_OPEN_PROJECT)
    target_sources(op_host_aclnnInner PRIVATE scale_def.cpp)
endif()
if(EXISTS ${CMAKE_SOURCE_DIR}/extra)
    set(MORE -I${CMAKE_SOURCE_DIR}/extra)
endif()
add_ops_compile_options(OP_NAME Scale OPTIONS -DFROM_CMAKE=1 ${MORE})
add_ops_compile_options(OP_NAME Scale COMPUTE_UNIT Ascend310P3 OPTIONS -DFOR_ANOTHER_CHIP)
add_ops_compile_options(OP_NAME ScaleCustom OPTIONS -DLOST)
"""


def test_flags_come_from_cmake_and_the_manifest_and_arrive_as_they_were_typed(tmp_path, environment, toolkit):
    need("cmake")
    variables = {**environment, "ASCEND_HOME_PATH": str(toolkit.root), "SOC_VERSION": "Ascend910B1"}
    project = Project(tmp_path / "it's a project", variables)
    text = '"a, b; $HOME `c`"'
    more = f"from_cmake: true\ntiling_keys: [2]\nformat_match: default\ndefines: {{TEXT: {json.dumps(text)}}}"
    declare(project, Operator("Scale", split_host=True), more=more)
    project.write("ops/scale/op_host/CMakeLists.txt", CMAKE)
    # The sibling has no op_host, so it is no operator.
    project.write("ops/common/op_kernel/deep/one.h", '#include "../../common/two.h"\n')
    project.write("ops/common/op_kernel/two.h", "#define TWO 2\n")
    project.replace("ops/scale/op_kernel/scale_loop.h", "#pragma once", '#include "../common/deep/one.h"')
    project.replace("ops/scale/op_kernel/scale_loop.h", "* factor", "* factor * TWO")

    run = project.scons()
    assert "CMakeLists.txt:9: warning: these options are for 'ScaleCustom'" in run.text
    (argv,) = key_compiles(toolkit)
    assert {"-DFROM_CMAKE=1", f"-DTEXT={text}", "-DTILING_KEY_VAR=2UL"} <= set(argv)
    assert not {"-DFOR_ANOTHER_CHIP", "-DLOST", "-Iextra", "--cce-auto-sync=on", "-DASCENDC_DUMP=0"} & set(argv)
    (binary,) = binaries(project).values()
    assert binary["supportInfo"]["inputs"][0]["format_match_mode"] == "FormatDefault"
    assert (project / TREE / "op_api/include/aclnnInner_scale.h").exists()

    affected = project.cli("affected", "ops/common/op_kernel/two.h", "--json").json["targets"]
    assert sorted(affected) == ["ops", "ops.scale"]
    project.write("ops/common/op_kernel/two.h", "#define TWO 3\n")
    assert len(project.scons().ran("opc")) == 1
    toolkit.calls()
    project.write("extra/unused.h", "\n")
    project.scons()
    assert "-Iextra" in key_compiles(toolkit)[0]
