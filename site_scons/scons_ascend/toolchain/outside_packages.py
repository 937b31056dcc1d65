"""Outside packages that libraries use. They are sought anew in each run, and never imported into it."""

from __future__ import annotations

import os
import re
import sys
from collections import deque
from collections.abc import Iterable, Mapping
from importlib.machinery import PathFinder
from typing import Any, NamedTuple

from scons_ascend import PACKAGE
from scons_ascend.errors import AscendError, suggest
from scons_ascend.files.tracker import FileTracker
from scons_ascend.formats.placeholders import fill, fill_text
from scons_ascend.model import Located, SettingsLayer

#: The keys of one package under a top-level 'uses:'.
Definition = Mapping[str, Any]

_SHIPPED = os.path.join(PACKAGE, "toolchain", "outside_packages.yaml")
#: The keys of a definition that say where to look for the package.
_LOCATION_KEYS = ("variable", "python_package", "folders")
#: When one of these files of a package changes, its ABI is asked for again.
_ABI_FILES = ("__init__.py", "version.py", "lib/libc10.so")
_ABI_IN_FOLDER_NAME = re.compile(r"cxx_abi_([01])$")


class OutsidePackage(NamedTuple):
    name: str
    root: str
    include_dirs: tuple[str, ...]
    library_dirs: tuple[str, ...]
    libraries: tuple[str, ...]
    #: The libraries that only a Python module links, if the package has them.
    python_libraries: tuple[str, ...]
    defines: Mapping[str, str | None]
    flags: tuple[str, ...]
    link_flags: tuple[str, ...]
    #: The value of _GLIBCXX_USE_CXX11_ABI that it was built with, or empty if that does not matter.
    abi: str
    #: Whether a copy for the other ABI lies beside this one.
    has_other_abi: bool
    #: The C++ standard that its headers need, such as 20, or 0 if any will do.
    cxx_standard: int
    is_framework: bool


def shipped_definitions(tracker: FileTracker) -> dict[str, SettingsLayer]:
    """Return the definitions of outside_packages.yaml, by name."""

    def read() -> dict[str, SettingsLayer]:
        from scons_ascend.manifest import keys, yaml_tree

        tracker.digest(_SHIPPED)
        definitions = keys.USES.read(yaml_tree.read_yaml(_SHIPPED))
        return {name.text: definition for name, definition in definitions.items()}

    return tracker.memoize("uses", "", read)


def with_needs(names: Iterable[Located], known: Mapping[str, SettingsLayer]) -> list[Located]:
    """Return the named packages, followed by those that they use in turn."""
    found: dict[str, Located] = {}
    pending = deque(names)
    while pending:
        name = pending.popleft()
        if name.text in found:
            continue
        if name.text not in known:
            fix = f"{suggest(name.text, known)}\nA manifest's top-level 'uses:' can define another."
            raise AscendError(f"nothing is known of '{name.text}'", name.at, fix)
        found[name.text] = name
        definition = known[name.text].values
        is_left_out = definition.get("optional") and root_of(definition) is None
        if not is_left_out:
            pending.extend(definition.get("uses", ()))
    return list(found.values())


def root_of(definition: Definition) -> str | None:
    """Return the folder of a package, or None if it is not installed.

    The result is empty for a package whose definition needs no folder.
    """
    if not any(key in definition for key in _LOCATION_KEYS):
        return ""
    if chosen := _folder_in_variable(definition):
        if not os.path.isdir(chosen):
            return None
        return os.path.realpath(chosen)
    if python_package := definition.get("python_package"):
        installed = _folder_of_python_package(python_package)
        if installed:
            return os.path.realpath(installed)
    for folder in definition.get("folders", ()):
        if os.path.isdir(folder):
            return os.path.realpath(str(folder))
    return None


def _folder_in_variable(definition: Definition) -> str:
    """Return what the package's environment variable holds, or an empty text."""
    return os.environ.get(definition.get("variable", ""), "")


def _folder_of_python_package(name: str) -> str | None:
    import importlib.util

    # For a module that is already loaded, importlib.util would not search again.
    is_loaded = name in sys.modules
    spec = PathFinder.find_spec(name) if is_loaded else importlib.util.find_spec(name)
    if spec is None or not spec.submodule_search_locations:
        return None
    return next(iter(spec.submodule_search_locations))


