"""What a kernel on soc=host meets at the edge of the subset."""

HEADERS = ("kernel_operator_intf.h", "kernel_operator_list_tensor_intf.h", "kernel_tensor.h", "kernel_macros.h")
#: Kernels often get their sizes as macros of one letter, so the headers must not use those.
SETTINGS = "{opt_level: 0, defines: {A: 1, B: 1, C: 1, D: 1, H: 1, K: 1, M: 1, N: 1, V: 1}}"
SOURCE = """
    #include "lib/matmul_intf.h"
    #include <algorithm>
    #include <ios>
    using namespace std;
    using namespace AscendC;
    extern "C" __global__ __aicore__ void k(GM_ADDR x) {
        x[0] = min(x[1], x[2]) + max(1, 2u) + sizeof(&dec);
        // more
    }
"""


def test_common_headers_are_there_and_a_missing_name_points_to_the_toolkits(project):
    project.write("k.cpp", "".join(f'#include "{name}"\n' for name in HEADERS) + SOURCE)
    project.manifest("{socs: [host], kernels: {k: {sources: k.cpp, type: aiv_only}}, defaults: " + SETTINGS + "}")
    project.scons()
    project.replace("k.cpp", "// more", "".join(f"Unknown{number}(x);\n" for number in range(10)))
    messages = project.scons(fails=True).err
    assert "outside the subset" in messages and "run_mode=emu" in messages
    assert "Unknown0" in messages and "Unknown5" not in messages
