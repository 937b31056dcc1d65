"""Kernels in the style of operators: template entries, template keys, and GET_TILING_DATA."""

import struct
import subprocess

import numpy
import pytest

import standin
from harness import CHECKOUT, HOST, kernel_source
from scons_ascend import runtime

pytestmark = pytest.mark.slow

BY_NUMBER = "template <uint32_t mode> __global__ __aicore__ void k(GM_ADDR x) { x[0] = 10 + mode; }"
SELECTED = """
    #include "kernel_operator.h"
    #include "ascendc/host_api/tiling/template_argument.h"
    struct Narrow { uint8_t value; };
    struct Wide { uint8_t unused; uint32_t value; };
    ASCENDC_TPL_ARGS_DECL(K,
        ASCENDC_TPL_UINT_DECL(TILE, ASCENDC_TPL_2_BW, ASCENDC_TPL_UI_LIST, 16, 32),
        ASCENDC_TPL_BOOL_DECL(WIDE, 0, 1));
    ASCENDC_TPL_SEL(
        ASCENDC_TPL_ARGS_SEL(ASCENDC_TPL_UINT_SEL(TILE, ASCENDC_TPL_UI_LIST, 32), ASCENDC_TPL_BOOL_SEL(WIDE, 0)),
        ASCENDC_TPL_ARGS_SEL(ASCENDC_TPL_KERNEL_TYPE_SEL(ASCENDC_TPL_AIC_ONLY), ASCENDC_TPL_TILING_STRUCT_SEL(Wide),
            ASCENDC_TPL_UINT_SEL(TILE, ASCENDC_TPL_UI_LIST, 16), ASCENDC_TPL_BOOL_SEL(WIDE, 1)));
    template <int TILE, bool WIDE> __global__ __aicore__ void k(GM_ADDR x, GM_ADDR tiling) {
        KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);
        REGISTER_TILING_DEFAULT(Narrow);
        GET_TILING_DATA(plan, tiling);
        x[0] = TILE + WIDE;
        x[1] = plan.value;
    }
"""


@pytest.fixture
def toolkit(tmp_path):
    toolkit = standin.install(tmp_path / "cann", headers="subset")
    # A real toolkit has the header for template keys among those for the host.
    (among_kernel_headers,) = toolkit.root.glob("*-linux/asc/include/ascendc/host_api/tiling/template_argument.h")
    among_host_headers = toolkit.root / "include/ascendc/host_api/tiling/template_argument.h"
    among_host_headers.parent.mkdir(parents=True)
    among_host_headers.write_text(among_kernel_headers.read_text().replace("../../../", ""))
    among_kernel_headers.unlink()
    return toolkit


def functions(project, name):
    return [(entry["function"], entry["type"]) for entry in project.description(name)["scons_ascend"]["entries"]]


def test_each_key_gets_its_instance_type_and_struct(npu):
    npu.write("number.cpp", f'#include "kernel_operator.h"\n{BY_NUMBER}')
    npu.write("selected.cpp", SELECTED)
    npu.manifest("""
        kernels:
          number: {sources: number.cpp, type: aiv_only, tiling_keys: [0, 3]}
          selected: {sources: selected.cpp}
    """)
    assert npu.scons("-j2", "soc=a2,host").err == ""
    assert functions(npu, "number") == [("k_0", "aiv_only"), ("k_3", "aiv_only")]
    assert functions(npu, "selected") == [("k_1", "aiv_only"), ("k_4", "aic_only")]

    x = numpy.zeros(2, numpy.uint8)
    runtime.load(npu / HOST / "kernels/number.json").launch("k", 1, x, tiling_key=3)
    assert x[0] == 13
    tiling = numpy.frombuffer(struct.pack("<BxxxI", 5, 7), numpy.uint8).copy()
    for key, expected in ((1, [32, 5]), (4, [17, 7])):
        runtime.load(npu / HOST / "kernels/selected.json").launch("k", 1, x, tiling, tiling_key=key)
        assert x.tolist() == expected

    npu.replace("ascend.yaml", "selected.cpp", "selected.cpp, tiling_keys: [4]")
    assert npu.scons().compiled == []
    assert functions(npu, "selected") == [("k_4", "aic_only")]
    npu.replace("ascend.yaml", "[4]", "[2]")
    error = npu.scons(fails=True).err
    assert "lists the tiling key 2, which no ASCENDC_TPL_ARGS_SEL selects" in error
    assert "1 for <32, 0>; 4 for <16, 1>" in error


def test_a_source_keeps_its_own_tiling_macro_and_one_without_a_struct_is_told(npu):
    own = "#ifndef GET_TILING_DATA\n#define GET_TILING_DATA(name, from) int name = 1\n#endif"
    npu.write("own.cpp", kernel_source("k", "GET_TILING_DATA(plan, x); x[0] = plan;", own))
    npu.write("bare.cpp", kernel_source("k", "GET_TILING_DATA(plan, x);"))
    npu.manifest("kernels: {own: {sources: own.cpp, type: aiv_only}, bare: {sources: bare.cpp, type: aiv_only}}")
    run = npu.scons("-k", fails=True)
    assert run.linked == ["own.o"]
    assert "no tiling struct is registered" in run.err


def test_a_template_without_keys_or_a_type_is_told_what_it_lacks(npu):
    npu.write("k.cpp", f'#include "kernel_operator.h"\n{BY_NUMBER}')
    npu.manifest("""
        kernels:
          no_keys: {sources: k.cpp, type: aiv_only, tiling_keys: auto}
          no_type: {sources: k.cpp, tiling_keys: [0]}
    """)
    error = npu.scons("-k", fails=True).err
    assert "k.cpp:2: error: nothing says which tiling keys the template 'k' has" in error
    assert "A template has no code of its own to infer a type from." in error


def test_the_macros_for_an_npu_copy_every_byte(tmp_path):
    (tmp_path / "copy.cpp").write_text("""
        #include <cstring>
        struct Bytes { uint8_t v[3]; };
        struct Words { uint32_t v[3]; };
        struct Plan { uint8_t tag; Bytes bytes; Words words; uint64_t last; };
        int main() {
            alignas(8) uint8_t tiling[sizeof(Plan)];
            for (unsigned i = 0; i < sizeof tiling; ++i) tiling[i] = i + 1;
            GET_TILING_DATA_WITH_STRUCT(Plan, plan, tiling);
            GET_TILING_DATA_MEMBER(Plan, bytes, bytes, tiling);
            GET_TILING_DATA_MEMBER(Plan, words, words, tiling);
            return memcmp(&plan, tiling, 24) || memcmp(&bytes, tiling + 1, 3) || memcmp(&words, tiling + 4, 12);
        }
    """)
    header = CHECKOUT / "site_scons/scons_ascend/native/tiling_data.h"
    flags = ["-std=c++17", "-O2", "-D__aicore__=", "-D__gm__=", "-include", header]
    subprocess.run(["g++", *flags, "copy.cpp", "-o", "copy"], cwd=tmp_path, check=True)
    assert subprocess.run([tmp_path / "copy"]).returncode == 0
