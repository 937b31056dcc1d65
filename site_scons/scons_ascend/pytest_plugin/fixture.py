"""The object that a test gets as ``ascend``."""

from __future__ import annotations

import os
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import pytest

from scons_ascend.cli.current_project import find_root
from scons_ascend.errors import AscendError
from scons_ascend.formats.run_file import RunFile
from scons_ascend.pytest_plugin.builds import Builds
from scons_ascend.pytest_plugin.surroundings import Surroundings
from scons_ascend.runtime import Kernel, Package, Program, load, load_package
from scons_ascend.runtime.runnable import Runnable

Loaded = TypeVar("Loaded", bound=Runnable)

# pytest then reports a skip or a failure at the test's own line.
__tracebackhide__ = True

_WARNING = "ascend: warning: "


class Ascend:
    """Each method builds its target if this run has not, and returns a new object for it."""

    def __init__(self, config: pytest.Config, folders: pytest.TempPathFactory, surroundings: Surroundings) -> None:
        self._config = config
        self._folders = folders
        self._surroundings = surroundings
        words = dict(word.split("=", 1) for word in config.getoption("ascend"))
        self._builds = Builds(_folder_of_the_run(config, folders) / "scons-ascend", words)

    def kernel(self, name: str) -> Kernel:
        return self._load("kernel", name, load)

    def package(self, name: str) -> Package:
        return self._load("package", name, load_package)

    def program(self, name: str) -> Program:
        return self._load("program", name, Program)

    def _load(self, kind: str, name: str, loader: Callable[[str], Loaded]) -> Loaded:
        built = self._built(kind, name)
        loaded = loader(built.path)
        loaded.folder = self._folders.mktemp(name)
        loaded.variables.update(built.variables)
        if not built.tolerates_hazards:
            loaded.variables["SCONS_ASCEND_STRICT_HAZARDS"] = "1"
        return loaded

    def _built(self, kind: str, name: str) -> RunFile:
        # Another build of the project may be waiting for the device, and ours would wait for that build.
        self._surroundings.leave()
        try:
            built, log = self._builds.of(self._project_root(), kind, name)
            if built and built.path:
                # ACL and an operator's host code take their variables from this process. A program has its own.
                self._surroundings.add({} if kind == "program" else built.variables, built.uses_device)
        finally:
            self._surroundings.enter()

        if built is None:
            pytest.fail(f"the {kind} '{name}' could not be built\n{log}", pytrace=False)
        for line in log.splitlines():
            # These are about the command line. pytest would hide them if the test passes.
            if line.startswith(_WARNING):
                warnings.warn(line.removeprefix(_WARNING), stacklevel=3)
        if built.skipped:
            pytest.skip(f"the {kind} '{name}' {built.why_skipped}")
        return built

    def _project_root(self) -> str:
        """Seek the SConstruct from the running test's file upwards, and then from where pytest was started."""
        test_file, _, _ = os.environ.get("PYTEST_CURRENT_TEST", "").partition("::")
        started_in = self._config.invocation_params.dir
        for folder in (self._config.rootpath / os.path.dirname(test_file), started_in):
            if root := find_root(os.path.abspath(folder)):
                return root
        fix = "Run pytest inside a project. 'scons-ascend init' writes one."
        raise AscendError(f"there is no SConstruct above {test_file}, nor in {started_in} or above it", fix=fix)


def _folder_of_the_run(config: pytest.Config, folders: pytest.TempPathFactory) -> Path:
    """xdist gives each worker a temporary folder inside that of the run."""
    is_worker = hasattr(config, "workerinput")
    return folders.getbasetemp().parent if is_worker else folders.getbasetemp()
