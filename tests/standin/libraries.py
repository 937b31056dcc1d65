"""The stand-in toolkit's libraries. They are built once for a test run, and have no soname, so one serves many names.

As in the vendor's toolkit, libruntime.so needs the driver's libascend_hal.so, and a simulator does not.
"""

import functools
import subprocess
import tempfile
from pathlib import Path

HERE = Path(__file__).parent
EMPTY_LIBRARIES = (
    "ascendc_acl_stub",
    "c_sec",
    "error_manager",
    "ge_common_base",
    "mmpa",
    "platform",
    "profapi",
    "register",
    "unified_dlog",
)
#: The folders in tools/simulator, by layout. A name that starts with dav_ is an architecture, not a SoC.
SIMULATORS = {
    "8": ("Ascend310P1", "Ascend910B1", "Ascend910_9391"),
    "9": ("Ascend310P1", "Ascend910B1", "Ascend910_9391", "Ascend950PR_9599", "dav_2002", "dav_2201", "dav_3510"),
}


def install(root, host, layout):
    # Each path gets a copy of one of the files that built() returns.
    files = {
        "lib64/libascendcl.so": "libascendcl.so",
        "lib64/libascend_dump.so": "dump",
        "lib64/libacl_op_compiler.so": "op_compiler",
        "lib64/libruntime.so": "runtime",
        f"{host.name}/devlib/libascend_hal.so": "libascend_hal.so",
        ".standin/startup.o": "startup",
    }
    for name in EMPTY_LIBRARIES:
        files[f"lib64/lib{name}.so"] = "empty"
    for name in ("cceprint", "npuchk", "stubreg"):
        files[f"tools/tikicpulib/lib/libcpudebug_{name}.so"] = "empty"
    for simulator in SIMULATORS[layout]:
        files.update(_simulator_files(simulator))

    for path, kind in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_bytes(built()[kind])
    (root / "tools/tikicpulib/lib/include").mkdir()
    (root / "tools/tikicpulib/lib/include/cpu_debug_launch.h").write_text("#pragma once\n")


def _simulator_files(simulator):
    folder = f"tools/simulator/{simulator}/lib"
    files = {f"{folder}/libruntime_camodel.so": "simulator"}
    if simulator.startswith("dav_"):
        files[f"{folder}/libnpu_drv_camodel.so"] = "empty"
        return files
    model = "_pvmodel" if "310P" in simulator else "pem_davinci"
    files[f"{folder}/libnpu_drv.so"] = "empty"
    files[f"{folder}/lib{model}.so"] = "empty"
    files[f"tools/tikicpulib/lib/{simulator}/libcpudebug.so"] = "simulator"
    return files


@functools.cache
def built():
    """Compile the libraries and the start-up object. Return their contents by name."""
    shared = ["-shared", "-s", "-Wl,-z,max-page-size=4096", "-L."]
    other = HERE / "libraries.c"
    recipes = {
        "libascendcl.so": [*shared, "-pthread", HERE / "acl.c", HERE / "loader.c", "-ldl"],
        "libascend_hal.so": [*shared, "-DDRIVER", other],
        "runtime": [*shared, "-DRUNTIME", other, "-lascend_hal", "-ldl"],
        "simulator": [*shared, "-DSIMULATOR", other, "-ldl"],
        "op_compiler": [*shared, "-DOP_COMPILER", other, "-lascendcl"],
        "dump": [*shared, "-DDUMP", other, "-ldl"],
        "empty": [*shared, "-nostdlib", other],
        "startup": ["-c", "-DSTARTUP", other],
    }
    with tempfile.TemporaryDirectory() as folder:
        for name, words in recipes.items():
            subprocess.run(["cc", "-fPIC", "-I", HERE / "include", *words, "-o", name], cwd=folder, check=True)
        return {name: Path(folder, name).read_bytes() for name in recipes}
