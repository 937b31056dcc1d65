"""Generated launchers and ACL options, built by scons and run against the recording ACL library."""

import os
import re
import struct

import pytest

import standin
from harness import A2, CHECKOUT, Project, need
from scons_ascend.errors import AscendError
from scons_ascend.formats import kernel_json
from scons_ascend.formats.kernel_json import JsonEntry, JsonParameter
from scons_ascend.rules.kernel import launchers
from scons_ascend.rules.library import acl_options
from standin.acl import FAILURE_CODE, FFTS_ADDRESS

FILES = {
    "types.h": """
        #include <stdint.h>
        namespace ns { typedef struct { uint8_t tag; uint64_t size; } Wide; }
        struct Odd { uint8_t bytes[5]; };
        enum class Mode : uint16_t { fast = 9 };
    """,
    "small.cpp": """
        #include "kernel_operator.h"
        #include "types.h"
        extern "C" __global__ __aicore__ void small(int8_t a, bool b, uint16_t stream, half h, GM_ADDR x, float f,
                                                    const ns::Wide wide, Odd odd, Mode mode, double d) { x[0] = 1; }
        extern "C" __global__ __aicore__ void bare() {}
    """,
    "mixed.cpp": """
        #include "kernel_operator.h"
        extern "C" __global__ __aicore__ void mixed(GM_ADDR x, GM_ADDR workspace, GM_ADDR tiling) { x[0] = 1; }
    """,
    "keyed.cpp": """
        #include "kernel_operator.h"
        extern "C" __global__ __aicore__ void keyed(int32_t key) { if (TILING_KEY_IS(1) || TILING_KEY_IS(20)) dci(); }
    """,
    "main.cpp": r"""
        #include <pthread.h>
        #include <stdio.h>
        #include <stdlib.h>
        #include "acl/acl.h"
        #include "aclrtlaunch_bare.h"
        #include "aclrtlaunch_keyed_fp_16.h"
        #include "aclrtlaunch_keyed_one.h"
        #include "aclrtlaunch_mixed.h"
        #include "aclrtlaunch_small.h"
        #include "my-ops_acl_options.h"
        #include "types.h"
        void* at(long address) { return reinterpret_cast<void*>(address); }
        void* worker(void* device) {
            aclrtSetDevice(long(device));
            return at(aclrtlaunch_bare(1, nullptr) | my_ops_acl_options_before_op());
        }
        long step(char letter) {
            static const ns::Wide wide = {7, 8};
            Odd odd = {{1, 2, 3, 4, 5}};
            pthread_t threads[8];
            long status = 0;
            switch (letter) {
                case '0': return aclrtSetDevice(0);
                case 's': case 'n':
                    return ACLRT_LAUNCH_KERNEL(small)(8, at(77), -2, true, 3, aclFloat16(0x3c00), at(0x1000), 1.5f,
                                                      &wide, letter == 's' ? &odd : nullptr, Mode::fast, 2.5);
                case 'm': return aclrtlaunch_mixed(2, at(77), at(1), at(2), at(3));
                case 'k':
                    return aclrtlaunch_keyed_fp_16_1(1, nullptr, 5) ||
                           aclrtlaunch_keyed_fp_16_by_key(20, 1, nullptr, 6) || aclrtlaunch_keyed_one(1, nullptr, 7);
                case 'K': return aclrtlaunch_keyed_fp_16_by_key(3, 1, nullptr, 0);
                case 'i': return my_ops_acl_options_init();
                case 'o': return my_ops_acl_options_before_op();
                case 'R': return aclrtResetDevice(0);
                case 'r': return remove(getenv("FAILURE"));
            }
            for (long i = 0; i < 8; ++i) pthread_create(&threads[i], nullptr, worker, at(i % 2));
            for (pthread_t thread : threads) { void* result; pthread_join(thread, &result); status |= long(result); }
            return status;
        }
        int main(int, char** argv) { for (char* letter = argv[1]; *letter; ++letter) printf("%ld ", step(*letter)); }
    """,
    "ascend.yaml": r"""
        kernels:
          small: {sources: small.cpp, type: aiv_only}
          mixed: {sources: mixed.cpp, type: mix_aic_1_2, dump: true, defines: {HAVE_WORKSPACE: null, HAVE_TILING: null}}
          keyed:
            sources: keyed.cpp
            type: aic_only
            variants: {form: {fp-16: {tiling_keys: [1, 20]}, one: {tiling_keys: [20]}}}
        libraries:
          my-ops:
            kind: [shared, static]
            kernels: [small, mixed, keyed]
            acl_options: {debug_dir: "a \"b\" \\ ??/ %s $x 目录\n*/", op_compiler_cache_dir: kept}
        programs:
          demo: {host_sources: main.cpp, libraries: my-ops, flags: [-Wall, -Wextra, -Werror]}
    """,
}


