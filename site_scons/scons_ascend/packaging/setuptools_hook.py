"""Where setuptools calls us. It does so for every project that it builds, so this file imports little."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import Any

from scons_ascend.errors import AscendError, Position


def configure(distribution: Any) -> None:
    """Add the build to a project whose pyproject.toml has the table [tool.scons-ascend]."""
    root = Path(distribution.src_root or ".").absolute()
    table = _our_table(root / "pyproject.toml")
    # Tools also make a distribution just to ask it something. Only setup() gives it a script.
    if table is not None and distribution.script_name:
        from scons_ascend.packaging.setuptools_commands import add_commands

        add_commands(distribution, root, table)


def _our_table(file: Path) -> object:
    if sys.version_info >= (3, 11):
        import tomllib
    else:
        import tomli as tomllib

    try:
        project = tomllib.loads(file.read_text("utf-8"))
    except (OSError, ValueError):
        # If the file is there, setuptools says what is wrong with it.
        return None
    tools = project.get("tool")
    if not isinstance(tools, dict):
        return None
    if "scons_ascend" in tools:
        fix = "Write [tool.scons-ascend], with a hyphen."
        sys.exit(str(AscendError("nothing reads [tool.scons_ascend]", Position(file.name), fix)))
    return tools.get("scons-ascend")
