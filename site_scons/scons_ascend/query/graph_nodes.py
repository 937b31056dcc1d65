"""The nodes of the graph that is made from a plan.json."""

from __future__ import annotations

from typing import Any, NamedTuple

# These are parts of plan.json, as docs/graph.md describes them.
PlanJson = dict[str, Any]
TargetJson = dict[str, Any]
StepJson = dict[str, Any]

# These are the kinds of node.
FILE = "file"
#: A step goes by its first output.
STEP = "step"
#: A set of toolkit and system headers that many steps read.
GROUP = "group"
#: All that decides which steps a target has.
DECLARATION = "declaration"
TARGET = "target"


class GraphNode(NamedTuple):
    kind: str
    name: str
    #: It is empty for a file and for a group.
    soc: str = ""


def file_node(path: str) -> GraphNode:
    return GraphNode(FILE, path)


def group_node(name: str) -> GraphNode:
    return GraphNode(GROUP, name)


def step_node(step: StepJson) -> GraphNode:
    first_output = step["outputs"][0]
    return GraphNode(STEP, first_output, step["soc"])


def declaration_node(name: str, soc: str) -> GraphNode:
    return GraphNode(DECLARATION, name, soc)


def target_node(name: str, soc: str) -> GraphNode:
    return GraphNode(TARGET, name, soc)


def owner_node(step: StepJson) -> GraphNode:
    """Return the node of the target that a step belongs to."""
    return target_node(step["target"], step["soc"])


def path_in_plan(path: str, plan: PlanJson) -> str:
    """Spell an absolute path as the plan does: from the project's folder, if it lies inside."""
    return path.removeprefix(plan["root"] + "/")
