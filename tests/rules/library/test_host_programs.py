"""Programs and Python modules that launch kernels on the CPU, through launchers and through <<<>>>."""

import sys

import numpy
import pytest

from harness import CHECKOUT, HOST, need

pytestmark = pytest.mark.slow

MIXED_MAIN = r"""
    #include <cstdio>
    #include "acl/acl.h"
    #include "aclrtlaunch_matmul_relu.h"
    #define CHECK(call) if (call) return __LINE__
    void* upload(const char* name, size_t size) {
        void *host, *device;
        aclrtMallocHost(&host, size);
        aclrtMalloc(&device, size, ACL_MEM_MALLOC_HUGE_FIRST);
        if (FILE* file = name ? std::fopen(name, "rb") : nullptr) size = std::fread(host, 1, size, file);
        aclrtMemcpy(device, size, host, size, ACL_MEMCPY_HOST_TO_DEVICE);
        aclrtFreeHost(host);
        return device;
    }
    int main() {
        aclrtStream stream;
        CHECK(aclInit(nullptr) || aclrtSetDevice(0) || aclrtCreateStream(&stream));
        static float c[32 * 64];
        void *a = upload("a.bin", 32 * 128 * 2), *b = upload("b.bin", 128 * 64 * 2), *out = upload(nullptr, sizeof c);
        CHECK(ACLRT_LAUNCH_KERNEL(matmul_relu)(2, stream, a, b, out) || aclrtSynchronizeStream(stream));
        CHECK(aclrtMemcpy(c, sizeof c, out, sizeof c, ACL_MEMCPY_DEVICE_TO_HOST));
        std::fwrite(c, sizeof c, 1, std::fopen("c.bin", "wb"));

        CHECK(aclrtlaunch_matmul_relu(3, stream, a, b, out) || aclrtSynchronizeStream(nullptr));
        CHECK(aclrtSynchronizeStream(stream) != ACL_ERROR_RT_AICORE_EXCEPTION || aclrtSynchronizeStream(stream));
        std::puts(aclGetRecentErrMsg());
        CHECK(!aclrtlaunch_matmul_relu(0, stream, a, b, out) || !aclrtSetDevice(1));
        CHECK(!aclrtMemcpy(c, sizeof c, static_cast<char*>(out) + 4, sizeof c, ACL_MEMCPY_DEVICE_TO_HOST));
        CHECK(aclrtFree(a) || !aclrtFree(a) || aclInit(nullptr) != ACL_ERROR_REPEAT_INITIALIZE);
        CHECK(aclFloatToFloat16(1.5f) != 0x3e00 || aclFloat16ToFloat(0xc000) != -2 || aclDataTypeSize(ACL_BF16) != 2);
        return aclrtDestroyStream(stream) || aclrtResetDevice(0) || aclFinalize();
    }
"""


@pytest.fixture
def host(project):
    project.environment["SOC_VERSION"] = "host"
    return project


def test_a_program_calls_a_mixed_kernel_through_its_launcher(host):
    host.write("k.cpp", (CHECKOUT / "kernels/matmul_relu/matmul_relu.cpp").read_bytes())
    host.write("main.cpp", MIXED_MAIN)
    host.manifest("""
        defaults: {opt_level: 0}
        kernels: {k: {sources: k.cpp, type: mix_aic_1_2}}
        libraries: {ops: {kernels: k, acl_options: true}}
        programs: {demo: {host_sources: main.cpp, libraries: ops}}
    """)
    assert host.scons().err == ""
    random = numpy.random.default_rng(1)
    a, b = (random.standard_normal(shape).astype(numpy.float16) for shape in ((32, 128), (128, 64)))
    host.write("a.bin", a.tobytes())
    host.write("b.bin", b.tobytes())
    run = host.command(f"{HOST}/bin/demo")
    expected = numpy.maximum(a.astype(numpy.float32) @ b.astype(numpy.float32), 0)
    numpy.testing.assert_allclose(numpy.fromfile(host / "c.bin", numpy.float32), expected.ravel(), atol=1e-3)
    assert run.out.startswith("the kernel 'matmul_relu' failed: k.cpp:37: cube core of block 2: DataCopy:")
    assert run.out in run.err


