"""Wheels, editable installs and sdists, with Hatchling and with setuptools."""

import json
import shutil
import sys
import tarfile
import zipfile

import pytest

from frameworks import install_atb, install_torch
from harness import CHECKOUT, Project, kernel_source

pytestmark = pytest.mark.slow

MODULE = """
    #include <Python.h>
    static PyModuleDef module = {PyModuleDef_HEAD_INIT, "NAME", "", -1, nullptr};
    PyMODINIT_FUNC PyInit_NAME() { return PyModule_Create(&module); }
"""
either_back_end = pytest.mark.parametrize("example", ["hatchling", "setuptools"], indirect=True)
with_setuptools = pytest.mark.parametrize("example", ["setuptools"], indirect=True)


@pytest.fixture
def example(request, tmp_path, environment):
    """The example, built by the hooks of this checkout."""
    shutil.copytree(CHECKOUT / "examples/wheel", tmp_path / "example")
    project = Project(tmp_path / "example", environment)
    project.back_end = "hatchling.build"
    if getattr(request, "param", "") == "setuptools":
        project.back_end = "setuptools.build_meta"
        project.replace("pyproject.toml", '["hatchling"', '["setuptools"')
        project.replace("pyproject.toml", '"hatchling.build"', '"setuptools.build_meta"')
    return project


def build(project, what, folder, **options):
    """Call the back end as pip would, which is quicker. Return the wheel or the sdist."""
    code = f"import {project.back_end} as back_end; back_end.build_{what}({str(folder)!r})"
    project.command(sys.executable, "-c", code, **options)
    (path,) = folder.iterdir()
    return path


def pip(project, *words, **options):
    common = ("--no-build-isolation", "--no-deps", "--no-index", "-v")
    return project.command(sys.executable, "-m", "pip", *words, *common, **options)


def use(project, site, code="print(fastadd.add(numpy.arange(300.), numpy.ones(300)).sum())", **options):
    """Import the package in a Python that has neither the checkout nor a library path."""
    start = f"import site, sys, numpy; site.addsitedir({str(site)!r}); sys.modules['scons_ascend'] = None\n"
    options = {"PYTHONPATH": None, "LD_LIBRARY_PATH": None, **options}
    return project.command(sys.executable, "-c", f"{start}import fastadd\n{code}", cwd="..", **options)


@either_back_end
@pytest.mark.installs
def test_the_example_installs_both_ways_and_needs_no_build_folder(example, tmp_path):
    assert "ascend: 3 compiled" in pip(example, "install", "-e", ".", "--target", tmp_path / "editable").text
    again = pip(example, "install", "-e", ".", "--target", tmp_path / "editable", "--upgrade")
    assert "ascend: 0 compiled, 0 from cache, 3 up to date" in again.text
    shutil.rmtree(example / "build")
    assert use(example, tmp_path / "editable").out == "45150.0\n"

    assert "ascend: 0 compiled, 3 from cache" in pip(example, "wheel", ".", "-w", tmp_path / "dist").text
    (wheel,) = (tmp_path / "dist").glob("fastadd-1.0-cp*-cpu_fallback.linux_*.whl")
    pip(example, "install", wheel, "--target", tmp_path / "site")
    names = zipfile.ZipFile(wheel).namelist()
    assert len(names) == len(set(names))
    assert "fastadd/.ascend-files" not in names
    assert use(example, tmp_path / "editable").out == "45150.0\n"
    example.write("csrc/add.cpp", "syntax error")
    assert "csrc/add.cpp" in pip(example, "wheel", ".", "-w", tmp_path / "never", fails=True).text
    assert list((tmp_path / "never").glob("*.whl")) == []
    for name in ("build", "src"):
        shutil.rmtree(example / name)
    assert use(example, tmp_path / "site").out == "45150.0\n"


