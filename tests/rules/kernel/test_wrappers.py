"""What wrappers hold, which flags go with them, and what the build refuses or warns of on the way to a launch."""

import re
import struct
import subprocess

import pytest

import standin
from harness import A2, CHECKOUT, kernel_source, need
from scons_ascend import runtime
from scons_ascend.formats.elf import read_image

pytestmark = pytest.mark.slow

A5 = "build/ascend950dt_9582/release"
HEADER = '#include "kernel_operator.h"\n'
MATMUL = '#include "lib/matmul_intf.h"'
HELPER = "__aicore__ int twice(int n) { return 2 * n; }"


def flags_of_passes(toolkit):
    """The words of each compile, by kernel, source and core. Each kernel must define ID as its name."""
    passes = {}
    for call in toolkit.calls():
        found = re.search(r"(\w+)\.cpp-\w+\.(cube|vec)\.o .* -DID=(\w+)", " ".join(call["argv"]))
        if found and "-c" in call["argv"]:
            source, core, kernel = found.groups()
            passes[kernel, source, core] = call["argv"]
    return passes


def having(passes, flag):
    return sorted({kernel for (kernel, _, _), argv in passes.items() if flag in argv})


@pytest.fixture
def oldest(npu, tmp_path):
    """The project builds with CANN 8.5, whose loader is the strictest."""
    toolkit = standin.install(tmp_path / "oldest", version="8.5.0")
    npu.environment["ASCEND_HOME_PATH"] = str(toolkit.root)
    return toolkit


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_wrappers_build_with_no_more_than_the_vendors_headers_declare(project, tmp_path, monkeypatch, compiler):
    monkeypatch.setenv("STANDIN_CXX", need(compiler))
    root = standin.install(tmp_path / "cann").root
    project.write("bare.cpp", kernel_source("k"))
    project.write("matmul.cpp", kernel_source("k", "REGIST_MATMUL_OBJ(x);", MATMUL))
    heads = {"v": "__vector__", "c": "__cube__ __aicore__", "m": "__mix__(1, 1)"}
    entries = [
        f"__global__ {head} void {name}(GM_ADDR x, bfloat16_t s) {{ x[0] = 1; }}" for name, head in heads.items()
    ]
    project.write("marked.cpp", HEADER + "\n".join(entries))
    project.manifest("""
        kernels:
          bare: {sources: bare.cpp, type: mix_aic_1_2, defines: [HAVE_WORKSPACE]}
          matmul: {sources: matmul.cpp, type: mix_aic_1_2, defines: [HAVE_WORKSPACE]}
          marked: {sources: marked.cpp}
    """)
    assert project.scons("soc=a2", f"cann={root}", "intermediates=1").err == ""
    for name, clears in (("bare", False), ("matmul", True)):
        (text,) = (project / A2).glob(f"obj/{name}/*.cube.ii")
        assert ("matmul::clearWorkspace(x)" in text.read_text()) == clears
    scale = project.description("marked")["scons_ascend"]["entries"][0]["parameters"][1]
    assert (scale["kind"], scale["size"]) == ("float", 2)


def test_a5_drops_the_compilers_flush_only_for_the_wrappers(npu, toolkit):
    npu.write("k.cpp", kernel_source("k"))
    npu.manifest("""
        kernels:
          cube: {sources: k.cpp, type: aic_only, defines: [ID=cube]}
          vector: {sources: k.cpp, type: aiv_only, defines: [ID=vector]}
          bare: {sources: k.cpp, type: aic_only, wrapper: false, defines: [ID=bare]}
          typed: {sources: k.cpp, type: mix_aic_1_0, wrapper: false, defines: [HAVE_WORKSPACE, ID=typed]}
    """)
    npu.scons("soc=a5")
    wrappers = {path.parent.name: path.read_text() for path in (npu / A5).glob("gen/*/*.cpp")}
    assert {name: "dci();" in text for name, text in wrappers.items()} == {"cube": True, "typed": False}
    assert "Workspace" not in wrappers["typed"]
    passes = flags_of_passes(toolkit)
    assert len(passes) == 4
    assert having(passes, "-cce-aicore-dcci-before-kernel-end=false") == ["cube"]


