"""Changing the JSON files of VS Code, so that the user's own entries and comments stay."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterator
from contextlib import contextmanager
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
    with warning_if_left_alone(workspace, path):
        document = Document(_read_text(path), path)
        content = copy.deepcopy(document.value)
        if not isinstance(content, dict):
            raise AscendError("expected an object")
        change(content)
        write_if_changed(path, document.changed_to(content))


@contextmanager
def warning_if_left_alone(workspace: Workspace, path: str) -> Iterator[None]:
    """Turn an error about one file into a warning, so that the other files are still written."""
    try:
        yield
    except AscendError as error:
        message = f"{error.message}, so this file is left as it is"
        at = error.at or Position(path, 1)
        workspace.notify(diagnostic("warning", message, at, "Fix it, and run 'scons ide' again."))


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


def with_our_items(
    existing: list[Any], ours: list[JsonObject], name_key: str, is_ours: Callable[[JsonObject], bool]
) -> list[Any]:
    """Bring our items in a list up to date: change, remove or append them.

    The keys that the user added to one of them stay, and so does its group. An item of the user's stays as it is,
    and takes the place of one of ours with the same name.
    """
    missing = {item[name_key]: item for item in ours}
    items = []
    for item in existing:
        if not isinstance(item, dict):
            items.append(item)
            continue
        new_values = missing.pop(str(item.get(name_key)), None)
        if not is_ours(item):
            items.append(item)
        elif new_values:
            items.append({**item, **{key: value for key, value in new_values.items() if key != "group"}})
    return [*items, *missing.values()]
