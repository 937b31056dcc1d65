"""Libraries and programs: host sources, linking, outside packages and precompiled headers."""

import shutil
import subprocess
import sysconfig

import pytest

from harness import HOST, need

pytestmark = pytest.mark.slow

SUFFIX = sysconfig.get_config_var("EXT_SUFFIX")


@pytest.fixture
def host(project):
    project.environment["SOC_VERSION"] = "host"
    return project


def output_of(*argv):
    return subprocess.run(argv, capture_output=True, text=True, check=True, env={}).stdout


def test_shared_and_static_libraries_reuse_one_object_and_programs_run_after_a_move(host, tmp_path):
    host.write("base.c", "int base(void) { int class = 40; return class; }")
    host.write("ops.cpp", 'extern "C" int base();\nint answer() { return base() + EXTRA; }')
    host.write("main.cpp", '#include <cstdio>\nint answer();\nint main() { std::printf("%d %s", answer(), WORD); }')
    host.manifest("""
        defaults: {flags: [-mllvm, -cce-aicore-addr-transform, --cce-auto-sync]}
        libraries:
          base: {kind: static, host_sources: base.c}
          ops: {kind: [shared, static], host_sources: ops.cpp, libraries: [base], defines: {EXTRA: 2}}
          again: {kind: static, host_sources: ops.cpp, libraries: [base], defines: {EXTRA: 2}}
          elsewhere: {socs: [a5], host_sources: absent.cpp}
        programs:
          demo:
            host_sources: main.cpp
            libraries: [ops, elsewhere]
            when: {files: main.cpp, defines: {WORD: '"$ORIGIN; a b"'}}
          still: {host_sources: main.cpp, libraries: [again], defines: {WORD: '"$ORIGIN; a b"'}}
    """)
    run = host.scons("cache=disable")
    assert sorted(step.split()[-1] for step in run.ran("compile")) == ["base.c", "main.cpp", "ops.cpp"]
    assert host.scons().steps == []
    archive = (host / f"{HOST}/lib/libops.a").read_bytes()
    shutil.move(host / "build", tmp_path / "moved")
    for program in ("demo", "still"):
        assert output_of(tmp_path / "moved/host/release/bin" / program) == "42 $ORIGIN; a b"
    host.scons("cache=disable", "ops")
    assert (host / f"{HOST}/lib/libops.a").read_bytes() == archive


@pytest.mark.parametrize("library", ["libops.so", "libops.a"])
def test_the_acl_options_of_an_installed_library_need_only_installed_files(host, library):
    host.manifest("libraries: {ops: {kind: [shared, static], acl_options: true}}")
    host.scons("install", "prefix=out")
    shutil.rmtree(host / "build")
    source = """
        #include "ops_acl_options.h"
        int main() { return ops_acl_options_init() || ops_acl_options_before_op(); }
    """
    host.write("main.cpp", source)
    include_flags = ["-Iout/include", "-Iout/share/scons-ascend/host"]
    host.command("g++", "-std=c++17", *include_flags, "main.cpp", f"out/lib/{library}", "-o", "demo")
    assert host.command("./demo", LD_LIBRARY_PATH="out/lib").err == ""
    run = host.command("./demo", LD_LIBRARY_PATH="out/lib", ACL_OP_INIT_MODE="2", fails=True)
    assert run.err.startswith("ops: error: ACL_OP_INIT_MODE=2 forbids")


def test_a_failed_compile_leaves_no_old_library_or_program_and_installs_nothing(host):
    host.write("ops.cpp", "int answer() { return 1; }")
    host.write("main.cpp", "int answer();\nint main() { return answer(); }")
    host.manifest(
        "libraries: {ops: {host_sources: ops.cpp}}\nprograms: {demo: {host_sources: main.cpp, libraries: ops}}"
    )
    host.scons()
    host.write("ops.cpp", "int answer() { return nothing; }")
    assert "ops.cpp:1:" in host.scons("install", "prefix=out", fails=True).err
    assert host.outputs() == {}
    assert not (host / "out").exists()


