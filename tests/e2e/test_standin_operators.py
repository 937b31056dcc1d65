"""The stand-in's operator tools, run by hand. Expected names, sizes and commands are what the vendor's tools gave."""

import dataclasses
import json
import os
import platform
import re
import shutil
import subprocess
import sys

import pytest

import published
import standin
from operator_sources import Operator
from operator_stages import HOST_LIBRARIES, REGISTRY, Stages
from standin.programs import objects

pytestmark = pytest.mark.slow

SCALE = "Scale_6364af32337d88f176520718b094143c"
BLEND = "Blend_9ee3aa70b63d19a846c28e377f0d12b2"
NESTED_FIELDS = """\
BEGIN_TILING_DATA_DEF(Inner)
TILING_DATA_FIELD_DEF(uint8_t, flag);
END_TILING_DATA_DEF;
REGISTER_TILING_DATA_CLASS(InnerOp, Inner)
BEGIN_TILING_DATA_DEF(ScaleTiling)
TILING_DATA_FIELD_DEF_ARR(uint16_t, 3, sizes);
TILING_DATA_FIELD_DEF_STRUCT(Inner, inner);"""
# It reads no tiling data, so it compiles without a struct.
BARE_KERNEL = """\
#include "kernel_operator.h"
extern "C" __global__ __aicore__ void scale(GM_ADDR x, GM_ADDR bias, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling) {
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);
}
"""


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    return standin.install(tmp_path_factory.mktemp("toolkit") / "cann", operators=True)


@pytest.fixture
def cann(installed):
    """The toolkit, with no faults and no calls in its log. Fixtures of the module are set up before this one."""
    installed.faults()
    installed.calls()
    return installed


@pytest.fixture(scope="module")
def scale(installed, tmp_path_factory):
    """It has no kernel type, a registered struct with an array and a struct in it, and two binaries."""
    operator = Operator(extras=True, dtypes=("float32", "int32"), kernel_type=None)
    stages = Stages(installed.root, operator, tmp_path_factory.mktemp("scale"))
    header = stages.sources / "op_host/scale_tiling.h"
    header.write_text(header.read_text().replace("BEGIN_TILING_DATA_DEF(ScaleTiling)", NESTED_FIELDS))
    return stages.prepare()


@pytest.fixture(scope="module")
def blend(installed, tmp_path_factory):
    operator = Operator("Blend", kernel_type="MIX_AIC_1_1", tiling="plain", templated=True, keys=(4, 9))
    return Stages(installed.root, operator, tmp_path_factory.mktemp("blend")).prepare(["--cce-auto-sync=off", "-DV=$V"])


def outputs_of(calls):
    """Return the name of what each call of the compiler or the linker wrote, with B for the binary's name."""
    paths = [call["argv"][call["argv"].index("-o") + 1] for call in calls if "-o" in call["argv"]]
    return [re.sub(r"[A-Za-z]+_[0-9a-f]{32}", "B", os.path.basename(path)) for path in paths]


def entries_of(image):
    symbols = objects.Object(image.read_bytes()).symbols
    functions = [symbol for symbol in symbols if symbol.type == objects.FUNCTION and symbol.binding == objects.GLOBAL]
    return sorted(symbol.name for symbol in functions)


def test_op_build_and_the_generators_describe_an_operator(scale):
    info = json.loads((scale.folder / "ops-info.json").read_text())["Scale"]
    assert info["input1"] == {
        "name": "bias",
        "dtype": "float32,int32",
        "format": "ND,ND",
        "shape": "all",
        "paramType": "optional",
    }
    assert info["attr"] == {"list": "factor,mode,axes,exact"}
    assert info["attr_axes"] == {"type": "listInt", "value": "all", "paramType": "optional", "defaultValue": "[0,1]"}
    assert info["opFile"] == info["opInterface"] == {"value": "scale"}
    assert len(scale.binary_names()) == 2
    assert scale.binary_names()[0] == SCALE
    declaration = re.search(r"GetWorkspaceSize\(([^)]*)", (scale.folder / "aclnn_scale.h").read_text())[1]
    assert [word.strip() for word in declaration.split(",")] == [
        *("const aclTensor *x", "const aclTensor *biasOptional", "double factor", "char *mode"),
        *("const aclIntArray *axesOptional", "bool exact", "const aclTensor *out"),
        *("uint64_t *workspaceSize", "aclOpExecutor **executor"),
    ]


