"""Kernel types and entries as sources declare them."""

import re

import numpy
import pytest

from harness import HOST, kernel_source
from scons_ascend import runtime
from scons_ascend.formats.cxx.declarations import read_preprocessed

pytestmark = pytest.mark.slow

INCLUDE = '#include "kernel_operator.h"\n'


def default(type_name):
    return f"KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_{type_name.upper()});"


def entry(name, marker="", body="x[0] = 1;"):
    return f'extern "C" __global__ {marker} __aicore__ void {name}(GM_ADDR x) {{ {body} }}\n'


def entries(project, name, *keys, **where):
    listed = project.description(name, **where)["scons_ascend"]["entries"]
    keys = keys or ("name", "type")
    rows = []
    for listed_entry in listed:
        rows.append(tuple(listed_entry[key] for key in keys))
    return sorted(rows)


def write_kernels(project, **kernels):
    """Each kernel is its source and more keys for the manifest."""
    manifest = "kernels:\n"
    for name, (text, more_keys) in kernels.items():
        project.write(f"{name}.cpp", INCLUDE + text)
        manifest += f"  {name}: {{sources: {name}.cpp, {more_keys}}}\n"
    project.manifest(manifest)


def test_the_type_comes_from_a_macro_an_attribute_or_the_manifest_and_is_remembered(npu, toolkit):
    write_kernels(
        npu,
        macro=(entry("k", body=default("aic_only")), ""),
        vector=(entry("k", "__vector__"), ""),
        cube=(entry("k", "__cube__"), ""),
        one=(entry("k", "__mix__(1, 1)"), ""),
        two=(entry("k", "__mix__(1,2)"), ""),
        lone=(entry("k", "__mix__(0, 1)"), ""),
        listed=(entry("k"), "type: AIC_ONLY"),
        refined=(entry("k", body=default("mix_aiv_1_0")), "type: mix_aiv_hard_sync"),
    )
    run = npu.scons()
    expected = {
        "macro": ("aic_only", "macro", [1, 0]),
        "vector": ("aiv_only", "attribute", [0, 1]),
        "cube": ("aic_only", "attribute", [1, 0]),
        "one": ("mix_aic_1_1", "attribute", [1, 1]),
        "two": ("mix_aic_1_2", "attribute", [1, 2]),
        "lone": ("mix_aiv_1_0", "attribute", [0, 1]),
        "listed": ("aic_only", "manifest", [1, 0]),
        "refined": ("mix_aiv_hard_sync", "manifest", [0, 1]),
    }
    assert {name: entries(npu, name, "type", "type_from", "ratio")[0] for name in expected} == expected
    # No kernel gets a pass for a core that its type leaves out.
    passes = []
    for name, (_, _, (cube_cores, vector_cores)) in expected.items():
        if cube_cores:
            passes.append(f"{name} (cube)")
        if vector_cores:
            passes.append(f"{name} (vec)")
    assert run.compiled == sorted(passes)
    calls = [call["argv"] for call in toolkit.calls()]
    assert [sum(f"{name}.cpp" in argv for argv in calls) for name in ("listed", "vector")] == [1, 2]
    assert npu.scons().steps == []
    assert toolkit.calls() == []


