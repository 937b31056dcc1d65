"""Changing the JSON files of VS Code, so that the user's own entries and comments stay."""

from __future__ import annotations

import copy
from collections.abc import Callable
from typing import Any

from scons_ascend.errors import AscendError, Position, diagnostic
from scons_ascend.formats.jsonc import Document
from scons_ascend.ide.writing import write_if_changed
from scons_ascend.workspace.workspace import Workspace

JsonObject = dict[str, Any]

#: The names of our tasks and debug configurations start with this.
NAME_PREFIX = "ascend: "
#: VS Code replaces this with the folder of the project.
PROJECT_FOLDER = "${workspaceFolder}"


def edit_file(workspace: Workspace, name: str, change: Callable[[JsonObject], None]) -> None:
    """Let ``change`` alter the content of a file in .vscode. A damaged file only gets a warning."""
    path = f".vscode/{name}"
    try:
        document = Document(_read_text(path), path)
        content = copy.deepcopy(document.value)
        if not isinstance(content, dict):
            raise AscendError("expected an object")
        change(content)
    except AscendError as error:
        message = f"{error.message}, so this file is left as it is"
        at = error.at or Position(path, 1)
        workspace.notify(diagnostic("warning", message, at, "Mend it, and run 'scons ide' again."))
        return
    write_if_changed(path, document.changed_to(content))


def _read_text(path: str) -> str:
    try:
        with open(path, encoding="utf-8", errors="surrogateescape", newline="") as file:
            return file.read()
    except FileNotFoundError:
        return ""


def list_at(content: JsonObject, key: str) -> list[Any]:
    """Return the list under a key. Add an empty one if there is none."""
    value = content.setdefault(key, [])
    if not isinstance(value, list):
        raise AscendError(f"'{key}' is not a list")
    return value


def object_at(content: JsonObject, key: str) -> JsonObject:
    """Return the object under a key. Add an empty one if there is none."""
    value = content.setdefault(key, {})
    if not isinstance(value, dict):
        raise AscendError(f"'{key}' is not an object")
    return value


def with_our_items(existing: list[Any], ours: list[JsonObject], name_key: str) -> list[Any]:
    """Bring our items in a list up to date: change, remove or append them.

    The keys that the user added to one of them stay, and so does its group.
    """
    missing = {item[name_key]: item for item in ours}
    items = []
    for item in existing:
        name = ""
        if isinstance(item, dict):
            name = str(item.get(name_key))
        if name in missing:
            new_values = dict(missing.pop(name))
            new_values.pop("group", None)
            items.append({**item, **new_values})
        elif not name.startswith(NAME_PREFIX):
            items.append(item)
    return [*items, *missing.values()]
