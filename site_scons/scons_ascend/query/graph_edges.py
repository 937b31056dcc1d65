"""Turning a plan.json into a networkx graph.

An edge leads from a cause to what it changes. Its ``how`` has the words that 'why' prints between
the two. Its ``is_guess`` is true if no record of a build confirms it.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import networkx

from scons_ascend.query.graph_nodes import (
    GraphNode,
    PlanJson,
    StepJson,
    TargetJson,
    declaration_node,
    file_node,
    group_node,
    owner_node,
    path_in_plan,
    step_node,
    target_node,
)
from scons_ascend.rules.registry import KINDS

#: A networkx.DiGraph. That library has no type annotations.
DiGraph = Any


def digraph_of(plan: PlanJson) -> DiGraph:
    """Where two edges join the same nodes, the one that is added later counts."""
    digraph: DiGraph = networkx.DiGraph()
    configurations = {each["soc"]: each for each in plan["configurations"]}
    for target in plan["targets"]:
        _add_target(digraph, target, configurations[target["soc"]]["toolchain_files"])
    for step in plan["steps"]:
        _add_step(digraph, step, plan)
    for name, group in plan["shared_reads"].items():
        _add_file_edges(digraph, group["files"], group_node(name), "is one of")
    scripts = plan["other_builders"]["scripts"]
    for path, sources in plan["other_builders"]["files"].items():
        _add_file_edges(digraph, sources, file_node(path), "is a source of")
        _add_file_edges(digraph, scripts, file_node(path), "may hold the rule for")
    return digraph


def without_guesses(digraph: DiGraph) -> DiGraph:
    """Return a copy that has every node, and only the edges that are certain."""
    certain: DiGraph = networkx.DiGraph()
    certain.add_nodes_from(digraph)
    for cause, effect, is_guess in digraph.edges.data("is_guess"):
        if not is_guess:
            certain.add_edge(cause, effect)
    return certain


def add_edge(
    digraph: DiGraph,
    cause: GraphNode,
    effect: GraphNode,
    how: str,
    is_guess: bool = False,
) -> None:
    digraph.add_edge(cause, effect, how=how, is_guess=is_guess)


def uses_toolchain(target: TargetJson) -> bool:
    return KINDS[target["kind"]].takes_settings


def _add_file_edges(
    digraph: DiGraph,
    paths: Iterable[str],
    effect: GraphNode,
    how: str,
    is_guess: bool = False,
) -> None:
    for path in paths:
        add_edge(digraph, file_node(path), effect, how, is_guess)


def _add_target(digraph: DiGraph, target: TargetJson, toolchain_files: list[str]) -> None:
    soc = target["soc"]
    declaration = declaration_node(target["name"], soc)
    add_edge(digraph, declaration, target_node(target["name"], soc), "shapes")
    for path in target["products"]:
        add_edge(digraph, declaration, file_node(path), "shapes")
    if target["state"] != "current":
        might_read = target["might_read"]
        _add_file_edges(digraph, might_read, declaration, "may be read for", is_guess=True)
        for used in target["uses"]:
            add_edge(digraph, target_node(used, soc), declaration, "is used by", is_guess=True)
    _add_file_edges(digraph, target["depends"], declaration, "is a dependency of")
    _add_file_edges(digraph, target["declared_in"], declaration, "has a say in")
    if uses_toolchain(target):
        _add_file_edges(digraph, toolchain_files, declaration, "is the toolchain of")


def _add_step(digraph: DiGraph, step: StepJson, plan: PlanJson) -> None:
    node = step_node(step)
    add_edge(digraph, declaration_node(step["target"], step["soc"]), node, "shapes")
    add_edge(digraph, node, owner_node(step), "is a step of")
    for path in step["outputs"]:
        add_edge(digraph, node, file_node(path), "writes")
    for program, *_ in step["commands"]:
        add_edge(digraph, file_node(path_in_plan(program, plan)), node, "is run by")
    reads = step["reads"]
    if reads:
        _add_file_edges(digraph, reads["files"], node, "was read by")
        if reads["shared"]:
            add_edge(digraph, group_node(reads["shared"]), node, "were read by")
    _add_file_edges(digraph, step["inputs"], node, "is an input of")