class Built:
    def __init__(self, folder):
        root = standin.install(folder / "cann", version="8.5.0").root
        self.acl = standin.Recorder(root)
        variables = {"PATH": os.environ["PATH"], "HOME": folder, "ASCEND_HOME_PATH": root, "SOC_VERSION": "a2"}
        variables |= {"LD_LIBRARY_PATH": root / "lib64", "FAILURE": f"{self.acl.library}.fail"}
        self.project = Project(folder / "project", {**variables, "SCONS_ASCEND_SYSROOT": folder / "system"})
        for name, text in FILES.items():
            self.project.write(name, text)
        self.project.scons()

    def run(self, steps, variables=(), **settings):
        """Return each step's status. `err` and `calls` then have the rest."""
        self.acl.configure(**settings)
        run = self.project.command(f"{A2}/bin/demo", steps, **dict(variables))
        self.err, self.calls = run.err, self.acl.calls()
        self.printed = run.out.count("mixed printed\n")
        self.failed_asserts = run.out.count("assertion failed\n")
        return list(map(int, run.out.replace("mixed printed\n", "").replace("assertion failed\n", "").split()))

    def kernel(self, name):
        path = self.project / f"{A2}/kernels/{name}.json"
        return kernel_json.read(path.read_bytes(), str(path))

    def made(self, name):
        return [call for call in self.calls if call["call"] == name]

    def launches(self):
        return [(call["name"], bytes.fromhex(call["arguments"])) for call in self.made(LAUNCH)]

    def options(self):
        return [(call["option"], bytes.fromhex(call["value"]).decode()) for call in self.made("aclSetCompileopt")]


LAUNCH = "aclrtLaunchKernelWithHostArgs"
LOAD = ["aclrtGetSocName", "aclrtBinaryLoadFromData", "aclrtBinaryGetFunction"]
PRINT = "AdumpPrintWorkSpace"
EXPECT_ASSERTS = "rtSetExceptionExtInfo"
SUPPLY = ["aclrtGetHardwareSyncAddr", "aclrtMalloc", "aclrtMemset", EXPECT_ASSERTS]
FIRST_MIXED = ["aclrtGetDevice", *LOAD, *SUPPLY, LAUNCH, "aclrtSynchronizeStream", PRINT, "aclrtFree"]


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    return Built(tmp_path_factory.mktemp("launchers"))


def test_arguments_follow_the_kernel_abi_and_an_image_is_loaded_once(built):
    assert built.run("0ss", soc="Ascend910_9391") == [0, 0, 0]
    again = ["aclrtGetDevice", "aclrtBinaryGetFunction", LAUNCH]
    assert [call["call"] for call in built.calls[1:]] == ["aclrtGetDevice", *LOAD, LAUNCH, *again]
    image, (load,) = (built.project / f"{A2}/kernels/small.o").read_bytes(), built.made(LOAD[1])
    assert (load["size"], load["head"], load["magic"]) == (len(image), image[:64].hex(), 0x41415246)
    values = -2, True, 3, 1.0, 0x1000, 1.5, 7, 8, b"\1\2\3\4\5", 9, 2.5
    assert built.launches() == [("small", struct.pack("<b3x?3xH2xe2xQf4xB7xQ5s3xH6xd", *values))] * 2
    assert {(call["blocks"], call["stream"], call["config"]) for call in built.made(LAUNCH)} == {(8, 77, 0)}