def test_sources_that_only_the_preprocessor_can_read(npu):
    stamp = '#define STAMP(T) extern "C" __global__ __aicore__ void copy_##T(__gm__ T* x) { x[0] = x[1]; }\n'
    either = f"\n#ifdef UNIFIED\n{default('aic_only')}\n#else\n{default('mix_aic_1_2')}\n#endif\nx[0] = 1;"
    npu.write("words.h", f"#define KERNEL __global__ __aicore__\n#define ON_CUBE {default('aic_only')}\n")
    npu.write("inner.h", entry("inner", "__cube__"))
    section = 'static const int meta[] __attribute__((used, section(".ascend.meta.k"))) = {0x40001, 3};\n'
    noise = f'// {default("aic_only")}\nconst char* text = "__cube__ __global__";\n#if 0\n{entry("old")}#endif\n'
    write_kernels(
        npu,
        unified=(entry("k", body=either), "defines: [UNIFIED]"),
        split=(entry("k", body=either), ""),
        pasted=(f"{stamp}STAMP(half)\n#if __NPU_ARCH__ > 3000\nSTAMP(bfloat16_t)\n#endif\n", "type: aiv_only"),
        named=(entry("NAME"), "type: aiv_only, defines: {NAME: given}"),
        hidden=('#include "words.h"\nextern "C" KERNEL void k(GM_ADDR x) { ON_CUBE x[0] = 1; }\n', ""),
        header=('#include "inner.h"\n', ""),
        section=(section + entry("k"), "type: aiv_only"),
        noise=(noise + entry("k", "__vector__"), ""),
        sided=(f"#ifdef __DAV_CUBE__\n{entry('c', '__cube__')}#else\n{entry('v', '__vector__')}#endif\n", ""),
    )
    assert npu.scons().err == ""
    expected = {
        "unified": [("k", "aic_only")],
        "split": [("k", "mix_aic_1_2")],
        "pasted": [("copy_half", "aiv_only")],
        "named": [("given", "aiv_only")],
        "hidden": [("k", "aic_only")],
        "header": [("inner", "aic_only")],
        "section": [("k", "aiv_only")],
        "noise": [("k", "aiv_only")],
        "sided": [("c", "aic_only"), ("v", "aiv_only")],
    }
    assert {name: entries(npu, name) for name in expected} == expected
    npu.scons("soc=a5", "pasted")
    assert entries(npu, "pasted", "name", out="build/ascend950dt_9582/release") == [
        ("copy_bfloat16_t",),
        ("copy_half",),
    ]
    npu.replace("words.h", "AIC_ONLY", "AIV_ONLY")
    run = npu.scons()
    assert (run.ran("scan"), run.compiled) == (["hidden hidden.cpp"], ["hidden (vec)"])


@pytest.mark.parametrize("wrapper", ["false", "true"])
def test_entry_names_follow_a_toolkit_that_redefines_a_pasted_type(npu, toolkit, wrapper):
    stamp = '#define JOIN(T) extern "C" __global__ __aicore__ void copy_##T(GM_ADDR x) { x[0] = 1; }\n'
    write_kernels(npu, k=(stamp + "#define STAMP(T) JOIN(T)\nSTAMP(half)\n", f"type: aiv_only, wrapper: {wrapper}"))
    npu.scons()
    assert entries(npu, "k", "name", "symbols") == [("copy_half", {"vec": "copy_half"})]
    with next(toolkit.root.glob("*-linux/asc/include/kernel_operator.h")).open("a") as header:
        header.write("#define half __cce_half\n")
    npu.scons()
    assert entries(npu, "k", "name", "symbols") == [("copy___cce_half", {"vec": "copy___cce_half"})]


def test_conflicting_missing_and_unknown_types_are_errors(npu):
    write_kernels(
        npu,
        conflict=(entry("k", body=default("aic_only")), "type: aiv_only"),
        twice=(entry("k", "__vector__", "\n" + default("aic_only")), ""),
        half=(entry("marked", "__vector__") + entry("bare"), ""),
        odd=(entry("k", body=default("mix_aic")), ""),
        ratio=(entry("k", "__mix__(2, 1)"), ""),
    )
    run = npu.scons("-k", fails=True)
    assert run.compiled == []
    for message in (
        r"ascend.yaml:2:\d+: error: 'conflict' has type aiv_only here, but aic_only at conflict.cpp:2\n",
        r"twice.cpp:3: error: the type is aic_only here, but aiv_only at twice.cpp:2\n",
        r"'half' has no kernel type, and the entry 'bare' \(half.cpp:3\) declares none\n.*type: aiv_only.*\n.*KERNEL_",
        r"odd.cpp:2: error: 'odd' declares mix_aic, which is no kernel type\n  Did you mean",
        r"ratio.cpp:2: error: 'ratio' declares mix_aic_2_1, which is no kernel type",
    ):
        assert len(re.findall(message, run.err)) == 1, run.err