def find_package(
    name: str, known: Mapping[str, SettingsLayer], tracker: FileTracker, wanted_abi: str = ""
) -> OutsidePackage | None:
    """Return what a package gives its users, or None if it is optional and not installed.

    Of a package that has a copy for each C++ ABI, ``wanted_abi`` chooses one.
    """
    definition = known[name].values
    root = root_of(definition)
    if root is None:
        if chosen := _folder_in_variable(definition):
            message = f"{definition['variable']} is '{chosen}', which is no folder"
            raise AscendError(message, fix="Correct it, or unset it.")
        if definition.get("optional"):
            return None
        raise AscendError(f"'{name}' is not installed", fix=_how_to_install(definition))
    copies = _copies_by_abi(root)
    root = copies.get(wanted_abi, root)

    def with_root(key: str) -> tuple[str, ...]:
        return tuple(fill(definition.get(key, ()), {"root": root}))

    return OutsidePackage(
        name=name,
        root=root,
        include_dirs=with_root("include_dirs"),
        library_dirs=with_root("library_dirs"),
        libraries=with_root("libraries"),
        python_libraries=with_root("python_libraries"),
        defines=definition.get("defines", {}),
        flags=with_root("flags"),
        link_flags=with_root("link_flags"),
        abi=_abi_of(name, definition, root, tracker),
        has_other_abi=len(copies) > 1,
        cxx_standard=_standard_of(definition, root, tracker),
        is_framework=definition.get("framework", False),
    )


def folder_of_all_copies(root: str) -> str:
    """Return the folder that holds a package, whichever C++ ABI is chosen."""
    if _ABI_IN_FOLDER_NAME.search(root):
        return os.path.dirname(root)
    return root


def _copies_by_abi(root: str) -> dict[str, str]:
    """Find the folders cxx_abi_0 and cxx_abi_1, if the package's own is one of them."""
    if not _ABI_IN_FOLDER_NAME.search(root):
        return {}
    copies = {abi: root[:-1] + abi for abi in "01"}
    return {abi: folder for abi, folder in copies.items() if os.path.isdir(folder)}


def _standard_of(definition: Definition, root: str, tracker: FileTracker) -> int:
    if "cxx_standard" in definition:
        return int(definition["cxx_standard"])
    if "cxx_standard_from" not in definition:
        return 0
    cmake_file = fill_text(definition["cxx_standard_from"], {"root": root})
    setting = re.search(rb"\bCXX_STANDARD\s+([12]\d)\b", tracker.read(cmake_file) or b"")
    return int(setting[1]) if setting else 0


def _how_to_install(definition: Definition) -> str:
    ways = []
    if "python_package" in definition:
        ways.append(f"install {definition['python_package']} for {sys.executable}")
    if "variable" in definition:
        ways.append(f"set {definition['variable']} to its folder")
    for folder in definition.get("folders", ()):
        ways.append(f"put it in {folder}")
    return f"To use it, {', or '.join(ways)}."


def _abi_of(name: str, definition: Definition, root: str, tracker: FileTracker) -> str:
    """Take the ABI from the definition, from the name of the folder, or from the package."""
    if definition.get("abi"):
        return str(definition["abi"])
    if in_folder_name := _ABI_IN_FOLDER_NAME.search(root):
        return in_folder_name[1]
    if "abi_from" not in definition:
        return ""
    code = definition["abi_from"]
    extra_key = repr((root, code, sys.executable))
    return tracker.memoize(f"abi {name}", extra_key, lambda: _ask_abi(name, root, code, tracker))


def _ask_abi(name: str, root: str, code: str, tracker: FileTracker) -> str:
    """Run the Python code that prints a package's ABI, in a process of its own."""
    from scons_ascend.toolchain.identify import output_of

    for file in _ABI_FILES:
        tracker.digest(os.path.join(root, file))
    search_path = filter(None, (os.path.dirname(root), os.environ.get("PYTHONPATH")))
    environment = {
        **os.environ,
        "PYTHONPATH": os.pathsep.join(search_path),
        # Without this, torch would load torch_npu, which needs a driver.
        "TORCH_DEVICE_BACKEND_AUTOLOAD": "0",
    }
    succeeded, text = output_of([sys.executable, "-c", code], environment)
    answers = re.findall(r"^[01]$", text, re.MULTILINE)
    if not succeeded or not answers:
        last_line = text.strip().rpartition("\n")[2]
        message = f"cannot ask {root} for its C++ ABI: {last_line}"
        raise AscendError(message, fix=f"Check that Python can import '{name}'.")
    return str(answers[-1])
