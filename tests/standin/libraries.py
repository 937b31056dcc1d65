"""The stand-in toolkit's libraries. They are built once for a test run, and have no soname, so one serves many names.

As in the vendor's toolkit, libruntime.so needs the driver's libascend_hal.so, and a simulator does not.
"""

import functools
import subprocess
import tempfile
from pathlib import Path

HERE = Path(__file__).parent
EMPTY = (
    *("ascend_dump", "ascendc_acl_stub", "c_sec", "error_manager", "ge_common_base", "mmpa"),
    *("platform", "profapi", "register", "unified_dlog"),
)
SIMULATED = {"8": ("Ascend310P1", "Ascend910B1", "Ascend910_9391")}
SIMULATED["9"] = (*SIMULATED["8"], "Ascend950PR_9599", "dav_2002", "dav_2201", "dav_3510")


def install(root, host, layout):
    files = {
        "lib64/libascendcl.so": "libascendcl.so",
        "lib64/libacl_op_compiler.so": "op_compiler",
        "lib64/libruntime.so": "runtime",
        f"{host.name}/devlib/libascend_hal.so": "libascend_hal.so",
        ".standin/startup.o": "startup",
        **{f"lib64/lib{name}.so": "empty" for name in EMPTY},
        **{f"tools/tikicpulib/lib/libcpudebug_{name}.so": "empty" for name in ("cceprint", "npuchk", "stubreg")},
    }
    for soc in SIMULATED[layout]:
        is_arch = soc.startswith("dav_")
        models = ["npu_drv_camodel"] if is_arch else ["npu_drv", "_pvmodel" if "310P" in soc else "pem_davinci"]
        files[f"tools/simulator/{soc}/lib/libruntime_camodel.so"] = "simulator"
        files |= {f"tools/simulator/{soc}/lib/lib{name}.so": "empty" for name in models}
        files |= {} if is_arch else {f"tools/tikicpulib/lib/{soc}/libcpudebug.so": "simulator"}
    for path, kind in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_bytes(built()[kind])
    (root / "tools/tikicpulib/lib/include").mkdir()
    (root / "tools/tikicpulib/lib/include/cpu_debug_launch.h").write_text("#pragma once\n")


@functools.cache
def built():
    shared, other = ["-shared", "-s", "-Wl,-z,max-page-size=4096", "-L."], HERE / "libraries.c"
    recipes = {
        "libascendcl.so": [*shared, "-pthread", HERE / "acl.c", "-ldl"],
        "libascend_hal.so": [*shared, "-DDRIVER", other],
        "runtime": [*shared, "-DRUNTIME", other, "-lascend_hal", "-ldl"],
        "simulator": [*shared, "-DSIMULATOR", other, "-ldl"],
        "op_compiler": [*shared, "-DOP_COMPILER", other, "-lascendcl"],
        "empty": [*shared, "-nostdlib", other],
        "startup": ["-c", "-DSTARTUP", other],
    }
    with tempfile.TemporaryDirectory() as folder:
        for name, words in recipes.items():
            subprocess.run(["cc", "-fPIC", "-I", HERE / "include", *words, "-o", name], cwd=folder, check=True)
        return {name: Path(folder, name).read_bytes() for name in recipes}