def test_op_build_takes_its_options_from_the_environment_and_builds_for_any_soc_that_is_named(scale, tmp_path):
    command = [scale.cann / "tools/opbuild/op_build", scale.folder / "def.so", tmp_path, "--compute_unit=ascend950"]
    scale.run(*command, OPS_PROJECT_NAME="aclnnExc", OPS_ACLNN_GEN="0")
    is_empty = {path.name: path.stat().st_size == 0 for path in tmp_path.iterdir()}
    assert is_empty == {
        "aclnnExc_scale.h": True,
        "aclnnExc_scale.cpp": True,
        "aic-ascend950-ops-info.ini": False,
        "op_proto.h": False,
        "op_proto.cc": False,
    }


def test_op_build_fails_in_silence_unless_its_log_is_asked_for(scale, tmp_path):
    command = [scale.cann / "tools/opbuild/op_build", scale.tiling_library, tmp_path]
    silent = scale.attempt(*command)
    assert (silent.returncode, silent.stdout, silent.stderr) == (1, "", "")
    assert "No operator is registered!" in scale.attempt(*command, ASCEND_SLOG_PRINT_TO_STDOUT="1").stdout


def test_a_kernel_with_no_type_gets_trial_compiles_and_then_one_for_each_key(cann, scale, tmp_path):
    result = scale.opc(tmp_path)
    assert result.returncode == 0, result.stdout + result.stderr
    calls = cann.calls()
    assert outputs_of(calls) == [
        *("B_cube.i", "B_vec.i", "B_infer_channel_dav-c220-cube_1.o", "B_infer_channel_dav-c220-vec_1.o"),
        *("B_1.o", "B_2.o", "B.o", "B.o"),
    ]
    assert calls[-1]["tool"] == "asc_opc"
    wanted = {"-DDTYPE_BIAS=int32_t", "-DTILING_KEY_VAR=2UL", f"-Dauto_gen_scale_kernel={SCALE}_2", "--cce-auto-sync"}
    assert wanted <= set(calls[5]["argv"])
    assert sorted(os.listdir(tmp_path)) == [f"{SCALE}.json", f"{SCALE}.o"]
    assert entries_of(tmp_path / f"{SCALE}.o") == [f"{SCALE}_1", f"{SCALE}_2"]
    description = scale.description(tmp_path)
    assert (description["coreType"], description["opParaSize"]) == ("VectorCore", 40)
    assert description["supportInfo"]["simplifiedKey"][0] == "Scale/d=0,p=1/3,2/3,2"


@pytest.mark.parametrize(
    ("calls", "outputs", "ratio"),
    [
        (("Mmad", "Add"), ["B_mix_aic_1.o", "B_mix_aic.o", "B_mix_aiv_1.o", "B_mix_aiv.o", "B.o", "B.o"], "1:2"),
        (("SyncAll", "Add"), ["B_mix_aiv_1.o", "B_mix_aiv.o", "B.o", "B.o"], "0:1"),
    ],
)
def test_the_halves_of_an_inferred_mix_are_linked_one_by_one(cann, scale, tmp_path, calls, outputs, ratio):
    sources = dataclasses.replace(scale.operator, calls=calls, keys=(1,)).write(tmp_path)
    result = scale.opc(tmp_path, kernel=sources / "op_kernel/scale.cpp")
    assert result.returncode == 0, result.stdout + result.stderr
    assert outputs_of(cann.calls())[4:] == outputs
    description = scale.description(tmp_path)
    assert (description["coreType"], description["taskRation"]) == ("MIX", ratio)
    assert description["kernelList"] == [{"kernelName": f"{SCALE}_1"}]