def test_a_library_with_nothing_for_this_soc_still_links(host):
    host.write("k.cpp", "")
    host.write("main.cpp", "int main() {}")
    host.manifest("""
        kernels: {k: {sources: k.cpp, type: aiv_only, socs: [a2]}}
        libraries: {ops: {kernels: [k]}}
        programs: {demo: {host_sources: main.cpp, libraries: ops}}
    """)
    assert sorted(host.scons().linked) == ["demo", "libops.so"]


def test_an_outside_archive_named_by_link_flags_is_a_dependency(host):
    def make_archive(value):
        host.write("ext/x.cpp", f"int x() {{ return {value}; }}")
        host.command("g++", "-c", "x.cpp", cwd="ext")
        host.command("ar", "rcs", "libx.a", "x.o", cwd="ext")

    host.write("main.cpp", '#include <cstdio>\nint x();\nint main() { std::printf("%d", x()); }')
    host.manifest("programs: {demo: {host_sources: main.cpp, link_flags: [-Lext, -lx]}}")
    for value in (1, 2):
        make_archive(value)
        assert host.scons().linked == ["demo"]
        assert output_of(host / f"{HOST}/bin/demo") == str(value)


def test_a_plain_scons_program_can_link_our_library(host):
    host.write("ops.cpp", "int answer() { return 7; }")
    host.write("main.cpp", "int answer();\nint main() { return answer() - 7; }")
    host.sconstruct(f"""
        ops = env.AscendLibrary("ops", host_sources="ops.cpp", kind="static")
        env.AscendProgram("ours", host_sources="main.cpp", libraries=[ops])
        Environment().Program("theirs", "main.cpp", LIBS=["ops"], LIBPATH=["{HOST}/lib"])
    """)
    host.scons("theirs")
    host.command("./theirs")
    assert host.scons("ours").linked == ["ours"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("libraries: {a: {libraries: b}, b: {libraries: a}}", "libraries depend on each other: a -> b -> a"),
        ("libraries: {ops: {}}\nprograms: {p: {libraries: opps}}", "Did you mean 'ops'?"),
        ("libraries: {m: {kind: python}}\nprograms: {p: {libraries: m}}", "cannot link the Python module 'm'"),
        ("programs: {p: {}}", "'p' has no sources"),
        ("libraries: {a: {uses: [torchnpu]}}", "Did you mean 'torch_npu'"),
        ("libraries: {a: {uses: [atb]}}", "set ATB_HOME_PATH"),
    ],
)
def test_mistakes(host, text, message):
    host.manifest(text)
    run = host.scons(fails=True)
    assert run.err.startswith("ascend.yaml:")
    assert message in run.err


def fake_package(host, folder, name, library, init=""):
    host.write(f"{folder}/{name}/__init__.py", init)
    host.write(f"{folder}/{name}/include/{name}.h", f'extern "C" int {name}_value();')
    for each in library:
        body = f"int {name}_value(void) {{ return 5; }}" if each == name else ""
        (host / f"{folder}/{name}/lib").mkdir(exist_ok=True)
        host.command("gcc", "-shared", "-fPIC", "-xc", "-", "-o", f"{folder}/{name}/lib/lib{each}.so", stdin=body)