def test_a_mixed_kernel_never_sees_both_core_macros_and_declaring_it_vec_is_diagnosed(npu):
    text = "#if defined(__DAV_CUBE__) && defined(__DAV_VEC__)\n#error both\n#endif\n" + entry("k")
    write_kernels(
        npu,
        mixed=(text, "type: mix_aic_1_2"),
        vec=(text, "type: aiv_only"),
        faked=(text, "type: aiv_only, defines: [__DAV_CUBE__]"),
    )
    run = npu.scons("mixed")
    assert (run.compiled, run.err) == (["mixed (cube)", "mixed (vec)"], "")
    assert "vec.cpp:2: warning: 'vec' has no cube pass, so __DAV_CUBE__ is never defined" in npu.scons("vec").err
    assert "warning: 'faked' defines the core macro __DAV_CUBE__" in npu.scons("faked", fails=True).err


def test_a_body_guarded_for_another_generation_draws_a_warning(npu):
    def guarded(test):
        return f"\n#if {test}\nx[0] = 1;\n#endif\n"

    write_kernels(
        npu,
        old=(entry("k", body=guarded("defined(__DAV_C220_VEC__)")), "type: aiv_only"),
        both=(entry("k", body=guarded("defined(__DAV_C220_VEC__) || defined(__DAV_C310_VEC__)")), "type: aiv_only"),
        number=(entry("k", body=guarded("__CCE_AICORE__ == 220")), "type: aiv_only"),
    )
    assert npu.scons().err == ""
    assert sorted(re.findall(r"^(\S+) warning: (.*)", npu.scons("soc=a5").err, re.MULTILINE)) == [
        ("number.cpp:2:", "the entry 'k' has an empty body on Ascend950DT_9582"),
        (
            "old.cpp:3:",
            "__DAV_C220_VEC__ is never defined for Ascend950DT_9582, so 'old' loses the code that it guards",
        ),
    ]


def test_entries_of_different_types_in_one_file_each_run_on_their_cores(npu):
    body = "x[ASCEND_CORE + AscendC::GetBlockIdx()] = 1;"
    text = "#ifdef __DAV_CUBE__\n#define ASCEND_CORE 0\n#else\n#define ASCEND_CORE 1\n#endif\n"
    text += entry("v", "__vector__", body) + entry("c", "__cube__", body) + entry("m", "__mix__(1, 2)", body)
    write_kernels(npu, k=(text, "wrapper: false"))
    assert npu.scons("soc=host").err == ""
    assert "warning: 'wrapper: false' has no effect on 'k'" in npu.scons("soc=a2").err
    assert entries(npu, "k", "name", "symbols") == [
        ("c", {"cube": "c"}),
        ("m", {"cube": "m_mix_aic", "vec": "m_mix_aiv"}),
        ("v", {"vec": "v"}),
    ]
    kernel = runtime.load(npu / HOST / "kernels/k.json")
    for name, expected in (("v", [0, 1, 0]), ("c", [1, 0, 0]), ("m", [1, 1, 1])):
        kernel.launch(name, 1, x := numpy.zeros(3, numpy.uint8))
        assert x.tolist() == expected


def test_template_entries_are_found_in_the_image_and_a_wrapper_says_that_it_drops_them(npu):
    template = "template <class T> __global__ __vector__ __aicore__ void fill(__gm__ T* x) { x[0] = 1; }\n"
    template += "template void fill<int>(__gm__ int*);\n"
    npu.write("helper.cpp", INCLUDE + "__aicore__ int twice(int n) { return 2 * n; }")
    write_kernels(npu, bare=(template, ""), wrapped=(template + entry("k", "__vector__"), "wrapper: true"))
    npu.replace("ascend.yaml", "bare.cpp", "[bare.cpp, helper.cpp]")
    assert npu.scons().err.startswith("wrapped.cpp:2: warning: 'fill' is a template")
    assert entries(npu, "bare", "name", "function") == [("fill", "_Z4fillIiEvPT_")]
    assert entries(npu, "wrapped", "name") == [("k",)]


