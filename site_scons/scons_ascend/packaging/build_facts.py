"""What an install says of itself: its SoCs, and what a machine must have to load it. wheel_loader.py reads this."""

from __future__ import annotations

import os
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from scons_ascend.engine.plan import Plan, PlanContext
from scons_ascend.files.tracker import FileTracker
from scons_ascend.formats.elf_tables import open_elf
from scons_ascend.model import Target
from scons_ascend.packaging.wheel_loader import Requirement, stated_version
from scons_ascend.rules.library.dependencies import linked_libraries
from scons_ascend.rules.library.installed_data import installed_data
from scons_ascend.rules.library.products import install_dir, is_python_module, linked_files, module_name
from scons_ascend.rules.library.used_packages import used_packages
from scons_ascend.toolchain.outside_packages import OutsidePackage
from scons_ascend.toolchain.toolkit import DRIVER_FOLDERS, VERSION_PATTERNS, Toolkit
from scons_ascend.workspace.configuration import Configuration
from scons_ascend.workspace.settings import TargetKeys, active_layers, merge

_LINKED_KINDS = ("library", "program")
_PYTHON_VERSION_FILES = ("version.py", "__init__.py")
_VERSION_IN_PYTHON = r"""^__version__\s*=\s*['"]([^'"]+)"""
_VERSION_IN_OTHER_FILE = r"(\d+\.\d+[\w.]*)"


def build_facts(config: Configuration, folder: str, files: Iterable[str]) -> dict[str, Any]:
    """``folder`` is where the SoC's files go below the prefix, and ``files`` are the built ones among all."""
    frameworks: dict[str, OutsidePackage] = {}
    modules = {}
    run_time_files = []
    # This tracker is never saved. It serves to ask the same questions as the build has asked.
    tracker = FileTracker(os.devnull, config.workspace.version, config.answer)
    context = PlanContext(config, tracker, external={})
    for target in config.workspace.project.targets():
        if target.kind not in _LINKED_KINDS or not config.builds(target):
            continue
        used = _frameworks_of(Plan(target, context))
        frameworks.update({package.root: package for package in used})
        run_time_files += _run_time_files(target, config)
        if is_python_module(target):
            modules[module_name(target)] = {
                "folder": install_dir(target) if target.get("install_dir") else os.curdir,
                "frameworks": [_requirement(package, config)._asdict() for package in used],
            }
    return {
        "soc": config.soc.name,
        "folder": folder,
        "runs_on": _names_in_family(config),
        "is_fallback": config.workspace.choose_socs().is_fallback,
        "cann": _toolkit_requirement(config.toolkit)._asdict() if config.toolkit else None,
        "frameworks": [_requirement(package, config)._asdict() for package in frameworks.values()],
        "modules": modules,
        "run_time_files": run_time_files,
        "outside_libraries": _outside_libraries(files, config.toolkit, frameworks.values()),
    }


def _names_in_family(config: Configuration) -> list[str]:
    """A build runs on every SoC of its family."""
    catalog = config.workspace.catalog()
    family = {soc.name for soc in catalog.socs_of(config.soc.family)}
    names = set(family)
    for other_name, soc_name in {**catalog.aliases, **catalog.synonyms}.items():
        if soc_name in family:
            names.add(other_name)
    return sorted(names)


def _run_time_files(target: Target, config: Configuration) -> list[str]:
    """Name the installed files that a wheel must have, whatever their place and ending."""
    linked = [path for form, path in linked_files(target, config.layout).items() if form != "static"]
    names = [os.path.join(install_dir(target), os.path.basename(path)) for path in linked]
    names += [name for name, _ in installed_data(target, config)]
    return [os.path.normpath(name) for name in names]


def _frameworks_of(plan: Plan) -> list[OutsidePackage]:
    """Return them in the order in which they can be imported."""
    keys = merge(TargetKeys, active_layers(plan.target, plan.config))
    used = used_packages(plan, keys, linked_libraries(plan, keys))
    by_name = {package.name: package for package in reversed(used.own + used.inherited) if package.is_framework}
    return list(by_name.values())


def _requirement(package: OutsidePackage, config: Configuration) -> Requirement:
    definition = config.workspace.package_definitions()[package.name].values
    version_files = {}
    for name in definition.get("version_files", _PYTHON_VERSION_FILES):
        version_files[name] = _VERSION_IN_PYTHON if name.endswith(".py") else _VERSION_IN_OTHER_FILE
    return Requirement(
        name=package.name,
        version=stated_version(package.root, version_files),
        abi=package.abi,
        python_package=definition.get("python_package", ""),
        variables=[definition["variable"]] if "variable" in definition else [],
        version_files=version_files,
    )


def _toolkit_requirement(toolkit: Toolkit) -> Requirement:
    return Requirement(
        name="CANN",
        version=toolkit.version,
        abi="",
        python_package="",
        variables=["ASCEND_HOME_PATH", "ASCEND_TOOLKIT_HOME"],
        version_files={name.format(host=toolkit.host): pattern for name, pattern in VERSION_PATTERNS.items()},
    )


def _outside_libraries(
    files: Iterable[str], toolkit: Toolkit | None, frameworks: Iterable[OutsidePackage]
) -> list[str]:
    """Name the libraries that the files need, and that belong to the toolkit, the driver or a framework."""
    folders = [folder for package in frameworks for folder in package.library_dirs]
    if toolkit:
        folders += [f"{toolkit.root}/{name}" for name in ("lib64", "devlib", f"{toolkit.host}/devlib")]
        folders += DRIVER_FOLDERS
    needed = set()
    for path in files:
        # Most of them are no shared libraries or programs.
        with suppress(OSError, ValueError):
            needed.update(open_elf(path).needed_libraries())
    return sorted(name for name in needed if any(os.path.exists(f"{folder}/{name}") for folder in folders))