def test_the_launcher_supplies_ffts_first_and_the_dump_buffer_last(built):
    assert built.run("0m") == [0, 0]
    assert built.printed == 1
    assert [call["call"] for call in built.calls[1:]] == FIRST_MIXED
    ((dump,), (launch,)) = built.made("aclrtMalloc"), built.made(LAUNCH)
    assert built.launches() == [("mixed", struct.pack("<5Q", FFTS_ADDRESS, 1, 2, 3, dump["address"]))]
    assert (dump["size"], launch["at_32"], built.made(LOAD[1])[0]["magic"]) == (75 << 20, "00" * 64, 0x43554245)


@pytest.mark.parametrize("call", [call for call in FIRST_MIXED if call not in (LOAD[0], EXPECT_ASSERTS, PRINT)])
def test_each_failure_is_returned_and_the_next_call_tries_again(built, call):
    assert built.run("0mrm", fail=call) == [0, FAILURE_CODE, 0, 0]
    assert len(built.made("aclrtFree")) == sum(not call["status"] for call in built.made("aclrtMalloc"))
    assert sum(not load["status"] for load in built.made(LOAD[1])) == 1


def test_the_text_of_a_failed_assert_is_printed_from_the_buffer(built):
    assert built.run("0m", fail="aclrtSynchronizeStream") == [0, FAILURE_CODE]
    assert (built.failed_asserts, built.printed) == (1, 1)


def test_a_launcher_survives_a_reset_of_the_device(built):
    assert built.run("0sR0s") == [0] * 5
    assert [call["status"] for call in built.made(LAUNCH)] == [0, 0]


def test_a_vector_kernels_launcher_names_only_the_calls_that_it_makes(built):
    (source,) = (built.project / A2).glob("gen/my-ops/small.launcher.cpp")
    native = CHECKOUT / "site_scons/scons_ascend/native/launch"
    built.project.write("empty/acl/acl_rt.h", "")
    text = built.project.command("g++", "-E", f"-I{native}", "-Iempty", source).out
    assert set(re.findall(r"\b(aclrt[A-Z]\w+)\(", text)) == {"aclrtGetDevice", *LOAD, LAUNCH}


def test_no_device_a_null_struct_and_another_chip_are_refused(built):
    assert built.run("s0n") == [107002, 0, 100000]
    assert "'odd'" in built.err and not built.made(LAUNCH)
    assert built.run("0s", soc="Ascend310P3") == [0, 507008]
    assert "'small' was built for ascend910b1, but device 0 is Ascend310P3" in built.err and not built.made(LOAD[1])
    assert built.run("0srs", fail=LOAD[0]) == [0, 507008, 0, 0]


def test_threads_on_two_devices_load_once_for_each_and_set_options_once(built):
    assert built.run("t", devices=2) == [0]
    assert sorted(load["device"] for load in built.made(LOAD[1])) == [0, 1]
    assert built.launches() == [("bare", bytes(8))] * 8
    assert len(built.options()) == len(dict(built.options())) == 6


def test_variants_and_tiling_keys(built):
    assert built.run("0kK") == [0, 0, 100000]
    names = ["keyed_1", "keyed_20", "keyed_20"]
    assert built.launches() == [(name, struct.pack("<q", value)) for value, name in enumerate(names, 5)]
    assert len(built.made(LOAD[1])) == 2
    assert "no tiling key 3; it was built for 1, 20" in built.err
    fp16, one = (built.kernel(f"keyed.{name}") for name in ("fp-16", "one"))
    assert launchers.names(fp16, "_fp-16") == ["keyed_fp_16_1", "keyed_fp_16_20", "keyed_fp_16_by_key"]
    assert launchers.names(one, "") == ["keyed_20", "keyed_by_key", "keyed"]