MODULE = """
    #include <pybind11/pybind11.h>
    #include "acl/acl.h"
    #include "aclrtlaunch_add.h"
    PYBIND11_MODULE(ops, module) {
        module.def("add", [](uintptr_t x, uintptr_t y, uintptr_t z, uint32_t length) {
            return ACLRT_LAUNCH_KERNEL(add)(8, nullptr, (void*)x, (void*)y, (void*)z, length);
        });
    }
"""
MEMORY = """
    #include "acl/acl.h"
    extern "C" void* allocate(size_t size) { void* at; aclrtMalloc(&at, size, ACL_MEM_MALLOC_HUGE_FIRST); return at; }
    extern "C" int wait_for_kernels() { return aclrtSynchronizeDevice(); }
"""
USER = """
    import ctypes, sys, numpy
    sys.path.insert(0, sys.argv[1])
    import ops
    other = ctypes.CDLL(sys.argv[1] + "/libmemory.so")
    other.allocate.restype = ctypes.c_void_p
    small = other.allocate(64)
    x, y, z = numpy.random.default_rng(2).random((3, 16384), numpy.float32)
    print(ops.add(x.ctypes.data, y.ctypes.data, z.ctypes.data, x.size), other.wait_for_kernels(), (z == x + y).all())
    print(ops.add(x.ctypes.data, y.ctypes.data, small, x.size), other.wait_for_kernels(), other.wait_for_kernels())
"""


def test_a_python_module_computes_on_numpy_buffers_and_shares_memory_with_another_library(host):
    host.write("add.cpp", (CHECKOUT / "kernels/add/add.cpp").read_bytes())
    for name, text in {"module.cpp": MODULE, "memory.cpp": MEMORY, "user.py": USER}.items():
        host.write(name, text)
    host.manifest("""
        defaults: {opt_level: 0}
        kernels: {add: {sources: add.cpp, type: aiv_only}}
        libraries:
          ops: {kind: python, kernels: add, host_sources: module.cpp}
          memory: {host_sources: memory.cpp, link_flags: [-s, "-Wl,--gc-sections"]}
    """)
    host.scons()
    run = host.command(sys.executable, "user.py", f"{HOST}/lib")
    assert run.out == "0 0 True\n0 507015 0\n"
    assert "array 0, which has 64" in run.err


