"""The files of a folder that a step fills. Others may have put files there too, as Python does with __pycache__."""

from __future__ import annotations

from scons_ascend.engine.records import Records
from scons_ascend.files.io import files_below
from scons_ascend.workspace.configuration import Configuration


def written_files(config: Configuration, owner: str, folder: str, prefix: str) -> dict[str, str]:
    """Return the files that the target ``owner`` wrote into a folder, each by its path from there after ``prefix``."""
    records = Records(config.layout)
    recorded = records.outputs_of(records.files_of_target(owner), config.roots)
    return {name: path for name, path in files_below(folder, prefix).items() if path in recorded}