def test_each_kernel_gets_the_flags_of_its_flow_and_only_helpers_need_the_compilers_names(npu, oldest):
    npu.write("k.cpp", kernel_source("k"))
    npu.write("caller.cpp", kernel_source("k", "x[0] = twice(x[1]);", "__aicore__ int twice(int);"))
    npu.write("helper.cpp", HELPER)
    npu.write("both.cpp", kernel_source("k", "x[0] = twice(x[1]);", HELPER))
    npu.manifest("""
        libraries: {ops: {kind: static, kernels: [embedded]}}
        kernels:
          embedded: {sources: k.cpp, type: mix_aic_1_2, defines: [ID=embedded]}
          plain: {sources: k.cpp, type: mix_aic_1_2, defines: [ID=plain]}
          helped: {sources: [caller.cpp, helper.cpp], type: mix_aic_1_1, defines: [ID=helped]}
          both: {sources: both.cpp, type: mix_aic_1_2, wrapper: true, defines: [ID=both]}
    """)
    assert npu.scons().err == ""
    passes = flags_of_passes(oldest)
    others = ["both", "helped", "plain"]
    assert having(passes, "-cce-enable-mix") == others
    assert having(passes, "-cce-aicore-record-overflow=true") == ["embedded"]
    assert having(passes, "-cce-aicore-record-overflow=false") == having(passes, "-api-deps-filter") == others
    assert all("-cce-aicore-addr-transform" in argv for argv in passes.values())
    assert {source for (_, source, _), argv in passes.items() if "-fvisibility=hidden" in argv} == {"helper"}


def argument_size(entry, size):
    """What the vendor's compiler adds for each entry."""
    return f'extern "C" {{ __attribute__((weak, section("__CCE_KernelArgSize"))) unsigned {entry}__ = {size}; }}'


def test_an_image_that_would_not_launch_as_it_should_fails_the_build_with_the_reason(npu, toolkit, oldest):
    sources = {
        "numbers": ("aiv_only", kernel_source("add_64") + kernel_source("mul_64")),
        "spoiled": ("mix_aic_1_1", kernel_source("k", before=HELPER)),
        "marked": ("aiv_only", kernel_source("k_mix_aic_v2")),
        "generic": ("mix_aiv_1_0", "template <int n> __global__ __aicore__ void t() {}\ntemplate void t<1>();"),
        "short": ("aiv_only", kernel_source("k", before=argument_size("k", 16))),
        "exact": ("aiv_only", kernel_source("k", before=argument_size("k", 8))),
    }
    npu.kernels(**{name: type_name for name, (type_name, _) in sources.items()})
    for name, (_, text) in sources.items():
        npu.write(f"{name}.cpp", text)
    errors = npu.scons("-k", fails=True).err
    for name, reason in {
        "numbers": "would not load the image: '..._64' and '..._64' end in the same number",
        "spoiled": r"would start it as a mixed 1:2 task, not as a mixed 1:1 task\n.*visible functions: _Z5twicei",
        "marked": "would take the _mix_aic in the entry 'k_mix_aic_v2' for the mark",
        "generic": "would start it as a plain vector task, not as a mixed 0:1 task",
        "short": "would pass 8 bytes, but it takes 16",
    }.items():
        assert re.search(rf"kernels/{name}.o failed .*{reason}", errors), errors
    assert [path.name for path in (npu / A2).glob("kernels/*.o")] == ["exact.o"]
    # The loader of 9.1 has neither of these limits.
    npu.scons("numbers", "spoiled", f"cann={toolkit.root}")


