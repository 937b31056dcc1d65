"""Which files of an install go into a Python package, and where."""

from __future__ import annotations

import json
import os
import shutil
from pathlib import Path

from scons_ascend import PACKAGE
from scons_ascend.files.io import files_below
from scons_ascend.packaging.install import INDEX

#: Lists what an editable install put into the source tree, so that the next install can remove it.
EDITABLE_LISTING = ".ascend-files"
_LOADER = "_ascend.py"
_LOADER_DATA = "_ascend.json"
_FOLDERS_FOR_CXX = ("include/", "lib/cmake/", "share/scons-ascend/")


def package_files(prefix: Path) -> dict[str, Path]:
    """Return the file for each path in the package. Leave out what only a C++ build needs."""
    files = {}
    for build in json.loads((prefix / INDEX).read_bytes()):
        folder = build["folder"]
        for name, path in files_below(str(prefix / folder)).items():
            if name.startswith(_FOLDERS_FOR_CXX) or name.endswith(".a"):
                continue
            files[os.path.join(folder, _name_in_package(name))] = Path(path)
    # The wheel gets the permissions of this copy. Those of the installed original may be read-only.
    files[_LOADER] = shutil.copyfile(Path(PACKAGE, "packaging", "wheel_loader.py"), prefix / _LOADER)
    files[_LOADER_DATA] = prefix / INDEX
    return files


def _name_in_package(name: str) -> str:
    """A module moves to the top. Its name has a tag, as in _ops.cpython-311-x86_64-linux-gnu.so."""
    file_name = os.path.basename(name)
    has_tag = file_name.count(".") > 1
    if name.startswith("lib/") and name.endswith(".so") and has_tag:
        return file_name
    return name


def add_editable_files(package: Path, files: dict[str, Path]) -> None:
    """Copy files into the source package, and list them there."""
    for name, file in files.items():
        destination = package / name
        destination.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(file, destination)
    (package / EDITABLE_LISTING).write_text(json.dumps(list(files)))


def remove_editable_files(package: Path) -> None:
    """Remove what an earlier editable install copied into the source package."""
    listing = package / EDITABLE_LISTING
    if not listing.is_file():
        return
    for name in json.loads(listing.read_bytes()):
        (package / name).unlink(missing_ok=True)
    listing.unlink()
