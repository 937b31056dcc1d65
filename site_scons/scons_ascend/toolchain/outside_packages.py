"""Outside packages that libraries use. They are sought anew in each run, and never imported into it."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterable, Mapping
from importlib.machinery import PathFinder
from typing import Any, NamedTuple

from scons_ascend import PACKAGE
from scons_ascend.errors import AscendError, suggest
from scons_ascend.files.tracker import FileTracker
from scons_ascend.formats.placeholders import fill
from scons_ascend.model import Located, SettingsLayer

_SHIPPED = os.path.join(PACKAGE, "toolchain", "outside_packages.yaml")


class OutsidePackage(NamedTuple):
    name: str
    root: str
    include_dirs: tuple[str, ...]
    library_dirs: tuple[str, ...]
    libraries: tuple[str, ...]
    python_libraries: tuple[str, ...]
    defines: Mapping[str, str | None]
    flags: tuple[str, ...]
    link_flags: tuple[str, ...]
    #: The value of _GLIBCXX_USE_CXX11_ABI that it was built with, or empty if that does not matter.
    abi: str


def shipped_definitions(tracker: FileTracker) -> dict[str, SettingsLayer]:
    def read() -> dict[str, SettingsLayer]:
        from scons_ascend.manifest import keys, yaml_tree

        tracker.digest(_SHIPPED)
        return {name.text: use for name, use in keys.USES.read(yaml_tree.read_yaml(_SHIPPED)).items()}

    return tracker.memoize("uses", "", read)


def with_needs(words: Iterable[Located], known: Mapping[str, SettingsLayer]) -> list[Located]:
    """Return the named packages, followed by those that they use in turn."""
    found: dict[str, Located] = {}
    pending = list(words)
    for word in pending:
        if word.text not in known:
            fix = f"{suggest(word.text, known)}\nA manifest's top-level 'uses:' can define another."
            raise AscendError(f"nothing is known of '{word.text}'", word.at, fix)
        values = known[word.text].values
        if found.setdefault(word.text, word) is word and not (values.get("optional") and root_of(values) is None):
            pending += values.get("uses", ())
    return list(found.values())


def root_of(values: Mapping[str, Any]) -> str | None:
    """Return where a package is: empty if its definition needs no place, and None if it is not installed."""
    if variable := os.environ.get(values.get("variable", "")):
        return os.path.realpath(variable) if os.path.isdir(variable) else None
    if package := values.get("python_package"):
        import importlib.util

        spec = importlib.util.find_spec(package) if package not in sys.modules else PathFinder.find_spec(package)
        if spec and spec.submodule_search_locations:
            return os.path.realpath(next(iter(spec.submodule_search_locations)))
    for folder in filter(os.path.isdir, values.get("folders", ())):
        return os.path.realpath(str(folder))
    return None if values.keys() & {"variable", "python_package", "folders"} else ""


def find_package(name: str, known: Mapping[str, SettingsLayer], tracker: FileTracker) -> OutsidePackage | None:
    """Return what a package gives its users, or None if it is optional and not installed."""
    values = known[name].values
    if (root := root_of(values)) is None:
        if wrong := os.environ.get(values.get("variable", "")):
            raise AscendError(f"{values['variable']} is '{wrong}', which is no folder", fix="Correct it, or unset it.")
        if values.get("optional"):
            return None
        ways = [f"install {values['python_package']} for {sys.executable}"] if "python_package" in values else []
        ways += [f"set {values['variable']} to its folder"] if "variable" in values else []
        ways += [f"put it in {folder}" for folder in values.get("folders", ())]
        raise AscendError(f"'{name}' is not installed", fix=f"To use it, {', or '.join(ways)}.")
    named = re.search(r"cxx_abi_([01])$", root)
    abi = values.get("abi") or (named[1] if named else "")
    if not abi and "abi_from" in values:
        extra_key = repr((root, values["abi_from"], sys.executable))
        abi = tracker.memoize(f"abi {name}", extra_key, lambda: _ask_abi(name, root, values["abi_from"], tracker))
    lists = ("include_dirs", "library_dirs", "libraries", "python_libraries", "flags", "link_flags")
    filled = {key: tuple(fill(values.get(key, ()), {"root": root})) for key in lists}
    return OutsidePackage(name=name, root=root, defines=values.get("defines", {}), abi=abi, **filled)


def _ask_abi(name: str, root: str, code: str, tracker: FileTracker) -> str:
    from scons_ascend.toolchain.identify import output_of

    for file in ("__init__.py", "version.py", "lib/libc10.so"):
        tracker.digest(os.path.join(root, file))
    path = os.pathsep.join(filter(None, (os.path.dirname(root), os.environ.get("PYTHONPATH"))))
    # Left to itself, torch would load torch_npu, which needs a driver.
    environment = {**os.environ, "PYTHONPATH": path, "TORCH_DEVICE_BACKEND_AUTOLOAD": "0"}
    works, text = output_of([sys.executable, "-c", code], environment)
    answers = re.findall(r"^[01]$", text, re.MULTILINE)
    if not works or not answers:
        last = text.strip().rpartition("\n")[2]
        raise AscendError(f"cannot ask {root} for its C++ ABI: {last}", fix=f"Check that Python can import '{name}'.")
    return str(answers[-1])
