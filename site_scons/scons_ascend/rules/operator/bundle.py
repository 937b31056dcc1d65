"""Several files as one output, for a tool that chooses the names of its files as it runs.

The cache and the records then treat the step like any other. A bundle is a zip file without compression, so that a
path which leaks into a member is still found in its bytes.
"""

from __future__ import annotations

import io
import zipfile
from collections.abc import Mapping

from scons_ascend.engine.plan import Plan
from scons_ascend.errors import AscendError, Position

#: The members whose names start like this go into the package's tree.
RESULT_MEMBERS = "results/"


def write_bundle(path: str, members: Mapping[str, bytes]) -> None:
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in sorted(members.items()):
            # An entry that is made from a bare name has a fixed date.
            archive.writestr(zipfile.ZipInfo(name), data)


def read_bundle(path: str) -> dict[str, bytes]:
    with open(path, "rb") as file:
        return _members(file.read())


def bundle_for_planner(plan: Plan, path: str) -> dict[str, bytes]:
    """Read a bundle that the plan has waited for. The error cuts a provisional plan short."""
    try:
        return _members(plan.tracker.read(path) or b"")
    except zipfile.BadZipFile:
        raise AscendError("this file has not been built yet", Position(plan.config.roots.shown(path))) from None


def _members(data: bytes) -> dict[str, bytes]:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}
