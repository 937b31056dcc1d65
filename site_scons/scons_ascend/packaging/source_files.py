"""The files of a project that go into its sdist.

A build for another SoC or with other options may read any of them, so this takes all that are not made or ignored.
"""

from __future__ import annotations

import os
import subprocess
from pathlib import Path

_MADE_AT_THE_TOP = ("build", "dist", "wheelhouse", "compile_commands.json")


def source_files(root: Path) -> list[str]:
    """Return their paths from ``root``."""
    ignored = _ignored_by_git(root)
    files = []
    for folder, subfolders, names in os.walk(root, followlinks=True):
        paths = {name: os.path.relpath(os.path.join(folder, name), root) for name in (*subfolders, *names)}
        kept = {name for name, path in paths.items() if path not in ignored and not _is_made(root, path)}
        subfolders[:] = [name for name in subfolders if name in kept and not _leads_back(Path(folder, name))]
        files += [paths[name] for name in names if name in kept]
    return sorted(files)


def _leads_back(folder: Path) -> bool:
    """Tell whether a link leads to a folder that the walk has come through, or to one above that."""
    target = folder.resolve()
    return folder.is_symlink() and any(parent.resolve().is_relative_to(target) for parent in folder.parents)


def _is_made(root: Path, path: str) -> bool:
    name = os.path.basename(path)
    if path in _MADE_AT_THE_TOP or name.startswith(".") or name == "__pycache__" or name.endswith(".egg-info"):
        return True
    # These mark a virtual environment, and a build folder with another name.
    return (root / path / "pyvenv.cfg").exists() or (root / path / ".state/lock").exists()


def _ignored_by_git(root: Path) -> set[str]:
    """Outside a repository, nothing is ignored."""
    command = ["git", "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"]
    try:
        listed = subprocess.run(command, cwd=root, capture_output=True, check=True).stdout
    except (OSError, subprocess.CalledProcessError):
        return set()
    return {path.removesuffix("/") for path in os.fsdecode(listed).split("\0")}