KERNELS = r"""
    #include "kernel_operator.h"
    using namespace AscendC;
    namespace ops {
    __global__ __vector__ void scale(__gm__ float* x, float factor) {
        GlobalTensor<float> global;
        global.SetGlobalBuffer(x + GetBlockIdx() * 8);
        LocalTensor<float> local = LocalMemAllocator<Hardware::UB>().Alloc<float, 8>();
        DataCopy(local, global, 8);
        Muls(local, local, factor, 8);
        DataCopy(global, local, 8);
    }
    }
"""
LAUNCHES = r"""
    #include <stdio.h>
    #include "acl/acl.h"
    #include "kernel_operator.h"
    namespace ops { __global__ __aicore__ void scale(__gm__ float* x, float factor); }
    #define SAY(what) printf("%s%c%d ", what, "bcv"[g_coreType], int(AscendC::GetBlockIdx()))
    #define LAUNCH(kernel, ...) kernel<<<1, NULL, nullptr>>>(__VA_ARGS__)
    template <class T> struct Box { T value; };
    template <class T> Box<T> operator<<(Box<T> box, int) { return box; }
    template <class T, int n = 0> __global__ __cube__ void typed(T) { printf("%d:%d ", int(sizeof(T)), n); }
    __global__ __vector__ void twin(int) { SAY("int-"); }
    __mix__(1, 1) __global__ void twin(const char* text) { SAY(text); }
    extern "C" __global__ __aicore__ void by_macro() { KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIC_1_2); SAY(""); }
    __global__ void plain(int n) { if TILING_KEY_LIST(0, 1) { printf("%d ", int(n += AscendC::GetSubBlockNum())); } }
    __global__ void inferred() {
        if ASCEND_IS_AIC { AscendC::CrossCoreSetFlag<2, PIPE_FIX>(1); printf("set "); return; }
        if constexpr (g_coreType == AscendC::AIV) { AscendC::CrossCoreWaitFlag(1); printf("woke "); }
    }
    int nested() { plain<<<1>>>(6); return 1; }
    int main() {
        float x[32], *device;
        for (int i = 0; i < 32; ++i) x[i] = i;
        aclrtMalloc((void**)&device, sizeof x, ACL_MEM_MALLOC_HUGE_FIRST);
        aclrtMemcpy(device, sizeof x, x, sizeof x, ACL_MEMCPY_HOST_TO_DEVICE);
        if (device) ::ops::scale<<<4, nullptr,
                                   nullptr>>>(device, 0.3f);
        aclrtMemcpy(x, sizeof x, device, sizeof x, ACL_MEMCPY_DEVICE_TO_HOST);
        fwrite(x, sizeof x, 1, fopen("x.bin", "wb"));
        typed<<<1>>>('a'); typed<Box<Box<short>>, (2 > 1) << 2><<<8 >> 3, 0>>>(operator<<<Box<short>>({}, 1'0));
        puts("");
        LAUNCH(twin, 1); LAUNCH(twin, "<<<1>>>(\"-"); puts(R"(__global__ f<<<)");
        void (*pointer)() = by_macro;
        (*pointer)<<<1>>>(); puts("");
        plain<<<2>>>(nested()); puts("");
        inferred<<<1>>>(); puts("");
        printf("%d\n", aclrtSynchronizeDevice());
        ops::scale<<<5>>>(device, 1);
        printf("%d\n", aclrtSynchronizeDevice());
        plain(1);
        printf("%d %d\n", aclrtSynchronizeDevice(), __builtin_LINE() - __LINE__);
    }
"""


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_chevrons_launch_each_kernel_with_its_type(host, compiler):
    host.write("kernels.asc", KERNELS)
    host.write("main.asc", LAUNCHES)
    host.manifest("""
        defaults: {opt_level: 0, flags: [-Wall, -Wextra]}
        libraries: {ops: {sources: kernels.asc}}
        programs: {demo: {sources: main.asc, libraries: ops}}
    """)
    assert host.scons(CXX=need(compiler)).err == ""
    run = host.command(f"{HOST}/bin/demo")
    assert (numpy.fromfile(host / "x.bin", numpy.float32) == numpy.arange(32, dtype="f") * numpy.float32(0.3)).all()
    assert [line.strip() for line in run.out.splitlines()] == [
        "1:0 2:4",
        'int-v0 <<<1>>>("-v0 <<<1>>>("-c0 __global__ f<<<',
        "v0 v1 c0",
        "7 2 2",
        "set woke woke",
        *("0", "507015", "507015 0"),
    ]
    assert "the kernel 'scale' failed: kernels.asc:8: vector core 0 of block 4: DataCopy" in run.err
    assert "warning: race between pipes\n  kernels.asc:8: vector core 0 of block 0: DataCopy: MTE2 writes" in run.err
    assert "the kernel 'plain' was called without <<<>>>" in run.err


def test_the_manifests_type_is_the_default_and_mistakes_name_their_line(host):
    source = """
        #include <stdio.h>
        __global__ void f() {
        #ifdef __DAV_VEC__
            puts("vec");
        #endif
        }
        int main() { f<<<2>>>(); }
    """
    host.write("k.asc", source)
    host.manifest("programs: {demo: {sources: k.asc, type: aiv_only, opt_level: 0}}")
    host.scons()
    assert host.command(f"{HOST}/bin/demo").out == "vec\nvec\n"
    host.replace("k.asc", "<<<2>>>", "<<<2, 32, 0, nullptr>>>")
    assert host.scons(fails=True).err.startswith("k.asc:7: error: this launch has 4 values")


def test_a_launch_starts_the_cores_that_the_toolchain_gives_to_its_type(host):
    source = """
        #include <stdio.h>
        __global__ void f() { putchar('x'); }
        int main() { f<<<1>>>(); }
    """
    host.write("k.asc", source)
    host.write("chips/host.yaml", "extends: host\n")
    manifest = "toolchains: [chips]\nprograms: {demo: {sources: k.asc, type: TYPE, opt_level: 0}}"
    for kernel_type, expected in (("aicore", "x"), ("mix_aic_1_2", "xxx")):
        host.manifest(manifest.replace("TYPE", kernel_type))
        host.scons()
        assert host.command(f"{HOST}/bin/demo").out == expected

    host.write("chips/host.yaml", "extends: host\ntypes: {mix_aic_1_2: {ratio: [1, 1]}}\n")
    assert host.scons().compiled == ["demo (cpu)"]
    assert host.command(f"{HOST}/bin/demo").out == "xx"
