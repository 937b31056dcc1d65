"""Writing the compilation databases, around the entries of other tools."""

from __future__ import annotations

import itertools
import json
import os
from collections.abc import Iterable
from typing import Any

from scons_ascend.errors import Position, diagnostic
from scons_ascend.files.io import write_atomically
from scons_ascend.ide.clang_commands import MARK, mark, provisional_folder
from scons_ascend.ide.target_views import Described
from scons_ascend.workspace.layout import DATABASE
from scons_ascend.workspace.workspace import Workspace


def write_if_changed(path: str, text: str) -> None:
    """Editors reload what is rewritten. A link is written through."""
    data = text.encode("utf-8", "surrogateescape")
    try:
        with open(path, "rb") as file:
            if file.read() == data:
                return
        mode = os.stat(path).st_mode
    except FileNotFoundError:
        mode = 0
    write_atomically(os.path.realpath(path), data)
    if mode:
        os.chmod(path, mode)


def write(workspace: Workspace, described: Described, take_over: bool) -> set[str]:
    """Write the databases and the provisional headers, and return their paths.

    Without ``take_over``, a database that shows the view of another build folder is left alone.
    """
    existing = _read(workspace)
    if take_over or {_mark_of(entry) for entry in existing} <= {"", mark(workspace)}:
        theirs = [entry for entry in existing if not _mark_of(entry)]
        taken = {os.path.normpath(os.path.join(workspace.root, e.get("directory", ""), e["file"])) for e in theirs}
        ours = [
            {"directory": workspace.root, "file": path, "arguments": [*command, *own, path]}
            for path, (command, own) in sorted({**described.headers, **described.sources}.items())
            if path not in taken
        ]
        write_if_changed(DATABASE, _array(json.dumps(entry, ensure_ascii=False) for entry in (*theirs, *ours)))
    folder = provisional_folder(workspace)
    # This folder is above no source, so clangd never picks this database by itself.
    files = {f"{os.path.dirname(folder)}/compiler/{DATABASE}": _array(described.real)}
    files |= {f"{folder}/{name}": text for name, text in described.provisional.items()}
    os.makedirs(folder, exist_ok=True)
    for name in set(os.listdir(folder)) - set(described.provisional):
        os.unlink(f"{folder}/{name}")
    for path, text in files.items():
        write_if_changed(path, text)
    return {DATABASE, *files}


def _array(entries: Iterable[str]) -> str:
    return "[\n" + ",\n".join(entries) + "\n]\n"


def _mark_of(entry: dict[str, Any]) -> str:
    words = entry.get("arguments")
    return next((w for w in words if str(w).startswith(MARK)), "") if isinstance(words, list) else ""


def _is_entry(entry: object) -> bool:
    return (
        isinstance(entry, dict) and isinstance(entry.get("file"), str) and isinstance(entry.get("directory", ""), str)
    )


def _read(workspace: Workspace) -> list[dict[str, Any]]:
    try:
        with open(DATABASE, encoding="utf-8-sig", errors="surrogateescape") as file:
            entries = json.loads(file.read().strip() or "[]")
        if isinstance(entries, list) and all(map(_is_entry, entries)):
            return entries
    except FileNotFoundError:
        return []
    except (ValueError, RecursionError):
        pass
    names = (f"{DATABASE}.damaged{f'-{number}' if number else ''}" for number in itertools.count())
    aside = next(name for name in names if not os.path.lexists(name))
    os.rename(DATABASE, aside)
    message = f"this was no compilation database, so it has been moved to {aside}"
    workspace.notify(
        diagnostic("warning", message, Position(DATABASE, 1), "Have other tools write their entries again.")
    )
    return []
