"""Fixtures. Each test has its own home and cache folder, and sees nothing of a toolkit that the machine may have."""

import os

import pytest

import standin
from harness import Project

_AMBIENT = (
    "ASCEND_",
    "SCONS_ASCEND_",
    "ACL_",
    "PYASC_",
    "SOC_VERSION",
    "MAX_JOBS",
    "SCONSFLAGS",
    "CXX",
    "CFLAGS",
    "CPPFLAGS",
    "LDFLAGS",
    "CPATH",
    "CPLUS_",
)


@pytest.fixture(scope="session")
def model_cache(request, tmp_path_factory):
    """Where all tests keep the machine model, which takes seconds to compile. It lasts from run to run."""
    if hasattr(request.config, "cache"):
        return request.config.cache.mkdir("machine-model")
    return tmp_path_factory.mktemp("machine-model")


@pytest.fixture(scope="session")
def make_environment(model_cache):
    """Gives the variables for commands whose home and cache are in a folder."""

    def make(folder):
        variables = {name: value for name, value in os.environ.items() if not name.startswith(_AMBIENT)}
        variables.pop("PYTHONDONTWRITEBYTECODE", None)
        variables["SCONS_ASCEND_SYSROOT"] = str(folder / "system")
        variables["SCONS_ASCEND_MODEL_CACHE_DIR"] = str(model_cache)
        (folder / "home").mkdir()
        return {**variables, "HOME": str(folder / "home"), "SCONS_ASCEND_CACHE_DIR": str(folder / "cache")}

    return make


@pytest.fixture
def environment(tmp_path, make_environment):
    return make_environment(tmp_path)


@pytest.fixture
def project(tmp_path, environment):
    """An empty project with no toolkit."""
    return Project(tmp_path / "project", environment)


@pytest.fixture
def toolkit(tmp_path):
    return standin.install(tmp_path / "cann")


@pytest.fixture
def npu(project, toolkit):
    """An empty project that builds for A2 with the stand-in toolkit."""
    project.environment.update(ASCEND_HOME_PATH=str(toolkit.root), SOC_VERSION="Ascend910B1")
    return project


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    """In CI everything is installed, so a skipped test is a failed one."""
    report = yield
    if report.skipped and os.environ.get("SCONS_ASCEND_NO_SKIPS"):
        report.outcome = "failed"
        report.longrepr = f"skipped, which CI does not allow: {report.longrepr}"
    return report
