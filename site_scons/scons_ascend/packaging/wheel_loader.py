"""Finds this package's build for a chip, and checks that this machine can load it.

scons-ascend copies this file into the package as ``_ascend.py``. It lists the builds in ``_ascend.json``.
"""

from __future__ import annotations

import ctypes
import importlib
import importlib.util
import json
import os
import re
import warnings
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

_OPERATOR_PATH_VARIABLE = "ASCEND_CUSTOM_OPP_PATH"
_OVERRIDE_VARIABLE = "SCONS_ASCEND_ALLOW_MISMATCH"


class Requirement(NamedTuple):
    """A framework or the toolkit, as it was at build time, and how to find it on another machine."""

    name: str
    #: Each of these two is empty if it is not known.
    version: str
    abi: str
    python_package: str
    #: The environment variables that may name its folder.
    variables: list[str]
    #: For each file that may state its version, from its folder: a pattern whose first group is the version.
    version_files: dict[str, str]


class _Build(NamedTuple):
    soc: str
    #: The subfolder of the package that holds it. It is empty if there is only one build.
    folder: str
    #: The names of all the SoCs that can run it.
    runs_on: list[str]
    #: The toolkit and the frameworks, each with the fields of a Requirement.
    cann: dict[str, Any] | None
    frameworks: list[dict[str, Any]]
    #: The "folder" and the "frameworks" of each compiled module.
    modules: dict[str, dict[str, Any]]


@cache
def _builds() -> list[_Build]:
    entries = json.loads(Path(__file__).with_name("_ascend.json").read_bytes())
    return [_Build(*(entry[field] for field in _Build._fields)) for entry in entries]


def _socs() -> list[str]:
    return [build.soc for build in _builds()]


def __getattr__(name: str) -> list[str]:
    """``SOCS`` lists the SoCs that the package was built for."""
    if name == "SOCS":
        return _socs()
    raise AttributeError(name)


def load(module: str, soc: str | None = None) -> ModuleType:
    """Import a compiled module for ``soc``, else SOC_VERSION, else this machine's chip, else the only build."""
    operator_packages(soc)
    build = _build_for(soc)
    facts = build.modules.get(module, {"folder": os.curdir, "frameworks": []})
    _check_frameworks([Requirement(**fields) for fields in facts["frameworks"]])
    parts = (__package__, build.folder, *Path(facts["folder"]).parts, module)
    return importlib.import_module(".".join(part for part in parts if part))


def folder(soc: str | None = None) -> str:
    """Return the folder that holds ``lib`` and ``kernels`` for a SoC, chosen as in ``load``."""
    build = _build_for(soc)
    _check_toolkit(build)
    requirements = [Requirement(**fields) for fields in build.frameworks]
    # The package may have libraries for several frameworks, of which a user needs only one.
    _check_frameworks([requirement for requirement in requirements if _installed_folder(requirement)])
    return _folder_of(build)


def operator_packages(soc: str | None = None) -> dict[str, str]:
    """Return the folder of each operator package by its name, and let CANN find them.

    CANN reads the variable once, so call this, or ``load``, before the first operator runs.
    """
    build = _build_for(soc)
    _check_toolkit(build)
    packages = {}
    for parent in (os.path.dirname(__file__), _folder_of(build)):
        packages.update({path.name: str(path) for path in sorted(Path(parent).glob("vendors/*/"))})
    if packages and build.soc != "host":
        others = os.environ.get(_OPERATOR_PATH_VARIABLE, "").split(os.pathsep)
        folders = dict.fromkeys([*packages.values(), *filter(None, others)])
        os.environ[_OPERATOR_PATH_VARIABLE] = os.pathsep.join(folders)
    return packages


def stated_version(root: str, version_files: Mapping[str, str]) -> str:
    """Return an empty text if none of the files states a version."""
    for name, pattern in version_files.items():
        with suppress(OSError):
            if match := re.search(pattern, Path(root, name).read_text("utf-8", "replace"), re.MULTILINE):
                return match[1]
    return ""


def _check_toolkit(build: _Build) -> None:
    if build.cann:
        _check_versions([Requirement(**build.cann)])


def _check_frameworks(requirements: list[Requirement]) -> None:
    _check_versions(requirements)
    for requirement in requirements:
        if requirement.python_package:
            _import_framework(requirement)


