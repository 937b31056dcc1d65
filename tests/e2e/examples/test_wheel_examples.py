"""The wheel of docs/wheels.md is built, installed, loaded and repaired."""

import sys

import pytest

from frameworks import install_torch, python_module
from manual import replaced, runs, shell, without_install

pytestmark = pytest.mark.slow

MANIFEST = """
    options: {fast: {default: false}}
    libraries:
      _ops: {kind: python, host_sources: ops.cpp, uses: [torch], if: {options: {fast: true}}}
"""
IMPORT = """
try:
    import fastadd
    print(fastadd.ops.__name__, *fastadd._ascend.SOCS)
except ImportError as error:
    print("ImportError:", error)
"""


@runs(
    "wheels.md",
    pyproject="[build-system]",
    install="SCONS_ASCEND_ARGUMENTS",
    loader="_ascend.load",
    mismatch="ImportError",
    publish="scons-ascend repair",
)
def test_the_wheel_loads_only_with_its_torch_and_is_repaired(
    npu, tmp_path, pyproject, install, loader, mismatch, publish
):
    npu.write("pyproject.toml", pyproject.text + '[project]\nname = "fastadd"\nversion = "1.0"\n')
    npu.write("src/fastadd/__init__.py", loader.text)
    npu.write("ops.cpp", python_module("_ops"))
    npu.manifest(MANIFEST)
    install_torch(tmp_path / "built", "2.10.0")
    install_torch(tmp_path / "newer", "2.13.0")
    npu.environment["PYTHONPATH"] += f":{tmp_path / 'built'}"
    shell(npu, install.commands, PIP_TARGET=tmp_path / "site")
    assert (npu / "build/ascend910b1/debug").is_dir()

    def load(torch):
        return npu.command(sys.executable, "-c", IMPORT, PYTHONPATH=f"{tmp_path / 'site'}:{tmp_path / torch}").out

    assert load("built") == "fastadd.ascend910b1._ops ascend910b1 ascend910_9391\n"
    assert load("newer").split() == mismatch.text.split()

    build = "import setuptools.build_meta as back_end; back_end.build_wheel('dist')"
    npu.command(sys.executable, "-c", build, SCONS_ASCEND_ARGUMENTS="fast=1 profile=debug")
    (wheel,) = (npu / "dist").iterdir()
    tags = wheel.name.removeprefix("fastadd-1.0-")
    shell(npu, replaced(without_install(publish.commands), "cp311-cp311-linux_x86_64.whl", tags))
    (repaired,) = (npu / "wheelhouse").iterdir()
    assert "manylinux" in repaired.name