@pytest.mark.installs
def test_a_package_for_two_socs_names_both_when_asked_for_a_third(example, toolkit, tmp_path):
    example.write("k.cpp", kernel_source("k"))
    example.manifest("kernels: {k: {sources: k.cpp, type: aiv_only}}\nlibraries: {ops: {kernels: k}}")
    example.write("src/fastadd/__init__.py", "from . import _ascend")
    pip(example, "install", ".", "--target", tmp_path / "site", SOC_VERSION="a2,310p", ASCEND_HOME_PATH=toolkit.root)
    code = """
import os
print(*fastadd._ascend.SOCS, *os.listdir(fastadd._ascend.folder("Ascend310P3") + "/lib"))
try:
    fastadd._ascend.load("_ops", "a5")
except ImportError as error:
    print(error)
"""
    assert use(example, tmp_path / "site", code).out.splitlines() == [
        "ascend910b1 ascend310p1 libops.so",
        "fastadd was built for ascend910b1 and ascend310p1, not for a5. "
        "Choose one of its SoCs, or build it again with soc=a5.",
    ]


@pytest.mark.installs
def test_a_project_with_its_own_prefix_variable_gives_a_whole_wheel(example, tmp_path):
    example.write("k.cpp", kernel_source("k"))
    example.manifest("kernels: {k: {sources: k.cpp, type: aiv_only}}")
    example.write(
        "SConstruct",
        """
        import scons_ascend
        env = Environment(tools=[("ascend", {"variable_prefix": "npu_"})], toolpath=[scons_ascend.TOOLPATH])
        env.AscendProject("ascend.yaml")
        print("the project's prefix is", ARGUMENTS["prefix"])
        """,
    )
    arguments = 'arguments = ["npu_soc=host", "prefix=mine"]'
    example.replace("pyproject.toml", 'package = "fastadd"', f'package = "fastadd"\n{arguments}')
    run = pip(example, "wheel", ".", "-w", tmp_path / "dist")
    assert "the project's prefix is mine" in run.text

    (path,) = (tmp_path / "dist").glob("*.whl")
    wheel = zipfile.ZipFile(path)
    assert "fastadd/kernels/k.json" in wheel.namelist()
    (facts,) = json.loads(wheel.read("fastadd/_ascend.json"))
    assert (facts["soc"], facts["folder"]) == ("host", "")
    assert "cpu" not in path.name


@either_back_end
@pytest.mark.parametrize(
    ("line", "told"),
    [
        ('package = "absent"', "Create absent/__init__.py"),
        ("", 'Add package = "name"'),
        ('package = "fastadd"\nargument = []', "unknown key 'argument'"),
    ],
    ids=["no folder", "no key", "unknown key"],
)
def test_a_wheel_without_its_python_package_is_told_what_is_missing(example, line, told):
    example.replace("pyproject.toml", 'package = "fastadd"', line)
    code = f"import {example.back_end} as back_end; back_end.build_wheel('dist')"
    assert told in example.command(sys.executable, "-c", code, fails=True).err


@either_back_end
@pytest.mark.installs
def test_an_isolated_build_of_the_sdist_gives_a_wheel_that_works(example, tmp_path):
    example.write("csrc/binding.cpp", MODULE.replace("NAME", "_ops"))
    example.write("src/fastadd/__init__.py", 'from . import _ascend\nops = _ascend.load("_ops")')
    example.write("build/left-over.o", "")
    sdist = build(example, "sdist", tmp_path / "sdist")
    with tarfile.open(sdist) as archive:
        names = {name.partition("/")[2] for name in archive.getnames()}
    assert {"SConstruct", "ascend.yaml", "csrc/add.cpp"} <= names and "build/left-over.o" not in names

    pip(example, "wheel", CHECKOUT, "-w", tmp_path / "tool")
    isolated = ("--no-deps", "--no-cache-dir", "--find-links", tmp_path / "tool", "--target", tmp_path / "site")
    example.command(sys.executable, "-m", "pip", "install", sdist, *isolated, cwd="..", PYTHONPATH=None)
    assert use(example, tmp_path / "site", "print(fastadd.ops.__name__)").out == "fastadd._ops\n"


