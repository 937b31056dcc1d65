"""Manifests and a toolchain file that a released version read still mean the same."""

import shutil

import pytest

from harness import CHECKOUT, kernel_source

pytestmark = pytest.mark.slow

OUT = "build/own1/trace"
SOURCES = {
    "kernel.cpp": kernel_source("entry"),
    "kernel.py": "",
    "kernel.mlir": "",
    "check.py": "def check(kernel): pass\n",
    "table.in": "#define TABLE 1\n",
    "headers/common.h": "#define COMMON 1\n",
    "outside/include/outside.h": "#define OUTSIDE 1\n",
    "outside/lib/notes.txt": "",
    "base.cpp": "int base() { return 0; }\n",
    "both.cpp": kernel_source("both"),
    "main.cpp": "int base();\nint main() { return base(); }\n",
    "ops.cpp": """
        #include "outside.h"
        #include "table.h"
        #if !defined(FROM_LIBRARY) || !defined(FROM_PACKAGE_FLAGS)
        #error a flag is missing
        #endif
        static_assert(COMMON && OUTSIDE && TABLE && FROM_PACKAGE && _GLIBCXX_USE_CXX11_ABI);
    """,
}
#: What each pass of the kernel 'settings' is given.
ARGUMENTS = """
    -DFROM_DEFAULTS=910_93 -DFROM_DEFAULTS_WHEN -DFROM_PROFILE=1.10 -DFROM_PROFILE_WHEN=0x8000
    -DBARE -DWORD=no -DDTYPE_X=half -DFORMAT_Y=FORMAT_FRACTAL_NZ -DFROM_FLAGS -DFROM_DEVICE_FLAGS
    -O1 -g -DASCENDC_DUMP=1 --cce-auto-sync -DFROM_WHEN
    -DFROM_TYPE=1 -DFROM_COMMAND=seven -DFROM_TOOLCHAIN_FLAGS -DFROM_TOOLCHAIN -DFROM_OPTION
    -DFROM_TOOLCHAIN_SETTINGS=1 -DFROM_TOOLCHAIN_PROFILE=1
"""


@pytest.fixture
def released(npu):
    shutil.copytree(CHECKOUT / "tests/data/released/project", npu.root, dirs_exist_ok=True)
    for path, text in SOURCES.items():
        npu.write(path, text)
    del npu.environment["SOC_VERSION"]
    return npu


def test_settings_from_every_place_reach_the_compiler(released, toolkit):
    assert released.scons("profile=trace", "settings").compiled == ["settings (cube)", "settings (vec)"]
    commands = [call["argv"] for call in toolkit.calls()]
    compiles = [set(argv) for argv in commands if "-c" in argv]
    (cube,) = (words for words in compiles if "--cce-aicore-arch=dav-c220-cube" in words)
    (vec,) = (words for words in compiles if "--cce-aicore-arch=dav-c220-vec" in words)
    for words in (cube, vec):
        assert {*ARGUMENTS.split(), "-DQUOTED=a b", "headers"} - words == set()
        assert {"-DNEVER", "-DFROM_HOST_FLAGS"} & words == set()
        assert any(word.startswith("-cce-auto-sync-log=") for word in words)
    assert "-DFROM_CUBE" in cube - vec
    assert {"-DFROM_VEC", "-DFROM_CORE"} <= vec - cube
    assert any("--no-undefined" in argv for argv in commands)
    assert released.description("settings", OUT)["coreType"] == "OwnMix"
    generated = [file.read_text() for file in (released / OUT).rglob("*.cpp")]
    assert any("// from the toolchain's wrapper" in text for text in generated)


@pytest.mark.slow
def test_every_target_is_built_and_installed(released):
    released.scons("profile=trace", "install", "prefix=installed")
    kernels = sorted(file.stem for file in (released / OUT).glob("kernels/*.bin"))
    assert kernels == ["plain", "settings", "varied.bf16.64", "varied.fp16.128", "varied.fp16.64"]
    entries = released.description("varied.fp16.64", OUT)["kernelList"]
    assert [entry["kernelName"] for entry in entries] == ["entry_1", "entry_16"]
    for path in ("lib/libops.a", "lib/libbase.so", "include/common.h", "share/table/table.h"):
        assert (released / "installed" / path).is_file(), path
    library = (released / "installed/lib/libops.so").read_bytes()
    for text in (b"/opt/own/lib", b"allow_fp32_to_fp16", b"disable", b"aclrtlaunch_entry"):
        assert text in library
    released.command(released / "installed/bin/demo")


def test_the_names_of_the_chip_are_known(released):
    assert released.scons("soc=own-second", "plain").linked == ["plain.bin"]
    assert (released / "build/own2/release/kernels/plain.bin").is_file()
    assert "Write Own2 for the Own chip (own)." in released.scons("soc=own0", fails=True).err


def test_the_matrix_gives_its_jobs(released):
    jobs = released.cli("matrix", "--json").json["include"]
    assert [(job["arch"], job["soc"], job.get("python")) for job in jobs] == [
        ("X64", "own", None),
        ("ARM64", "own", "3.10"),
        ("ARM64", "a2", "3.10"),
    ]
