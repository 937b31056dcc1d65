"""Turning a plan.json into a graph of causes and effects."""

from __future__ import annotations

from collections.abc import Iterable

from scons_ascend.query.digraph import DiGraph, Edge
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


def digraph_of(plan: PlanJson) -> DiGraph:
    """Where two edges join the same nodes, the one that is added later counts."""
    digraph = DiGraph()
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


def uses_toolchain(target: TargetJson) -> bool:
    return KINDS[target["kind"]].takes_settings


def _add_file_edges(
    digraph: DiGraph,
    paths: Iterable[str],
    effect: GraphNode,
    how: str,
    is_guess: bool = False,
) -> None:
    edge = Edge(how, is_guess)
    for path in paths:
        digraph.add_edge(file_node(path), effect, edge)


def _add_target(digraph: DiGraph, target: TargetJson, toolchain_files: list[str]) -> None:
    soc = target["soc"]
    declaration = declaration_node(target["name"], soc)
    digraph.add_edge(declaration, target_node(target["name"], soc), Edge("shapes"))
    for path in target["products"]:
        digraph.add_edge(declaration, file_node(path), Edge("shapes"))
    if target["state"] != "current":
        might_read = target["might_read"]
        _add_file_edges(digraph, might_read, declaration, "may be read for", is_guess=True)
        for used in target["uses"]:
            digraph.add_edge(target_node(used, soc), declaration, Edge("is used by", is_guess=True))
    _add_file_edges(digraph, target["depends"], declaration, "is a dependency of")
    _add_file_edges(digraph, target["declared_in"], declaration, "has a say in")
    if uses_toolchain(target):
        _add_file_edges(digraph, toolchain_files, declaration, "is the toolchain of")


def _add_step(digraph: DiGraph, step: StepJson, plan: PlanJson) -> None:
    node = step_node(step)
    digraph.add_edge(declaration_node(step["target"], step["soc"]), node, Edge("shapes"))
    digraph.add_edge(node, owner_node(step), Edge("is a step of"))
    for path in step["outputs"]:
        digraph.add_edge(node, file_node(path), Edge("writes"))
    for program, *_ in step["commands"]:
        digraph.add_edge(file_node(path_in_plan(program, plan)), node, Edge("is run by"))
    reads = step["reads"]
    if reads:
        _add_file_edges(digraph, reads["files"], node, "was read by")
        if reads["shared"]:
            digraph.add_edge(group_node(reads["shared"]), node, Edge("were read by"))
    _add_file_edges(digraph, step["inputs"], node, "is an input of")
