"""What a SCons environment adds to the targets that are declared through it."""

from __future__ import annotations

import re
from collections import UserList, deque
from collections.abc import Mapping
from typing import Any

from SCons.Script import FindPathDirs
from SCons.Util import CLVar

from scons_ascend.errors import Position
from scons_ascend.model import EnvironmentSettings, SettingsLayer

_SEQUENCES = (list, tuple, deque, UserList)


def set_defaults(env: Any) -> None:
    env.SetDefault(
        CCEFLAGS=CLVar(""),
        CCEDEFINES=[],
        CCEPATH=[],
        AICORELINKFLAGS=CLVar(""),
        CCECOMSTR="",
        AICORELINKCOMSTR="",
    )


def settings_of(env: Any, script_folder: Any, at: Position, root: str) -> EnvironmentSettings:
    """Read an environment as it is once all SConscripts have run. ``at`` is the first call that used it."""
    values: dict[str, Any] = {}
    if env.get("CCEFLAGS"):
        values["flags"] = _words(env, "$CCEFLAGS")
    if env.get("CCEDEFINES"):
        values["defines"] = _defines(env, env["CCEDEFINES"])
    if env.get("CCEPATH"):
        folders = search_folders(env, "CCEPATH", script_folder)
        values["include_dirs"] = tuple(relative_to(root, folder) for folder in folders)
    if env.get("AICORELINKFLAGS"):
        values["device_link_flags"] = _words(env, "$AICORELINKFLAGS")
    # SCons' own PATH is a short fixed one, and not the user's choice.
    variables = {name: str(value) for name, value in env.get("ENV", {}).items() if name != "PATH"}
    if not values:
        return EnvironmentSettings(variables)
    spares = tuple(relative_to(root, folder) for folder in _paired_folders(env, script_folder))
    return EnvironmentSettings(variables, SettingsLayer("environment", at, values), spares)


def _paired_folders(env: Any, script_folder: Any) -> list[str]:
    """Return each variant folder of CCEPATH, and its source folder. Either may be missing."""
    folders = []
    for folder in FindPathDirs("CCEPATH")(env, script_folder):
        if folder.srcnode() is not folder:
            folders += [folder.abspath, folder.srcnode().abspath]
    return folders


def search_folders(env: Any, variable: str, script_folder: Any) -> list[str]:
    """Return the absolute folders of a variable such as CPPPATH. A variant folder is followed by its source folder."""
    folders = []
    for folder in FindPathDirs(variable)(env, script_folder):
        folders += [folder.abspath, folder.srcnode().abspath]
    return list(dict.fromkeys(folders))


def relative_to(root: str, path: str) -> str:
    """Spell a path from the project's folder if it lies inside."""
    if path == root:
        return "."
    return path.removeprefix(root.rstrip("/") + "/")


def substituted(env: Any, text: str) -> Any:
    """Substitute the variables in a text. One that is a single variable becomes its value, which may be a list."""
    if "$" not in text:
        return text
    if single := re.fullmatch(r"\$(\w+)|\$\{(\w+)\}", text):
        value = env.get(single[1] or single[2])
        if value is not None and not isinstance(value, str):
            return value
    return env.subst(text, raw=1)


def _words(env: Any, text: str) -> tuple[str, ...]:
    words = []
    for line in env.subst_list(text):
        words += [str(word) for word in line]
    return tuple(words)


def _defines(env: Any, value: Any) -> dict[str, str | None]:
    """Read any form that CPPDEFINES takes: 'NAME=value', a pair, a mapping, or a list of those."""
    if isinstance(value, str):
        value = substituted(env, value)
    defines: dict[str, str | None] = {}
    if isinstance(value, Mapping):
        for name, macro_value in value.items():
            defines.update(_define(env, name, macro_value))
    elif isinstance(value, tuple) and len(value) <= 2:
        defines.update(_define(env, *value))
    elif isinstance(value, _SEQUENCES):
        for item in value:
            # Inside a list, a list is a pair too.
            defines.update(_defines(env, tuple(item) if isinstance(item, list) else item))
    elif value:
        name, equals_sign, text = str(value).partition("=")
        defines[name] = text if equals_sign else None
    return defines


def _define(env: Any, name: object = "", value: object = None) -> dict[str, str | None]:
    if value is None:
        return _defines(env, str(name))
    return {env.subst(str(name), raw=1): env.subst(str(value), raw=1)}
