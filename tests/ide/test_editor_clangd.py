"""What a real clangd makes of the database that 'scons ide' writes."""

import json
import re

import pytest

import standin
from harness import CHECKOUT, kernel_source, need
from lsp import Clangd, leave_built_ins_to_the_compiler

pytestmark = pytest.mark.slow

SAMPLES = ["kernels/add/add.cpp", "kernels/matmul/matmul.cpp", "kernels/matmul_relu/matmul_relu.cpp"]
SUBSET = CHECKOUT / "site_scons/scons_ascend/native/cpu/include"
LAUNCH = """\
#include "kernel_operator.h"
#include <algorithm>
#include <vector>
template <class T>
__global__ __aicore__ void fill(GM_ADDR x, T value) { x[AscendC::GetBlockIdx()] = std::max<T>(value, 1); }
int main() {
    std::vector<uint8_t> x(8);
    void* stream = nullptr;
    fill<int><<<8, nullptr, stream>>>(x.data(), 1);
    fill<<<8, 0, stream>>>(x.data(), 2.0f);
}
"""


@pytest.fixture
def device(npu, toolkit):
    leave_built_ins_to_the_compiler(toolkit)
    return npu


def test_the_samples_have_no_errors_with_no_toolkit_and_definitions_are_found(project):
    project.copy_samples()
    run = project.scons("ide")
    assert run.compiled == [] and "6 files for soc=host" in run.out
    with Clangd(project.root) as clangd:
        assert [clangd.errors(path) for path in SAMPLES] == [[], [], []]
        assert clangd.definition(SAMPLES[0], "DataCopy") == SUBSET / "scons_ascend/copy.h"
        typo = (project / SAMPLES[0]).read_text().replace("FreeTensor(z)", "FreeTenser(z)")
        (error,) = clangd.errors(SAMPLES[0], typo)
        assert "FreeTenser" in error


def test_the_samples_have_no_errors_in_the_view_of_a_device(project, tmp_path):
    toolkit = standin.install(tmp_path / "cann", headers="subset")
    (headers,) = toolkit.root.glob("*/asc/include")
    # What the compiler supplies on a device is left out of the subset.
    (headers / "scons_ascend/keywords.h").write_text("")
    built_in = "|".join(re.findall(r"(?m)^enum (?:class )?(\w+)", (SUBSET.parents[1] / "editor/types.h").read_text()))
    for header in headers.glob("scons_ascend/machine/*.h"):
        header.write_text(re.sub(rf"(?m)^enum ({built_in}) [^;]*;", "", header.read_text()))
    project.copy_samples()
    project.scons("ide", f"cann={toolkit.root}")
    with Clangd(project.root) as clangd:
        assert [clangd.errors(path) for path in SAMPLES] == [[], [], []]
        assert clangd.definition(SAMPLES[0], "DataCopy") == headers / "scons_ascend/copy.h"


@pytest.mark.parametrize("soc", ["host", "a2", "a5"])
def test_launches_are_parsed_and_checked(device, soc):
    device.write("demo.asc", LAUNCH)
    device.manifest("programs: {demo: {sources: demo.asc}}")
    device.scons("ide", f"soc={soc}")
    with Clangd(device.root) as clangd:
        assert clangd.errors("demo.asc") == []
        assert clangd.definition("demo.asc", "GetBlockIdx").suffix == ".h"
        (error,) = clangd.errors("demo.asc", LAUNCH.replace("(x.data(), 1)", "(x.data(), 1, 2)"))
        assert error.startswith("9: No matching function")


@pytest.mark.parametrize("soc", ["host", "a2", "a5"])
def test_a_typo_in_the_cube_branch_shows_in_the_view_of_the_cube_alone(device, soc):
    body = "\n#ifdef __DAV_CUBE__\nx[0] = CUBE_ONLY + cube_typo;\n#else\nx[0] = VEC_ONLY;\n#endif\n"
    device.write("mix.cpp", kernel_source("mix", body))
    device.write("vec.cpp", kernel_source("vec", body))
    device.manifest("""
        defaults: {cube: {defines: {CUBE_ONLY: 1}}, vec: {defines: {VEC_ONLY: 1}}}
        kernels:
          mix: {sources: mix.cpp, type: mix_aic_1_2, flags: [-mllvm, -cce-aicore-addr-transform, -Werror]}
          vec: {sources: vec.cpp, type: aiv_only}
    """)
    for words, expected in (([], []), (["core=cube"], ["5: Use of undeclared identifier 'cube_typo'"])):
        device.scons("ide", f"soc={soc}", *words)
        with Clangd(device.root) as clangd:
            assert (clangd.errors("mix.cpp"), clangd.errors("vec.cpp")) == (expected, [])