def test_entries_that_share_a_key_keep_their_names_for_a_launch(npu, oldest, monkeypatch):
    npu.write("k.cpp", kernel_source("forward") + kernel_source("backward"))
    npu.manifest("kernels: {k: {sources: k.cpp, type: aiv_only, tiling_keys: [1]}}")
    npu.scons()
    monkeypatch.setenv("ASCEND_HOME_PATH", str(oldest.root))
    recorder = standin.Recorder(oldest.root)
    runtime.load(npu / A2 / "kernels/k.json").launch("backward_1", 1, None)
    assert [call["name"] for call in recorder.calls() if "task" in call] == ["backward_1k"]


def test_a_toolkit_before_8_5_builds_images_and_refuses_launchers(npu, tmp_path):
    root = standin.install(tmp_path / "old", "8").root
    npu.kernels(k="aiv_only")
    npu.scons(f"cann={root}")
    npu.replace("ascend.yaml", "kernels:", "libraries: {ops: {kernels: [k]}}\nkernels:")
    errors = npu.scons(f"cann={root}", fails=True).err
    assert re.match(r"ascend.yaml:3:\d+: error: the launchers of 'k' need CANN >=8.5, but .* is 8.2.RC1", errors)


def test_calls_that_do_nothing_or_hang_are_pointed_out(npu):
    npu.write("prints.cpp", kernel_source("k", 'AscendC::printf("text");'))
    npu.write("asserts.cpp", kernel_source("k", "assert(x);", "#define assert(x)"))
    npu.write("waits.cpp", kernel_source("k", "AscendC::SyncAll();"))
    npu.write("matmul.cpp", kernel_source("k", "REGIST_MATMUL_OBJ(x);", MATMUL))
    npu.manifest("""
        kernels:
          silent: {sources: prints.cpp, type: aiv_only}
          printing: {sources: prints.cpp, type: aiv_only, dump: true}
          fast: {sources: asserts.cpp, type: aiv_only}
          debugged: {sources: asserts.cpp, type: aiv_only, debug: true}
          alone: {sources: waits.cpp, type: aiv_only}
          together: {sources: waits.cpp, type: mix_aiv_1_0}
          uncleared: {sources: matmul.cpp, type: mix_aic_1_2}
    """)
    errors = npu.scons().err
    assert sorted(re.findall(r"^(\S+) (\w+): '(\w+)' \w+ (\w+)", errors, re.MULTILINE)) == [
        ("asserts.cpp:3:", "note", "debugged", "assert"),
        ("matmul.cpp:3:", "warning", "uncleared", "REGIST_MATMUL_OBJ"),
        ("prints.cpp:3:", "note", "silent", "printf"),
        ("waits.cpp:3:", "warning", "alone", "SyncAll"),
    ]
    assert "Give it the type mix_aiv_1_0" in errors


def test_the_layout_header_does_no_arithmetic_on_a_built_in_float(tmp_path):
    """For this target, a clang of the device compiler's age can only store a __bf16."""
    types = ["__bf16", "const volatile short", "unsigned long", "E", "S", "S*", "bool"]
    rows = ", ".join(f"SCONS_ASCEND_LAYOUT({name})" for name in types)
    source = f"""
        enum class E : signed char {{}};
        struct S {{ int a, b; }};
        __attribute__((section(".scons_ascend.rows"))) unsigned rows[] = {{{rows}}};
    """
    header = CHECKOUT / "site_scons/scons_ascend/native/layout.h"
    target = ["--target=aarch64-linux-gnu", "-march=armv8.6-a+bf16"]
    argv = [need("clang++"), *target, "-std=c++17", "-include", header, "-c", "-xc++", "-", "-o", tmp_path / "rows.o"]
    subprocess.run(argv, input=source, text=True, check=True)
    data = read_image((tmp_path / "rows.o").read_bytes(), "rows.o").sections[".scons_ascend.rows"]
    # The kinds are struct, pointer, int, uint, float and bool.
    expected = [(4, 2, 2), (2, 2, 2), (3, 8, 8), (2, 1, 1), (0, 8, 4), (1, 8, 8), (5, 1, 1)]
    assert list(struct.iter_unpack("<3I", data)) == expected
