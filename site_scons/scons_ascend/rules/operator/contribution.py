"""What an operator adds to its package.

An operator that is up to date is not planned, so the package's planner reads this from a file.
"""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from scons_ascend.engine.plan import Plan
from scons_ascend.model import NOTHING
from scons_ascend.rules.common.write import add_write_step
from scons_ascend.workspace.layout import OutputLayout


class Contribution(NamedTuple):
    #: Each type that the folder defines for this SoC, and a file with an OP_ADD. A skipped operator has none.
    types: Mapping[str, str] = NOTHING
    #: The ops-info JSON of these types.
    ops_info: str = ""
    #: For each path in the tree, the file to copy there.
    files: Mapping[str, str] = NOTHING
    #: For each bundle with the images and JSON of a binary, their folder in the tree.
    bundles: Mapping[str, str] = NOTHING
    #: For the path in the tree of each binary's JSON, the type of its operator.
    binary_types: Mapping[str, str] = NOTHING
    #: For each library of the package, by a name that the back end chooses, the objects to link.
    objects: Mapping[str, Sequence[str]] = NOTHING


def contribution_file(layout: OutputLayout, member: str) -> str:
    return f"{layout.obj(member)}/contribution.json"


def add_contribution_step(plan: Plan, contribution: Contribution) -> None:
    text = json.dumps(contribution._asdict(), indent=2, default=dict)
    add_write_step(plan, "list of parts", {contribution_file(plan.layout, plan.target.name): text + "\n"})


def read_contribution(plan: Plan, member: str) -> Contribution:
    """Only a provisional plan can meet a file that is missing or damaged."""
    try:
        return Contribution(**json.loads(plan.tracker.read(contribution_file(plan.layout, member)) or b""))
    except (ValueError, TypeError):
        return Contribution()