def test_a_mixed_template_with_a_plain_struct_and_its_relocatable_twin(cann, blend, tmp_path):
    result = blend.opc(tmp_path, "--op_relocatable_kernel_binary=true", V="7")
    assert result.returncode == 0, result.stdout + result.stderr
    calls = cann.calls()
    compiles = ["B_mix_aiv_0.o", "B_mix_aiv_1.o", "B_mix_aic_0.o", "B_mix_aic_1.o"]
    assert outputs_of(calls) == ["B_cube.i", "B_vec.i", *compiles, "B.o"]
    assert {"-DV=7", "-D__MIX_CORE_AIC_RATION__=1"} <= set(calls[2]["argv"])
    assert "--cce-auto-sync" not in calls[2]["argv"]
    image = tmp_path / f"{BLEND}.o"
    assert objects.Object(image.read_bytes()).type == objects.RELOCATABLE
    assert entries_of(image) == [f"{BLEND}_{key}_mix_{core}" for key in (0, 1) for core in ("aic", "aiv")]
    description = blend.description(tmp_path)
    assert (description["coreType"], description["taskRation"], description["opParaSize"]) == ("MIX", "tilingKey", 24)
    assert [(item["tilingKey"], item["taskRation"]) for item in description["kernelList"]] == [(0, "1:1"), (1, "1:1")]


def test_a_condition_gives_one_key_a_larger_plain_struct(cann, tmp_path):
    stages = Stages(cann.root, Operator("Pick", tiling="plain", split_host=True), tmp_path)
    text = stages.kernel.read_text()
    text = text.replace('extern "C"', 'struct Wide : PickTiling { uint64_t more[3]; };\nextern "C"')
    text = text.replace(
        "GET_TILING_DATA", 'REGISTER_TILING_FOR_TILINGKEY("TILING_KEY_VAR > 1", Wide);\nGET_TILING_DATA'
    )
    stages.kernel.write_text(text)
    stages.prepare()
    sizes = {}
    for keys in ("1", "1,2"):
        result = stages.opc(tmp_path / "out", f"--tiling_key={keys}")
        assert result.returncode == 0, result.stdout + result.stderr
        sizes[keys] = stages.description(tmp_path / "out")["opParaSize"]
    assert sizes == {"1": 24, "1,2": 48}
    assert "B_tiling_key_tiling_struct.i" in outputs_of(cann.calls())


def test_one_key_can_be_chosen_and_generated_files_have_a_process_id_and_an_absolute_path(scale, tmp_path):
    assert scale.opc(tmp_path, "--tiling_key=2", "--op_debug_config=dump_cce", BIN_FILENAME_HASHED="").returncode == 0
    assert entries_of(tmp_path / f"{SCALE}.o") == [f"{SCALE}_2"]
    (wrapper,) = tmp_path.glob("kernel_meta_*/kernel_meta/*_kernel.cpp")
    assert re.fullmatch(rf"{SCALE}_\d+_kernel.cpp", wrapper.name)
    assert f'#include "{scale.kernel}"' in wrapper.read_text()

    refused = scale.opc(tmp_path, "--tiling_key=77")
    assert refused.returncode == 1
    assert "None of the given tiling keys" in refused.stdout


def test_without_the_tiling_library_an_error_is_logged_and_the_status_is_zero(scale, tmp_path):
    (tmp_path / "dynamic").mkdir()
    (tmp_path / "bare.cpp").write_text(BARE_KERNEL)
    adapter = shutil.copy(scale.adapter, tmp_path / "dynamic")
    result = scale.opc(tmp_path, adapter=adapter, kernel=tmp_path / "bare.cpp")
    assert result.returncode == 0
    assert "[ERROR] [ascend910b] Scale do not registe tiling struct!!!" in result.stdout
    assert scale.description(tmp_path)["opParaSize"] == 8