@with_setuptools
def test_a_projects_own_extension_and_commands_stay(example, tmp_path):
    example.write("own.c", MODULE.replace("NAME", "own").replace("nullptr", "NULL"))
    example.write(
        "setup.py",
        """
        from setuptools import Extension, setup
        from setuptools.command.build import build

        class OwnBuild(build):
            def run(self):
                super().run()
                open(self.build_lib + "/fastadd/stamp.txt", "w").close()

        setup(ext_modules=[Extension("fastadd.own", ["own.c"])], cmdclass={"build": OwnBuild})
        """,
    )
    example.write("m.cpp", MODULE.replace("NAME", "_m"))
    example.write("src/fastadd/sub/table.txt", "")
    example.write("real/weights.a", "")
    (example / "linked").symlink_to("real")
    (example / "real/top").symlink_to("..")
    example.manifest("""
        socs: [host]
        options: {extra: {}}
        libraries:
          _m: {kind: python, host_sources: m.cpp, install_dir: native, data: linked/*.a, if: {options: {extra: 1}}}
    """)
    example.write("src/fastadd/__init__.py", "from . import _ascend, own")
    wheel = build(example, "wheel", tmp_path / "first", SCONS_ASCEND_ARGUMENTS="extra=1")
    zipfile.ZipFile(wheel).extractall(tmp_path / "site")
    assert use(example, tmp_path / "site", "print(fastadd._ascend.load('_m').__name__)").out == "fastadd.native._m\n"
    assert (tmp_path / "site/fastadd/stamp.txt").exists()
    assert (tmp_path / "site/fastadd/native/linked/weights.a").exists()

    names = zipfile.ZipFile(build(example, "wheel", tmp_path / "second")).namelist()
    assert [name for name in names if "_m." in name or "table.txt" in name] == []

    example.command(sys.executable, "setup.py", "build_ext", "--inplace", SCONS_ASCEND_ARGUMENTS="extra=1")
    assert use(example, example / "src", "print(fastadd._ascend.load('_m').__name__)").out == "fastadd.native._m\n"
    with tarfile.open(build(example, "sdist", tmp_path / "sdist")) as archive:
        names = [name.partition("/")[2] for name in archive.getnames()]
    assert [name for name in names if "weights" in name or "_m." in name] == ["linked/weights.a", "real/weights.a"]


@with_setuptools
@pytest.mark.parametrize(
    ("table", "told"),
    [("[tool.scons_ascend]", "with a hyphen"), ("[tool]\nscons-ascend = true", "'tool.scons-ascend' is no table")],
)
def test_a_table_that_setuptools_would_pass_over_is_an_error(example, table, told):
    example.write("pyproject.toml", f'[project]\nname = "fastadd"\nversion = "1"\n{table}')
    code = "import setuptools.build_meta as back_end; back_end.build_wheel('dist')"
    assert told in example.command(sys.executable, "-c", code, fails=True).err


@pytest.fixture
def torch_wheel(example, toolkit, tmp_path):
    """A wheel for A2 whose module uses torch 2.7.1 and ATB 8.2, both with the new C++ ABI, and the toolkit's ACL."""
    install_torch(tmp_path / "built", "2.7.1")
    atb = install_atb(tmp_path / "nnal", "8.2.RC1")
    example.write("k.cpp", kernel_source("k"))
    example.write("m.cpp", MODULE.replace("NAME", "_ops"))
    example.manifest("""
        socs: [a2]
        kernels: {k: {sources: k.cpp, type: aiv_only}}
        libraries: {_ops: {kind: python, host_sources: m.cpp, kernels: k, uses: [torch, atb]}}
    """)
    example.write("src/fastadd/__init__.py", 'from . import _ascend\nops = _ascend.load("_ops", "a2")')
    example.environment.update(ASCEND_HOME_PATH=toolkit.root, ATB_HOME_PATH=atb / "cxx_abi_1")
    python_path = f"{example.environment['PYTHONPATH']}:{tmp_path / 'built'}"
    return build(example, "wheel", tmp_path / "dist", PYTHONPATH=python_path)


