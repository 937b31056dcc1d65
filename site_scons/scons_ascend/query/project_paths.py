"""How plan.json spells paths."""

from __future__ import annotations

from collections.abc import Iterable

from scons_ascend.workspace.configuration import Configuration


def project_path(config: Configuration, path: str) -> str:
    """Spell a path from the project's folder if it lies inside."""
    root = config.workspace.root
    if path == root:
        return "."
    return path.removeprefix(f"{root}/")


def project_paths(config: Configuration, paths: Iterable[str]) -> list[str]:
    return [project_path(config, path) for path in paths]
