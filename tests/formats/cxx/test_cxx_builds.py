"""Builds of sources that are easy to misread."""

import numpy
import pytest

from harness import HOST, kernel_source
from scons_ascend import runtime

pytestmark = pytest.mark.slow

WAITS = "__aicore__ inline void wait_for_cube() { AscendC::CrossCoreWaitFlag(1); }\n"
TILED = """
    #include "kernel_operator.h"
    template <int N> struct Tile { int32_t values[N]; };
    namespace a::inline b {
    extern "C" __global__ __aicore__ void k(GM_ADDR x, Tile<1 << 2> t, uint32_t n, Tile<2> u = {1, 2}) {
        x[0] = t.values[3] + n + u.values[1];
    }
    }
"""


def parameters(project, **where):
    (entry,) = project.description("k", **where)["scons_ascend"]["entries"]
    return entry["parameters"]


@pytest.mark.parametrize(
    "include", ['/* helpers */ #include "sync.h"', '#include \\\n"sync.h"', '#import "sync.h"', "#include <next.h>"]
)
def test_a_header_that_synchronises_is_seen_however_it_is_included(npu, include):
    npu.write("sync.h", WAITS)
    npu.write("first/next.h", "#include_next <next.h>\n")
    npu.write("second/next.h", WAITS)
    npu.write("k.cpp", kernel_source("k", "wait_for_cube();", before=include))
    npu.manifest("kernels: {k: {sources: k.cpp, type: mix_aic_1_2, include_dirs: [first, second]}}")
    assert npu.scons().ran("scan") == ["k k.cpp"]
    assert [parameter.get("supplied") for parameter in parameters(npu)] == ["ffts", None]


def test_a_header_that_only_a_comment_names_causes_no_scan(npu):
    npu.write("sync.h", WAITS)
    npu.write("k.cpp", kernel_source("k", before='/*\n#include "sync.h"\n*/'))
    npu.manifest("kernels: {k: {sources: k.cpp, type: mix_aic_1_2}}")
    run = npu.scons()
    assert (run.ran("scan"), run.compiled) == ([], ["k (cube)", "k (vec)"])


def test_a_shift_in_a_type_and_a_list_as_default_leave_the_parameters_apart(npu):
    npu.write("k.cpp", TILED)
    npu.manifest("kernels: {k: {sources: k.cpp, type: aiv_only}}")
    npu.scons()
    described = [(parameter["type"], parameter["name"]) for parameter in parameters(npu)]
    assert described == [("GM_ADDR", "x"), ("Tile<1 << 2>", "t"), ("uint32_t", "n"), ("Tile<2>", "u")]


def test_the_cpu_runs_such_an_entry(project):
    project.write("k.cpp", TILED)
    project.manifest("kernels: {k: {sources: k.cpp, type: aiv_only}}")
    project.scons("soc=host")
    assert [parameter["size"] for parameter in parameters(project, out=HOST)] == [8, 16, 4, 8]
    x = numpy.zeros(1, numpy.uint8)
    tile, pair = numpy.int32([0, 0, 0, 100]).tobytes(), numpy.int32([0, 3]).tobytes()
    runtime.load(project / HOST / "kernels/k.json").launch("k", 1, x, tile, 20, pair)
    assert x[0] == 123