def load(example, tmp_path, toolkit, torch="built", **variables):
    code = """
import sys
try:
    import fastadd
    print("loaded")
except ImportError as error:
    print(error, "torch" in sys.modules)
"""
    variables["PYTHONPATH"] = f"{tmp_path / 'site'}:{tmp_path / torch}"
    variables["LD_LIBRARY_PATH"] = f"{toolkit.root}/lib64:{tmp_path}/nnal/atb/cxx_abi_1/lib"
    return example.command(sys.executable, "-S", "-c", code, cwd="..", **variables).text.strip()


def test_the_loader_names_each_mismatch_before_native_code_loads(example, torch_wheel, toolkit, tmp_path):
    zipfile.ZipFile(torch_wheel).extractall(tmp_path / "site")
    assert load(example, tmp_path, toolkit) == "loaded"
    install_torch(tmp_path / "patched", "2.7.3+cpu")
    assert load(example, tmp_path, toolkit, "patched") == "loaded"

    install_torch(tmp_path / "newer", "2.10.0")
    told = load(example, tmp_path, toolkit, "newer")
    assert told.startswith('fastadd was built against torch 2.7.1, but 2.10.0 is installed. Install "torch==2.7.*", or')
    assert told.endswith(" False")
    told = load(example, tmp_path, toolkit, "newer", SCONS_ASCEND_ALLOW_MISMATCH=1)
    assert told.startswith("loaded") and "RuntimeWarning: fastadd was built against torch 2.7.1" in told

    install_torch(tmp_path / "old-abi", "2.7.1", abi=0)
    assert "a torch with C++ ABI 1, but this one has 0" in load(example, tmp_path, toolkit, "old-abi")
    loading = tmp_path / "site/fastadd/__init__.py"
    text = loading.read_text()
    loading.write_text('from . import _ascend\n_ascend.folder("a2")')
    assert "a torch with C++ ABI 1, but this one has 0" in load(example, tmp_path, toolkit, "old-abi")
    loading.write_text(text)
    assert "needs torch 2.7.1, which is not installed" in load(example, tmp_path, toolkit, "nowhere")
    other_copy = tmp_path / "nnal/atb/cxx_abi_0"
    assert "atb with C++ ABI 1, but this one has 0" in load(example, tmp_path, toolkit, ATB_HOME_PATH=other_copy)

    (tmp_path / "nnal/version.info").write_text("Ascend-cann-atb : 8.10.0")
    assert load(example, tmp_path, toolkit) == "loaded"
    (info,) = toolkit.root.glob("*/ascend_toolkit_install.info")
    info.write_text("version=8.5.0\n")
    assert "against CANN 9.1.0, but 8.5.0 is installed. Install CANN 9.1 or later" in load(example, tmp_path, toolkit)


def test_repair_makes_a_manylinux_wheel_that_bundles_no_toolkit_or_framework(example, torch_wheel, toolkit, tmp_path):
    example.cli("repair", torch_wheel, LD_LIBRARY_PATH=toolkit.root / "lib64")
    (repaired,) = (example / "wheelhouse").glob("fastadd-1.0-*manylinux*.whl")

    def libraries(wheel):
        return [name for name in zipfile.ZipFile(wheel).namelist() if ".so" in name]

    assert libraries(repaired) == libraries(torch_wheel)
    zipfile.ZipFile(repaired).extractall(tmp_path / "site")
    assert load(example, tmp_path, toolkit) == "loaded"
    assert "this is no wheel that says which libraries" in example.cli("repair", "k.cpp", fails=True).err


def test_a_wheel_that_fell_back_to_the_cpu_is_not_repaired(example, tmp_path):
    example.manifest("socs: [a2]\nfallback: host\nlibraries: {empty: {}}")
    wheel = build(example, "wheel", tmp_path / "dist")
    assert "fell back to the CPU" in example.cli("repair", wheel, fails=True).err