def test_each_family_has_its_macros_and_the_compilers_own_words(device, toolkit):
    numbers = {"a2": 2201, "a5": 3510, "310p": 2002, "ascend310b": 3002, "ascend910": 1001}
    for soc, number in numbers.items():
        checks = f"static_assert(__NPU_ARCH__ == {number});\nvoid f(__ubuf__ half*) {{}}\nvoid f(__cbuf__ half*) {{}}"
        registers = "vector_f32 r; x[threadIdx.x] = sizeof r;" if soc == "a5" else ""
        body = f"half h = 1; h += 2; set_flag(PIPE_V, PIPE_S, EVENT_ID0); x[block_idx] = h; {registers}"
        device.write(f"{number}.cpp", kernel_source("k", body, checks))
    kernels = (f"  k{n}: {{sources: {n}.cpp, type: aiv_only, socs: [{soc}]}}\n" for soc, n in numbers.items())
    device.manifest("kernels:\n" + "".join(kernels))
    device.scons("ide", f"soc={','.join(numbers)}")
    with Clangd(device.root) as clangd:
        assert [clangd.errors(f"{number}.cpp") for number in numbers.values()] == [[]] * 5
        assert clangd.definition("2201.cpp", "GM_ADDR").is_relative_to(toolkit.root)
    # clangd says nothing of errors in a forced include.
    (entry,) = (e for e in json.loads((device / "compile_commands.json").read_text()) if "3510" in e["file"])
    device.command(need("clang++"), *entry["arguments"][1:], "-fsyntax-only")


def test_headers_generated_sources_and_broken_kernels_have_a_view(device):
    device.write("common/sizes.h", "#ifndef SIZES\n#define SIZES\nconstexpr int size = TILE;\n#endif\n")
    device.write(
        "common/ops.h", '#pragma once\n#include "deep.h"\ninline auto place() { return AscendC::GetBlockIdx(); }'
    )
    device.write("common/deep.h", '#pragma once\n#include "ops.h"\nhalf table[size];\n')
    includes = '#ifdef NEVER\n#include "absent.h"\n#endif\n#include <sizes.h>\n#include "ops.h"\n#include "made.h"'
    device.write("src/k.cpp", kernel_source("k", "x[place()] = made;", includes))
    declared = "KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIC_ONLY);\n#ifndef __DAV_CUBE__\n#error wrong core\n#endif\n"
    device.write("src/broken.cpp", kernel_source("broken", declared, '#include "not_yet.h"'))
    device.write(
        "gen.sh", f"echo 'const int made = 1;' > $1/made.h; echo '{kernel_source('g', 'x[0] = G;')}' > $1/g.cpp"
    )
    device.manifest("""
        generated: {gen: {command: [sh, gen.sh, "{out}"], outputs: [made.h, g.cpp]}}
        kernels:
          k: {sources: src/k.cpp, type: aiv_only, include_dirs: common, defines: {TILE: 8}, needs: gen, dump: true}
          g: {sources: "{gen}/*.cpp", type: aiv_only, defines: {G: 1}}
          broken: {sources: src/broken.cpp}
    """)
    device.scons("ide")
    with Clangd(device.root) as clangd:
        for path in ("src/k.cpp", "common/sizes.h", "common/ops.h", "build/ascend910b1/release/gen/gen/g.cpp"):
            assert [one for one in clangd.diagnostics(path) if one["code"] != "unused-includes"] == [], path
        assert clangd.errors("src/broken.cpp") == ["2: 'not_yet.h' file not found"]
        assert clangd.definition("src/k.cpp", "place") == device / "common/ops.h"


@pytest.mark.parametrize("soc", ["host", "a2"])
def test_launch_headers_resolve_before_anything_is_compiled(npu, soc):
    entry = 'extern "C" __global__ __aicore__ void scale(GM_ADDR x, uint32_t n, float by, Tiling tiling) { x[0] = n; }'
    npu.write("tiling.h", "#pragma once\nstruct Tiling { int rows; };\n")
    npu.write("scale.cpp", f'#include "kernel_operator.h"\n#include "tiling.h"\n{entry}\n')
    call = "int run(void* x, Tiling t) { return ACLRT_LAUNCH_KERNEL(scale_a)(8, nullptr, x, COUNT, 2.0f, &t); }\n"
    npu.write("call.cpp", f'#include "aclrtlaunch_scale_a.h"\n#include "ops_acl_options.h"\n{call}')
    npu.write("plain.c", "int class = COUNT;\n")
    npu.manifest("""
        kernels: {scale: {sources: scale.cpp, type: aiv_only, variants: {V: [a, b]}}}
        libraries:
          ops:
            kernels: scale
            host_sources: [call.cpp, plain.c]
            precompiled_header: tiling.h
            defines: {COUNT: 4}
            acl_options: true
    """)

    def check():
        with Clangd(npu.root) as clangd:
            assert (clangd.errors("call.cpp"), clangd.errors("plain.c")) == ([], [])
            place = clangd.definition("call.cpp", "aclrtlaunch_scale_a.h")
            assert len(clangd.errors("call.cpp", (npu / "call.cpp").read_text().replace("2.0f, ", ""))) == 1
            return place.parent.parent.name

    assert npu.scons("ide", f"soc={soc}").compiled == []
    assert check() == "ide"
    npu.scons("scale.a", f"soc={soc}")
    assert check() == "release"


