"""Put the operator tools at the vendor's places."""

import functools
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).parent
SUBSET = HERE.parents[2] / "site_scons/scons_ascend/native/operator"
WITHOUT_CACHES = shutil.ignore_patterns("__pycache__")
#: The chip through which each family is built: the family, and the architecture of its cores.
CHIPS = {
    "Ascend310B1": ("Ascend310B", "m300"),
    "Ascend310P3": ("Ascend310P", "m200"),
    "Ascend910A": ("Ascend910", "c100"),
    "Ascend910B1": ("Ascend910B", "c220"),
    "Ascend910_9391": ("Ascend910_93", "c220"),
    "Ascend950PR_9599": ("Ascend950", "c310"),
}
#: These headers of the subset get our header of the same name added to their ends.
EXTENDED_HEADERS = ("register/op_def_registry.h", "register/op_impl_registry.h", "register/tilingdata_base.h")
#: With the vendor's headers, an object that calls one of these functions has its symbol.
NEVER_INLINED = {
    "scons_ascend/operator/definition.h": "OpAICoreDef& SetTiling(",
    "scons_ascend/operator/registry.h": "OpImplRegisterV2& Tiling(",
}
TEMPLATE_HEADER = "ascendc/host_api/tiling/template_argument.h"

OP_BUILD = """\
#!{python} -IS
import os, sys
root = os.path.realpath(__file__ + "/../../..")
sys.dont_write_bytecode = True
sys.path.insert(0, root + "/.standin")
from opbuild.main import main
main(root)
"""

ASC_OPC = """\
#!/bin/bash
packages="$(dirname "$(realpath "$0")")/../../python/site-packages"
export PYTHONPATH="$packages:$PYTHONPATH"
exec ${HI_PYTHON:-python3} -B "$packages/asc_opc_tool/opc.py" "$@"
"""


def install(root, host):
    _install_programs(root, host)
    _install_headers(root, host)
    for name, content in _libraries().items():
        (root / "lib64" / name).write_bytes(content)
    (host / "data/platform_config").mkdir(parents=True)
    for chip, (family, architecture) in CHIPS.items():
        (host / f"data/platform_config/{chip}.ini").write_text(_platform_file(chip, family, architecture))


def _platform_file(chip, family, architecture):
    text = f"[version]\nSoC_version={chip}\nShort_SoC_version={family}\n"
    if architecture in ("c220", "c310"):
        return text + f"CCEC_AIC_version=dav-{architecture}-cube\nCCEC_AIV_version=dav-{architecture}-vec\n"
    return text + f"CCEC_AIC_version=dav-{architecture}\n"


def _install_programs(root, host):
    folders = {
        "opbuild": root / ".standin/opbuild",
        "fwk_modules": host / "tikcpp/ascendc_kernel_cmake/fwk_modules",
        "asc_opc_tool": root / "python/site-packages/asc_opc_tool",
        "asc_op_compile_base": root / "python/site-packages/asc_op_compile_base",
    }
    for name, folder in folders.items():
        shutil.copytree(HERE / name, folder, ignore=WITHOUT_CACHES)
    _write_program(root / "tools/opbuild/op_build", OP_BUILD.format(python=os.path.realpath(sys.executable)))
    _write_program(host / "bin/asc_opc", ASC_OPC)
    for link in (root / "bin/asc_opc", root / "compiler/bin/asc_opc"):
        link.parent.mkdir(exist_ok=True)
        link.symlink_to(os.path.relpath(host / "bin/asc_opc", link.parent))


def _write_program(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(0o755)


def _install_headers(root, host):
    include = root / "include"
    shutil.copytree(SUBSET / "include", include, dirs_exist_ok=True)
    (include / TEMPLATE_HEADER).rename(include / "standin_host_template_keys.h")
    shutil.copytree(HERE / "include", include, dirs_exist_ok=True)
    for name in EXTENDED_HEADERS:
        (include / name).write_text((SUBSET / "include" / name).read_text() + (HERE / "include" / name).read_text())
    for name, declaration in NEVER_INLINED.items():
        before, after = (include / name).read_text().split(declaration)
        (include / name).write_text(f"{before}__attribute__((noinline)) {declaration}{after}")
    with open(host / "asc/include/kernel_operator.h", "a") as header:
        header.write((HERE / "native/kernel_macros.h").read_text())


@functools.cache
def _libraries():
    """Compile the libraries, and return their contents by name."""
    native = HERE / "native"
    shared = ["cc", "-shared", "-fPIC", "-s", "-I", HERE / "include"]
    registry = ["c++", "-std=c++17", "-fPIC", "-fvisibility=hidden", "-D_GLIBCXX_USE_CXX11_ABI=0"]
    registry += ["-I", SUBSET / "include", "-I", SUBSET / "src", "-I", HERE / "include"]
    commands = [
        [*shared, native / "register.c", "-ldl", "-o", "libregister.so"],
        [*shared, native / "nnopbase.c", "-o", "libnnopbase.so"],
        [*shared, "-x", "c", os.devnull, "-o", "libexe_graph.so"],
        [*registry, "-c", native / "registry.cpp", "-o", "registry.o"],
        ["ar", "rcsD", "librt2_registry.a", "registry.o"],
    ]
    with tempfile.TemporaryDirectory() as folder:
        for command in commands:
            subprocess.run(command, cwd=folder, check=True)
        built = {path.name: path.read_bytes() for path in Path(folder).glob("lib*")}
    # A library of definitions links only the first of the two archives, and others may link only the second.
    built["libtiling_api.a"] = built["librt2_registry.a"]
    for name in ("graph", "graph_base", "metadef", "opp_registry", "ops_base", "ascendalog"):
        built[f"lib{name}.so"] = built["libexe_graph.so"]
    return built
