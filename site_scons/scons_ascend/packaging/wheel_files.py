"""Which files of an install go into a Python package, and where."""

from __future__ import annotations

import json
import os
import shutil
from collections.abc import Mapping
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path
from typing import Any

from scons_ascend import PACKAGE
from scons_ascend.files.io import files_below
from scons_ascend.packaging.delivery import Delivery, Destination, read_json
from scons_ascend.packaging.install import INDEX

#: Lists what an editable install put into the source tree, so that the next one can replace it.
EDITABLE_LISTING = ".ascend-files"
_LOADER = "_ascend.py"
LOADER_DATA = "_ascend.json"
_FOLDERS_FOR_CXX = ("include/", "lib/cmake/", "share/scons-ascend/")


def installed_builds(prefix: Path) -> list[dict[str, Any]]:
    """Return the facts of each SoC's build, as build_facts.py has written them."""
    builds: list[dict[str, Any]] = json.loads((prefix / INDEX).read_bytes())
    return builds


def package_files(prefix: Path) -> Delivery:
    """Return the files of the package. Leave out what only a C++ build needs."""
    delivery = Delivery()
    for build in installed_builds(prefix):
        folder = build["folder"]
        run_time_files = set(build["run_time_files"])
        for name, path in files_below(str(prefix / folder)).items():
            is_for_cxx = name.startswith(_FOLDERS_FOR_CXX) or name.endswith(".a")
            if is_for_cxx and name not in run_time_files:
                continue
            delivery.add_copy(os.path.join(folder, _name_in_package(name, build["modules"])), path)
    # An operator package that serves several SoCs lies beside their folders.
    for name, path in files_below(str(prefix / "vendors"), "vendors").items():
        delivery.add_copy(name, path)
    # The wheel gets the permissions of this copy. Those of the installed original may be read-only.
    loader = (prefix / INDEX).with_name(_LOADER)
    shutil.copyfile(Path(PACKAGE, "packaging", "wheel_loader.py"), loader)
    delivery.add_copy(_LOADER, str(loader))
    delivery.add_copy(LOADER_DATA, str(prefix / INDEX))
    return delivery


def _name_in_package(name: str, modules: Mapping[str, Any]) -> str:
    """A module that has no install_dir moves from lib to the top."""
    folder, file_name = os.path.split(name)
    module = modules.get(file_name.removesuffix(EXTENSION_SUFFIXES[0]))
    if module and folder == "lib" and module["folder"] == os.curdir:
        return file_name
    return name


def source_package(folder: Path) -> Destination:
    """Return the package in the source tree, with what an editable install has put into it."""
    package = Destination(str(folder), EDITABLE_LISTING)
    # Earlier releases listed only names, right after they had copied the files.
    names = read_json(package.listing)
    if isinstance(names, list):
        listed_at = os.stat(package.listing).st_mtime_ns
        for name in map(str, names):
            path = package.path(name)
            if os.path.isfile(path) and os.stat(path).st_mtime_ns <= listed_at:
                package.adopt([name])
    return package