def _check_versions(requirements: Iterable[Requirement]) -> None:
    """Compare by reading files, so that no native code has been loaded when a mismatch is found."""
    for requirement in requirements:
        root = _installed_folder(requirement)
        if not root:
            continue
        installed = stated_version(root, requirement.version_files)
        if installed and requirement.version:
            _compare_versions(requirement, installed)
        if abi := re.search(r"cxx_abi_([01])/?$", root):
            _compare_abis(requirement, abi[1])


def _installed_folder(requirement: Requirement) -> str:
    if requirement.python_package:
        spec = importlib.util.find_spec(requirement.python_package)
        return os.path.dirname(spec.origin or "") if spec else ""
    for variable in requirement.variables:
        if os.environ.get(variable):
            return os.environ[variable]
    return ""


def _compare_versions(requirement: Requirement, installed: str) -> None:
    """A Python framework keeps its C++ interface only within one release. The vendor's libraries may be newer."""
    built_release = _release_of(requirement.version)
    release = ".".join(map(str, built_release))
    problem = f"was built against {requirement.name} {requirement.version}, but {installed} is installed"
    if requirement.python_package and _release_of(installed) != built_release:
        _refuse(problem, f'Install "{requirement.name}=={release}.*"')
    elif _release_of(installed) < built_release:
        _refuse(problem, f"Install {requirement.name} {release} or later")


def _release_of(version: str) -> list[int]:
    """Return the first two numbers."""
    return [int(number) for number in re.findall(r"\d+", version)[:2]]


def _compare_abis(requirement: Requirement, installed: str) -> None:
    if requirement.abi and installed != requirement.abi:
        problem = f"was built against a {requirement.name} with C++ ABI {requirement.abi}, but this one has {installed}"
        _refuse(problem, f"Use the {requirement.name} with _GLIBCXX_USE_CXX11_ABI={requirement.abi}")


def _import_framework(requirement: Requirement) -> None:
    """This loads the framework's libraries, which the module has no other way to find."""
    if not importlib.util.find_spec(requirement.python_package):
        raise ImportError(f"{__package__} needs {requirement.name} {requirement.version}, which is not installed")
    framework = importlib.import_module(requirement.python_package)
    if has_new_abi := getattr(framework, "compiled_with_cxx11_abi", None):
        _compare_abis(requirement, str(int(has_new_abi())))


def _refuse(problem: str, way_out: str) -> None:
    message = f"{__package__} {problem}. {way_out}, or build {__package__} again on this machine."
    if os.environ.get(_OVERRIDE_VARIABLE) != "1":
        raise ImportError(f"{message} {_OVERRIDE_VARIABLE}=1 loads it anyway, and may crash.")
    warnings.warn(message, RuntimeWarning, stacklevel=2)


def _folder_of(build: _Build) -> str:
    return os.path.join(os.path.dirname(__file__), build.folder)


def _build_for(soc: str | None) -> _Build:
    name = soc or os.environ.get("SOC_VERSION") or _chip_of_this_machine()
    if not name:
        return _default_build()
    name = name.lower()
    for build in _builds():
        if build.soc == name:
            return build
    for build in _builds():
        if name in build.runs_on or f"ascend{name}" in build.runs_on:
            return build
    reason = f"not for {name}"
    if not soc and os.environ.get("SOC_VERSION"):
        reason += ", which SOC_VERSION names"
    raise _no_build(f"{reason}. Choose one of its SoCs, or build it again with soc={name}.")


def _default_build() -> _Build:
    """Return the build for the CPU, or else the only one."""
    for build in _builds():
        if build.soc == "host":
            return build
    if len(_builds()) == 1:
        return _builds()[0]
    raise _no_build("and nothing says which to use; set SOC_VERSION")


def _no_build(reason: str) -> ImportError:
    return ImportError(f"{__package__} was built for {' and '.join(_socs())}, {reason}")


def _chip_of_this_machine() -> str:
    """Ask the vendor's runtime. Return an empty text if it is not installed, or not needed."""
    if _socs() == ["host"]:
        return ""
    try:
        get_soc_name = ctypes.CDLL("libascendcl.so").aclrtGetSocName
    except (OSError, AttributeError):
        return ""
    get_soc_name.restype = ctypes.c_char_p
    name: bytes = get_soc_name() or b""
    return name.decode()
