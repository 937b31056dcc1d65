"""The package as it is installed, and the project that 'scons-ascend init' writes."""

import re
import sys
import zipfile

import pytest

import standin
from harness import CHECKOUT, need

pytestmark = [pytest.mark.slow, pytest.mark.installs]


def pip(project, *words):
    options = ("--no-build-isolation", "--no-deps", "--no-index", "--no-cache-dir", "--disable-pip-version-check")
    project.command(sys.executable, "-m", "pip", *words, *options, PYTHONPATH=None)


def build_with_installed_package(npu, source, tmp_path):
    site = tmp_path / "site"
    pip(npu, "install", "--no-compile", "--target", site, source)
    npu.environment["PYTHONPATH"] = str(site)
    npu.command(site / "bin/scons-ascend", "init", "../elsewhere")
    npu.root = tmp_path / "elsewhere"
    with (npu / "SConstruct").open("a") as file:
        file.write("print(scons_ascend.__file__, scons_ascend.shipped('toolchains'))\n")
    run = npu.scons("soc=a2,host", "verbose=1", "matmul_relu")
    assert f"{site}/scons_ascend/__init__.py {site}/scons_ascend/toolchains" in run.out
    assert str(CHECKOUT / "site_scons") not in run.out
    (entry,) = npu.description("matmul_relu")["scons_ascend"]["entries"]
    assert entry["symbols"] == {"cube": "matmul_relu_mix_aic", "vec": "matmul_relu_mix_aiv"}
    assert "Ascend910B1" in npu.command(site / "bin/scons-ascend", "socs").out


@pytest.fixture
def toolkit(tmp_path):
    return standin.install(tmp_path / "cann", headers="subset")


def test_a_wheel_has_the_data_and_no_tests_and_builds_a_mixed_kernel(npu, tmp_path):
    pip(npu, "wheel", "--wheel-dir", tmp_path / "dist", CHECKOUT)
    (wheel,) = (tmp_path / "dist").iterdir()
    names = {name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in name}
    package = CHECKOUT / "site_scons"
    data = {f"scons_ascend/toolchains/{file.name}" for file in (CHECKOUT / "toolchains").iterdir()}
    data |= {str(file.relative_to(package)) for file in package.rglob("*.h")}
    assert {"scons_ascend/toolchains/c220.yaml", "scons_ascend/native/cpu/include/kernel_operator.h"} <= data <= names
    assert [name for name in names if not name.startswith("scons_ascend/")] == []
    assert [name for name in names if re.search("(?<!py)test|standin", name)] == []
    build_with_installed_package(npu, wheel, tmp_path)


def test_a_git_url_installs_and_builds_a_mixed_kernel(npu, tmp_path):
    head = npu.command(need("git"), "-c", "safe.directory=*", "-C", CHECKOUT, "rev-parse", "HEAD", fails=None)
    if head.status:
        pytest.skip("this copy of the sources is not a git checkout")
    npu.write("../home/.gitconfig", "[safe]\ndirectory = *\n")
    build_with_installed_package(npu, f"git+{CHECKOUT.as_uri()}@{head.out.strip()}", tmp_path)


def test_init_overwrites_nothing(project, tmp_path):
    mine = {"SConstruct": b"# mine\n", ".gitignore": b"", "kernels/add/add.cpp": b"// mine\n"}
    for name, content in mine.items():
        project.write(name, content)
    (project / "ascend.yaml").symlink_to(tmp_path / "nowhere")
    run = project.cli("init")
    assert {name: (project / name).read_bytes() for name in mine} == mine
    assert not (tmp_path / "nowhere").exists()
    assert "kept  SConstruct, which exists" in run.out
    assert "wrote kernels/add/kernel.yaml" in run.out
    assert "wrote" not in project.cli("init").out