def test_acl_options_have_the_defaults_and_keep_the_users_text(built):
    assert built.run("iio") == [0, 0, 0]
    assert dict(built.options()) == {
        "ACL_PRECISION_MODE": "must_keep_origin_dtype",
        "ACL_DEBUG_DIR": 'a "b" \\ ??/ %s $x 目录\n*/',
        "ACL_ALLOW_HF32": "10",
        "ACL_OP_COMPILER_CACHE_MODE": "enable",
        "ACL_OP_COMPILER_CACHE_DIR": "kept",
        "ACL_OP_JIT_COMPILE": "disable",
    }
    assert (built.project / "kept").stat().st_mode & 0o727 == 0o700
    built.run("i", {"ACL_OP_COMPILER_CACHE_MODE": "force", "ACL_OP_COMPILER_CACHE_DIR": "no/such"}, jit_compile="on")
    assert built.options()[-2:] == [("ACL_OP_COMPILER_CACHE_MODE", "force"), ("ACL_OP_JIT_COMPILE", "on")]
    assert "warning: cannot make the operator cache no/such" in built.err
    built.run("i", {"ACL_OP_COMPILER_CACHE_MODE": "other"})
    assert dict(built.options())["ACL_OP_COMPILER_CACHE_MODE"] == "enable"


@pytest.mark.parametrize(
    ("mode", "steps", "statuses", "count"),
    [("0", "i", [0], 6), ("1", "i", [0], 0), ("1", "ioo", [0] * 3, 6), ("2", "io", [0, 200006], 0), ("x", "i", [0], 6)],
)
def test_the_three_init_modes(built, mode, steps, statuses, count):
    assert built.run(steps, {"ACL_OP_INIT_MODE": mode}) == statuses
    assert (len(built.options()), "ACL_OP_INIT_MODE" in built.err) == (count, mode in "2x")


def test_only_an_old_toolkits_answer_to_hf32_is_a_warning(built):
    assert built.run("i", fail="ACL_ALLOW_HF32", code=500000) == [0]
    assert "warning" in built.err
    assert built.run("iri", fail="ACL_ALLOW_HF32") == [FAILURE_CODE, 0, 0]
    assert built.run("i", fail="ACL_PRECISION_MODE", code=500000) == [500000]
    newer = acl_options.files("x", {"ACL_PRECISION_MODE": "old", "ACL_PRECISION_MODE_V2": "new"})[1]
    assert ('"old"' in newer, '"new"' in newer) == (False, True)
    with pytest.raises(AscendError, match="Did you mean 'ACL_ALLOW_HF32'"):
        acl_options.files("x", {"ACL_ALOW_HF32": "10"})


def test_a_body_edit_keeps_the_headers_and_the_host_objects(built):
    built.project.replace("small.cpp", "x[0] = 1", "x[0] = 2")
    assert built.project.scons().ran("compile") == ["my-ops (host) small launcher", "small (vec) small.cpp"]


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_a_launcher_is_exported_from_hidden_code_and_compiles_without_warnings(built, compiler):
    project, include = built.project, CHECKOUT / "site_scons/scons_ascend/native"
    project.write("own.cpp", launchers.source(built.kernel("small"), "", b"image"))
    flags = ["-std=c++17", "-Wall", "-Wextra", "-Werror", "-fvisibility=hidden", "-D_GLIBCXX_USE_CXX11_ABI=0", "-fPIC"]
    flags += [f"-I{include}/{folder}" for folder in ("launch", "cpu/include", "machine/include")]
    project.command(need(compiler), *flags, "-shared", "own.cpp")
    symbols = project.command("nm", "-D", "--defined-only", "a.out").out
    assert [line.split()[-1] for line in symbols.splitlines()] == ["aclrtlaunch_bare", "aclrtlaunch_small"]


POINTER = JsonParameter(name="p", type="GM_ADDR", kind="pointer", size=8, align=8)
UNKNOWN = JsonParameter(name="p", type="unknown")


def entry(name, parameters=None, tiling_key=None):
    return JsonEntry(name, function=name, tiling_key=tiling_key, parameters=parameters)


@pytest.mark.parametrize(
    ("entries", "suffix", "message"),
    [
        ([entry("f")], "", "its parameters are unknown"),
        ([entry("f", [UNKNOWN])], "", "the size of 'unknown p'"),
        ([entry("f", [])], "_半", "cannot be part of the C name"),
        ([entry("f", [], tiling_key=1), entry("f_by_key", [])], "", "aclrtlaunch_f_by_key"),
        ([entry("f", [POINTER], tiling_key=1), entry("f", [POINTER, POINTER], tiling_key=2)], "", "several forms"),
    ],
)
def test_what_can_have_no_launcher(entries, suffix, message):
    with pytest.raises(AscendError, match=message):
        launchers.headers("k", entries, suffix)