def test_structs_typedefs_and_the_workspace_reach_the_kernel(npu):
    text = """
        namespace ops {
        struct Shape { uint8_t tag; double scale; int32_t sizes[2]; };
        typedef uint16_t count_t;
        using Out = __gm__ double*;
        enum class Mode : int8_t { plain, negated };
        __global__ __aicore__ void k(Out y, const count_t n, Shape shape, Mode mode,
                                     GM_ADDR workspace, GM_ADDR tiling) {
            y[0] = shape.tag + shape.scale * n * shape.sizes[1] * (mode == Mode::negated ? -1 : 1);
            workspace[0] = tiling[0];
        }
        }
    """
    write_kernels(npu, k=(text, "type: aiv_only, defines: [HAVE_WORKSPACE, HAVE_TILING]"))
    npu.scons("soc=a2,host")
    ((on_device,),) = entries(npu, "k", "parameters")
    assert [(p["kind"], p["size"], p["offset"]) for p in on_device] == [
        *(("pointer", 8, 0), ("uint", 2, 8), ("struct", 24, 16), ("int", 1, 40)),
        *(("pointer", 8, 48), ("pointer", 8, 56)),
    ]
    layout = numpy.dtype([("tag", "u1"), ("scale", "f8"), ("sizes", "i4", 2)], align=True)
    y, workspace = numpy.zeros(1), numpy.zeros((16 << 20) + 1, numpy.uint8)
    shape = numpy.array((7, 0.5, [0, 10]), layout)[()]
    runtime.load(npu / HOST / "kernels/k.json").launch("k", 1, y, 3, shape, 1, workspace, numpy.uint8([9]))
    assert (y[0], workspace[0], workspace[-1]) == (-8, 0, 9)


def test_a_kernel_that_synchronises_its_cores_takes_the_ffts_address_first(npu):
    flag = "AscendC::CrossCoreWaitFlag(1);"
    npu.write("needs.cpp", kernel_source("k", flag))
    npu.write("own.cpp", kernel_source("k", "set_ffts_base_addr((uint64_t)x);" + flag))
    npu.manifest("""
        kernels:
          needs: {sources: needs.cpp, type: mix_aic_1_2}
          off: {sources: needs.cpp, type: mix_aic_1_2, wrapper: false}
          own: {sources: own.cpp, type: mix_aic_1_2}
    """)
    npu.scons()
    supplied = {n: [p.get("supplied") for p in entries(npu, n, "parameters")[0][0]] for n in ("needs", "off", "own")}
    assert supplied == {"needs": ["ffts", None], "off": [None], "own": [None]}


@pytest.mark.parametrize("keywords", ["__global__ __aicore__", "__attribute__((cce_kernel)) [aicore]"])
def test_either_spelling_of_the_keywords_is_read(keywords):
    text = f"""# 1 "k.cpp"
        extern "C" {keywords} void declared(int a);
        namespace a::b {{ extern "C" {{
        {keywords} __launch_bounds__(64) void k(__attribute__((cce_global)) uint8_t *x, Pair<int, 2> p, unsigned) {{
            auto __enable_feature_for_compile_7UL = KERNEL_TYPE_AIC_ONLY;
            if ((g_tilingKey == (0x10)) || (g_tilingKey == (1'000UL))) {{ x[0] = '}}'; }}
        }} }} }}
    """
    found = read_preprocessed(text, str)
    (one,) = found.entries
    assert (one.full_name, one.at.line, [p.name for p in one.parameters]) == ("a::b::k", 3, ["x", "p", "arg2"])
    assert [(declared.type, declared.key) for declared in one.types] == [("aic_only", 7)]
    assert [key for key, _ in found.keys] == [16, 1000]
