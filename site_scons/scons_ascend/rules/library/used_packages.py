"""The outside packages that a library or program is built with, such as torch."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from scons_ascend.engine.plan import Plan
from scons_ascend.errors import AscendError
from scons_ascend.model import Located
from scons_ascend.rules.library.dependencies import Dependency, linked_libraries
from scons_ascend.rules.library.products import is_python_module
from scons_ascend.toolchain.outside_packages import OutsidePackage, with_needs
from scons_ascend.workspace.settings import TargetKeys


class UsedPackages(NamedTuple):
    #: The packages of the target itself.
    own: list[OutsidePackage]
    #: The packages of the libraries that it links.
    inherited: list[OutsidePackage]


def used_packages(plan: Plan, keys: TargetKeys, libraries: Iterable[Dependency]) -> UsedPackages:
    names = _with_needs(plan, keys.uses)
    # torch brings a pybind11 of its own, and a module must use the same one.
    has_pybind11 = any(name.text in ("torch", "pybind11") for name in names)
    if is_python_module(plan.target) and not has_pybind11:
        names.append(Located("pybind11", plan.target.at))
    inherited = []
    for library in libraries:
        inherited += _packages_of_library(plan, library)
    return UsedPackages(own=_with_matching_abi(plan, _find(plan, names), inherited), inherited=inherited)


def _packages_of_library(plan: Plan, library: Dependency) -> list[OutsidePackage]:
    """Return the copies that the library's own plan chooses."""
    own = _find(plan, _with_needs(plan, library.keys.uses))
    if not any(package.has_other_abi for package in own):
        return own
    inherited = []
    for below in linked_libraries(plan, library.keys):
        inherited += _packages_of_library(plan, below)
    return _with_matching_abi(plan, own, inherited)


def _with_matching_abi(plan: Plan, own: list[OutsidePackage], inherited: list[OutsidePackage]) -> list[OutsidePackage]:
    """Of a package with a copy for each C++ ABI, take the one that agrees with the packages that leave no choice."""
    fixed = [package for package in own if not package.has_other_abi] + inherited
    abis = [package.abi for package in (*fixed, *own) if package.abi]
    chosen = []
    for package in own:
        if package.has_other_abi:
            chosen.append(plan.package(package.name, wanted_abi=abis[0]) or package)
        else:
            chosen.append(package)
    return chosen


def common_abi(plan: Plan, packages: UsedPackages) -> str:
    """Return the C++ ABI that the packages need, or an empty text if any will do."""
    package_by_abi = {}
    for package in packages.own + packages.inherited:
        if package.abi:
            package_by_abi[package.abi] = package
    if len(package_by_abi) > 1:
        message = " but ".join(_abi_statement(package) for package in package_by_abi.values())
        fix = "Use builds of them that agree on _GLIBCXX_USE_CXX11_ABI."
        raise AscendError(message, plan.target.at, fix)
    return next(iter(package_by_abi), "")


def _abi_statement(package: OutsidePackage) -> str:
    return f"'{package.name}' ({package.root}) has C++ ABI {package.abi}"


def _with_needs(plan: Plan, names: Sequence[Located]) -> list[Located]:
    # Most targets use no package, and then the definitions need not be read.
    if not names:
        return []
    return with_needs(names, plan.config.workspace.package_definitions())


def _find(plan: Plan, names: Iterable[Located]) -> list[OutsidePackage]:
    """An optional package that is not installed is left out."""
    packages = []
    for name in names:
        try:
            package = plan.package(name.text)
        except AscendError as error:
            raise AscendError(error.message, name.at, error.fix) from None
        if package:
            packages.append(package)
    return packages
