"""Finds this package's build for a chip.

scons-ascend copies this file into the package as ``_ascend.py``. It lists the builds in ``_ascend.json``.
"""

from __future__ import annotations

import ctypes
import importlib
import json
import os
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

_OPERATOR_PATH_VARIABLE = "ASCEND_CUSTOM_OPP_PATH"


class _Build(NamedTuple):
    soc: str
    #: The subfolder of the package that holds it. It is empty if there is only one build.
    folder: str
    #: The names of all the SoCs that can run it.
    runs_on: list[str]


def _read_builds() -> list[_Build]:
    entries = json.loads(Path(__file__).with_name("_ascend.json").read_bytes())
    return [_Build(**entry) for entry in entries]


_BUILDS = _read_builds()

#: The SoCs that the package was built for.
SOCS: list[str] = [build.soc for build in _BUILDS]


def load(module: str, soc: str | None = None) -> ModuleType:
    """Import a compiled module for ``soc``, else SOC_VERSION, else this machine's chip, else the only build."""
    operator_packages(soc)
    parts = (__package__, _build_for(soc).folder, module)
    return importlib.import_module(".".join(part for part in parts if part))


def folder(soc: str | None = None) -> str:
    """Return the folder that holds ``lib`` and ``kernels`` for a SoC, chosen as in ``load``."""
    return os.path.join(os.path.dirname(__file__), _build_for(soc).folder)


def operator_packages(soc: str | None = None) -> dict[str, str]:
    """Return the folder of each operator package by its name, and let CANN find them.

    CANN reads the variable once, so call this, or ``load``, before the first operator runs.
    """
    packages = {}
    for parent in (os.path.dirname(__file__), folder(soc)):
        packages.update({path.name: str(path) for path in sorted(Path(parent).glob("vendors/*/"))})
    if packages and _build_for(soc).soc != "host":
        others = os.environ.get(_OPERATOR_PATH_VARIABLE, "").split(os.pathsep)
        folders = dict.fromkeys([*packages.values(), *filter(None, others)])
        os.environ[_OPERATOR_PATH_VARIABLE] = os.pathsep.join(folders)
    return packages


def _build_for(soc: str | None) -> _Build:
    name = soc or os.environ.get("SOC_VERSION") or _chip_of_this_machine()
    if not name:
        return _default_build()
    name = name.lower()
    for build in _BUILDS:
        if build.soc == name:
            return build
    for build in _BUILDS:
        if name in build.runs_on or f"ascend{name}" in build.runs_on:
            return build
    raise _no_build(f"not for {name}")


def _default_build() -> _Build:
    """Return the build for the CPU, or else the only one."""
    for build in _BUILDS:
        if build.soc == "host":
            return build
    if len(_BUILDS) == 1:
        return _BUILDS[0]
    raise _no_build("and nothing says which to use; set SOC_VERSION")


def _no_build(reason: str) -> ImportError:
    return ImportError(f"{__package__} was built for {' and '.join(SOCS)}, {reason}")


def _chip_of_this_machine() -> str:
    """Ask the vendor's runtime. Return an empty text if it is not installed, or not needed."""
    if SOCS == ["host"]:
        return ""
    try:
        get_soc_name = ctypes.CDLL("libascendcl.so").aclrtGetSocName
    except (OSError, AttributeError):
        return ""
    get_soc_name.restype = ctypes.c_char_p
    name: bytes = get_soc_name() or b""
    return name.decode()