def test_torch_is_found_anew_and_never_imported_when_nothing_changed(host, tmp_path):
    log = tmp_path / "imports"
    init = f"open({str(log)!r}, 'a').write('x')\nclass _C: _GLIBCXX_USE_CXX11_ABI = False\n"
    fake_package(host, "../first", "torch", ["torch", "torch_cpu", "c10"], init)
    fake_package(host, "../first", "torch_npu", ["torch_npu"])
    host.write(
        "m.cpp",
        """
        #include <Python.h>
        #include <torch.h>
        #include <torch_npu.h>
        static_assert(_GLIBCXX_USE_CXX11_ABI == 0);
        int TORCH_EXTENSION_NAME = torch_value() + torch_npu_value();
    """,
    )
    host.manifest("libraries: {m: {kind: python, host_sources: m.cpp, uses: [torch_npu]}}")
    path = host.environment["PYTHONPATH"]
    assert host.scons(PYTHONPATH=f"{path}:{tmp_path}/first").linked == [f"m{SUFFIX}"]
    dynamic = output_of(need("readelf"), "-d", host / f"{HOST}/lib/m{SUFFIX}")
    assert ["libtorch_npu.so" in dynamic, "libtorch.so" in dynamic, str(tmp_path) in dynamic] == [True, True, False]
    assert host.scons(PYTHONPATH=f"{path}:{tmp_path}/first").steps == []
    assert log.read_text() == "x"

    (tmp_path / "first").rename(tmp_path / "second")
    assert host.scons(PYTHONPATH=f"{path}:{tmp_path}/second").steps == []
    host.replace("../second/torch/__init__.py", "False", "True ")
    assert "static assertion failed" in host.scons(PYTHONPATH=f"{path}:{tmp_path}/second", fails=True).err
    assert "'torch_npu' is not installed" in host.scons(fails=True).err


def test_a_project_defines_its_own_package_and_abis_must_agree(host, tmp_path):
    fake_package(host, "../nnal", "atb", ["atb"])
    (tmp_path / "nnal/atb").rename(tmp_path / "nnal/cxx_abi_1")
    fake_package(host, "third", "own", ["own"])
    host.write("main.cpp", "#include <own.h>\n#include <atb.h>\nint main() { return own_value() - atb_value() + OWN; }")
    manifest = """
        uses:
          own: {folders: [third/own], include_dirs: "{root}/include", library_dirs: "{root}/lib", libraries: own,
                defines: {OWN: 0}, abi: ABI}
        programs:
          demo: {host_sources: main.cpp, uses: [own, atb], rpath: ["$ORIGIN/../../../../third/own/lib"]}
    """
    host.environment["ATB_HOME_PATH"] = str(tmp_path / "nnal/cxx_abi_1")
    host.manifest(manifest.replace("ABI", "1"))
    host.scons()
    host.command(f"{HOST}/bin/demo", LD_LIBRARY_PATH=tmp_path / "nnal/cxx_abi_1/lib")
    host.manifest(manifest.replace("ABI", "0"))
    assert "has C++ ABI 0 but 'atb'" in host.scons(fails=True).err


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_a_precompiled_header_is_used_tracked_and_done_without_when_refused(host, compiler, tmp_path):
    # The wrapper spoils the precompiled file just before it is used, once told to.
    spoil = tmp_path / "spoil"
    script = f"#!/bin/sh\n[ -e {spoil} ] && for f in build/*/*/obj/*/*.gch; do echo junk >$f; done\n"
    script += f'exec {need(compiler)} "$@"\n'
    host.write("cxx", script).chmod(0o755)
    host.environment["CXX"] = str(host / "cxx")
    host.write("all.h", '#include <cstdio>\n#include "value.h"\n')
    host.write("value.h", "#define VALUE 1\n")
    host.write("main.cpp", 'int main() { std::printf("%d", VALUE); }')
    host.manifest("programs: {demo: {host_sources: main.cpp, precompiled_header: all.h}}")
    run = host.scons()
    assert (run.ran("precompile"), run.err) == (["demo all.h"], "")
    assert host.scons().steps == []
    host.write("value.h", "#define VALUE 2\n")
    assert host.scons().err == ""
    assert output_of(host / f"{HOST}/bin/demo") == "2"
    shutil.rmtree(host / "build")
    assert host.scons().compiled == []

    spoil.touch()
    host.replace("main.cpp", "VALUE", "VALUE + 1")
    assert "refused the precompiled all.h" in host.scons().err
    assert output_of(host / f"{HOST}/bin/demo") == "3"
