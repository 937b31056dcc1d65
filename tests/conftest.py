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
    "CPATH",
    "CPLUS_",
)


@pytest.fixture
def environment(tmp_path):
    variables = {name: value for name, value in os.environ.items() if not name.startswith(_AMBIENT)}
    variables.pop("PYTHONDONTWRITEBYTECODE", None)
    variables["SCONS_ASCEND_SYSROOT"] = str(tmp_path / "system")
    (tmp_path / "home").mkdir()
    return {**variables, "HOME": str(tmp_path / "home"), "SCONS_ASCEND_CACHE_DIR": str(tmp_path / "cache")}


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
