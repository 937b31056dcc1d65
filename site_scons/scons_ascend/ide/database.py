"""Writing the compilation databases. The entries of other tools stay."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable
from typing import Any

from scons_ascend.errors import Position, diagnostic
from scons_ascend.files.ownership import Folder
from scons_ascend.ide import plain_headers
from scons_ascend.ide.clang_commands import MARK_PREFIX, mark
from scons_ascend.ide.target_views import Description
from scons_ascend.ide.writing import write_if_changed
from scons_ascend.workspace.layout import DATABASE, BuildLayout
from scons_ascend.workspace.workspace import Workspace

DatabaseEntry = dict[str, Any]


def write(workspace: Workspace, description: Description, take_over: bool) -> set[str]:
    """Write the databases and the provisional headers, and return their paths.

    Without ``take_over``, a database that shows the view of another build folder is left alone.
    """
    existing = _read_entries(workspace)
    if take_over or not _belongs_to_other_build_folder(workspace, existing):
        _write_editor_database(workspace, description, existing)
    # No source lies below this folder, so clangd never picks this database by itself.
    compiler_database = f"{workspace.layout.compiler_database}/{DATABASE}"
    write_if_changed(compiler_database, _json_array(description.compiler_entries), within=workspace.layout.root)
    headers = _write_headers(workspace.layout, workspace.layout.provisional_headers, description.provisional_headers)
    return {DATABASE, compiler_database, *headers, *_write_plain_headers(workspace.layout, description.plain_headers)}


def _belongs_to_other_build_folder(workspace: Workspace, entries: list[DatabaseEntry]) -> bool:
    our_mark = mark(workspace)
    return any(_mark_of(entry) not in (None, our_mark) for entry in entries)


def _write_editor_database(workspace: Workspace, description: Description, existing: list[DatabaseEntry]) -> None:
    """Replace our entries. A file that another tool describes gets none from us."""
    entries = [entry for entry in existing if _mark_of(entry) is None]
    files_of_other_tools = {_absolute_file(workspace, entry) for entry in entries}
    for path, command in sorted(description.commands().items()):
        if path not in files_of_other_tools:
            arguments = [*command.shared, *command.own, path]
            entries.append({"directory": workspace.root, "file": path, "arguments": arguments})
    lines = [json.dumps(entry, ensure_ascii=False) for entry in entries]
    # CMake's habit is a link from the project to a database in the build folder, wherever that lies.
    is_in_build_folder = Folder(workspace.layout.root).surrounds(DATABASE)
    within = workspace.layout.root if is_in_build_folder else workspace.root
    write_if_changed(DATABASE, _json_array(lines), within)


def _write_plain_headers(layout: BuildLayout, texts: dict[str, str]) -> list[str]:
    """Write the copies and their overlay file, and return the paths."""
    copies = {plain_headers.copy_name(header): text for header, text in texts.items()}
    paths = _write_headers(layout, layout.plain_headers, copies)
    write_if_changed(layout.header_overlay, plain_headers.overlay_text(layout, list(texts)), within=layout.root)
    return [*paths, layout.header_overlay]


def _write_headers(layout: BuildLayout, folder: str, headers: dict[str, str]) -> list[str]:
    """Make a private folder hold these headers and nothing else. Return their paths."""
    os.makedirs(folder, exist_ok=True)
    for name in os.listdir(folder):
        if name not in headers:
            Folder(layout.root).remove_private(f"{folder}/{name}")
    paths = []
    for name, text in headers.items():
        path = f"{folder}/{name}"
        write_if_changed(path, text, within=layout.root)
        paths.append(path)
    return paths


def _json_array(lines: Iterable[str]) -> str:
    return "[\n" + ",\n".join(lines) + "\n]\n"


def _absolute_file(workspace: Workspace, entry: DatabaseEntry) -> str:
    return os.path.normpath(os.path.join(workspace.root, entry.get("directory", ""), entry["file"]))


def _mark_of(entry: DatabaseEntry) -> str | None:
    """Return the flag that marks an entry as ours, or None for the entry of another tool."""
    arguments = entry.get("arguments")
    if isinstance(arguments, list):
        for argument in arguments:
            if isinstance(argument, str) and argument.startswith(MARK_PREFIX):
                return argument
    return None


def _read_entries(workspace: Workspace) -> list[DatabaseEntry]:
    try:
        with open(DATABASE, encoding="utf-8-sig", errors="surrogateescape") as file:
            entries = json.loads(file.read().strip() or "[]")
    except FileNotFoundError:
        return []
    except (ValueError, RecursionError):
        entries = None
    if isinstance(entries, list) and all(_is_entry(entry) for entry in entries):
        return entries
    _rename_damaged_database(workspace)
    return []


def _is_entry(value: object) -> bool:
    if not isinstance(value, dict):
        return False
    return isinstance(value.get("file"), str) and isinstance(value.get("directory", ""), str)


def _rename_damaged_database(workspace: Workspace) -> None:
    new_name = f"{DATABASE}.damaged"
    number = 0
    while os.path.lexists(new_name):
        number += 1
        new_name = f"{DATABASE}.damaged-{number}"
    os.rename(DATABASE, new_name)
    message = f"this was no compilation database, so it has been moved to {new_name}"
    fix = "Have other tools write their entries again."
    workspace.notify(diagnostic("warning", message, Position(DATABASE, 1), fix))