def test_a_failed_compile_shows_as_a_link_error(cann, blend, tmp_path):
    cann.faults({"match": ["-DTILING_KEY_VAR=1UL", "dav-c220-cube"], "fail": "error: out of registers"})
    result = blend.opc(tmp_path)
    assert result.returncode == 1
    assert re.search(r"\[ERROR\].* ld.lld: error: cannot open .*_mix_aic_1.o", result.stdout)
    assert "out of registers" not in result.stdout
    assert os.listdir(tmp_path) == []


def test_opc_fails_in_a_folder_with_a_space(blend, tmp_path):
    result = blend.opc(tmp_path / "my work")
    assert result.returncode == 1
    assert "ld.lld: error: cannot open" in result.stdout


def test_host_code_needs_the_old_string_abi(scale):
    result = scale.attempt("c++", "-E", f"-I{scale.cann}/include", scale.sources / "op_host/scale.cpp")
    assert "-D_GLIBCXX_USE_CXX11_ABI=0" in result.stderr


def test_the_installer_loads_the_libraries_and_copies_the_tree(scale, tmp_path):
    staging = tmp_path / "staging"
    tree = staging / "packages/vendors/customize"
    machine = platform.machine()
    tiling = f"op_impl/ai_core/tbe/op_tiling/lib/linux/{machine}/libcust_opmaster_rt2.0.so"
    proto = f"op_proto/lib/linux/{machine}/libcust_opsproto_rt2.0.so"
    shutil.copytree(scale.generators.parent / "scripts", staging)
    (tree / tiling).parent.mkdir(parents=True)
    shutil.copy(scale.tiling_library, tree / tiling)
    scale.link(tree / proto, "-DOP_PROTO_LIB", "scale_proto.cpp", *REGISTRY, *HOST_LIBRARIES)
    scale.link(tree / "op_api/lib/libcust_opapi.so", "aclnn_scale.cpp", "-lnnopbase")
    installer = tmp_path / "scale.run"
    makeself = scale.generators / "makeself/makeself.sh"
    scale.run("bash", makeself, "--gzip", "./", installer, "version:1.0", "./install.sh", cwd=staging)

    refused = scale.attempt(installer, f"--install-path={tmp_path}/opp", LD_LIBRARY_PATH="")
    assert refused.returncode == 1
    assert "Failed to load" in refused.stdout
    scale.run(installer, "--quiet", f"--install-path={tmp_path}/opp")
    copy = tmp_path / "opp/vendors/customize"
    assert (copy / tiling).read_bytes() == scale.tiling_library.read_bytes()
    assert f"ASCEND_CUSTOM_OPP_PATH={copy}:" in (copy / "bin/set_env.bash").read_text()


@pytest.mark.installs
def test_the_names_of_binaries_are_those_of_the_published_wheel(scale, tmp_path):
    (tbe,) = published.package("vllm-ascend==0.23.0").glob("*/_cann_ops_custom/vendors/*/op_impl/ai_core/tbe")
    lines = []
    for op_type, groups in json.loads((tbe / "config/ascend910b/aic-ascend910b-ops-info.json").read_text()).items():
        lines.append(f"[{op_type}]")
        for group, settings in groups.items():
            lines += [f"{group}.{name}={value}" for name, value in settings.items()]
    (tmp_path / "ops-info.ini").write_text("\n".join(lines))
    generator = scale.generators / "ascendc_bin_param_build.py"
    subprocess.run([sys.executable, generator, "ops-info.ini", ".", "ascend910b"], cwd=tmp_path, check=True)

    ours = {path.name.removesuffix("_param.json") for path in tmp_path.glob("*_param.json")}
    theirs = {path.stem.removesuffix("_relocatable") for path in tbe.glob("kernel/ascend910b/*/*.o")}
    assert len(theirs) == 135
    assert ours == theirs