QUALIFIED_HEADER = """\
#pragma once
#include <type_traits>
#define ON_CORE [aicore]
#define ON_BOTH __forceinline__[ host, aicore ]
// A comment may say [aicore].
constexpr char word[] = "[aicore]";
template <class T> struct without_gm { using type = T; };
template <class T> struct without_gm<__gm__ T> { using type = T; };
template <class T, T... Ns> struct Sequence {};
template <class S, class T, size_t N> struct MakeIntegerSequenceImpl;
template <class T, size_t... Ns>
struct MakeIntegerSequenceImpl<Sequence<T, Ns...>, T, 0> {};
template <class T, size_t N, size_t... Ns>
struct MakeIntegerSequenceImpl<Sequence<T, Ns...>, T, N> {};
MakeIntegerSequenceImpl<Sequence<size_t, 0>, size_t, 0> sequence;
struct Shape { static constexpr ON_BOTH int rows() { return 4; } };
template <class T> inline [aicore] T twice(T value) { return value + value; }
"""
QUALIFIED_SOURCE = """\
#include <library/all.h>
static_assert(word[1] == 'a');
template <class T> __global__ ON_CORE void k(__gm__ T __out__* x, __gm__ __bf16 __in__* y) {
    typename without_gm<__gm__ T>::type value = twice(Shape::rows());
    x[get_block_idx()] = value + float(y[0]);
    set_mask_norm();
    dcci(x, SINGLE_CACHE_LINE);
}
void launch(int* x, __bf16* y, void* stream) { k<int><<<1, nullptr, stream>>>(x, y); }
"""


@pytest.mark.parametrize("place", ["project", "package", "toolkit"])
def test_headers_with_qualifiers_in_brackets_are_read_through_a_copy(device, toolkit, tmp_path, place):
    folder = {"project": device / "in c", "package": tmp_path / "outside", "toolkit": toolkit.root / "include"}[place]
    header = folder / "library/qualified.h"
    header.parent.mkdir(parents=True)
    header.write_bytes(QUALIFIED_HEADER.replace("\n", "\r\n").encode())
    (folder / "library/all.h").write_text('#include "../library/qualified.h"\n')
    device.write("k.cpp", QUALIFIED_SOURCE)
    keys = {"project": "include_dirs: [in c]", "package": "uses: [library]", "toolkit": "flow: cce"}[place]
    device.manifest(f"""
        uses: {{library: {{folders: ["{folder}"], include_dirs: ["{{root}}"]}}}}
        libraries: {{k: {{sources: k.cpp, {keys}}}}}
    """)
    device.scons("ide")
    with Clangd(device.root) as clangd:
        assert clangd.errors("k.cpp") == []
        assert clangd.definition("k.cpp", "twice") == header
        (error,) = clangd.errors("k.cpp", QUALIFIED_SOURCE.replace("rows()", "rowz()"))
        assert "rowz" in error

    # Any build brings the copy up to date, and removes it once it is not needed.
    header.write_text(QUALIFIED_HEADER.replace("rows", "height"))
    device.scons("-k", fails=True)
    with Clangd(device.root) as clangd:
        (error,) = clangd.errors("k.cpp")
        assert "rows" in error
    header.write_text("")
    device.scons("-k", fails=True)
    assert list((device / "build/ide/plain").iterdir()) == []


def test_an_open_file_may_start_a_declaration_with_a_qualifier(device):
    functions = """
        #define ON_BOTH __forceinline__ [host, aicore]
        ON_BOTH int one() { return 1; }
        template <class T> [aicore] inline T twice(T value) { return value + value * one(); }
    """
    device.write("k.cpp", "#define __aicore__ [aicore]\n" + kernel_source("k", "x[0] = twice(1);", functions))
    device.manifest("kernels: {k: {sources: k.cpp, type: aiv_only}}")
    device.scons("ide")
    with Clangd(device.root) as clangd:
        assert clangd.errors("k.cpp") == []
        (error,) = clangd.errors("k.cpp", (device / "k.cpp").read_text().replace("* one()", "* one(2)"))
        assert "No matching function for call to 'one'" in error


def test_a5_code_may_call_register_instructions(device):
    body = "vector_f32 r; __VEC_SCOPE__ { vlds(r, x, 0, NORM); vmuls(r, r, 2.0f, pset_b32(PAT_ALL), MODE_ZEROING); }"
    device.write("k.cpp", kernel_source("k", body))
    device.manifest("kernels: {k: {sources: k.cpp, type: aiv_only}}")
    for soc, is_known in (("a5", True), ("a2", False)):
        device.scons("ide", f"soc={soc}")
        with Clangd(device.root) as clangd:
            assert (clangd.errors("k.cpp") == []) == is_known
