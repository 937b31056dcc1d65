"""Questions about a plan.json. A build never imports this module."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from scons_ascend.errors import AscendError, suggest
from scons_ascend.query.digraph import DiGraph, Edge
from scons_ascend.query.first_effects import FirstEffects
from scons_ascend.query.graph_edges import digraph_of
from scons_ascend.query.graph_nodes import (
    FILE,
    STEP,
    GraphNode,
    PlanJson,
    StepJson,
    TargetJson,
    file_node,
    owner_node,
    path_in_plan,
    step_node,
    target_node,
)

#: While a question is answered, this node has an edge to all that the changed files reach directly.
_CHANGE = GraphNode("change", "")


class AffectedTargets(NamedTuple):
    targets: list[TargetJson]
    #: Those of them for which no record confirms it.
    guessed: list[TargetJson]


class ChainLink(NamedTuple):
    node: GraphNode
    #: How the node leads to the next one. It is empty for the last.
    how: str


class Graph:
    def __init__(self, plan: PlanJson) -> None:
        self.plan = plan
        self.targets: dict[GraphNode, TargetJson] = {}
        for target in plan["targets"]:
            self.targets[target_node(target["name"], target["soc"])] = target
        self.steps: dict[GraphNode, StepJson] = {step_node(step): step for step in plan["steps"]}

    @cached_property
    def _digraph(self) -> DiGraph:
        return digraph_of(self.plan)

    @cached_property
    def _first_effects(self) -> FirstEffects:
        return FirstEffects(self.plan, self._digraph)

    def named(self, name: str) -> list[GraphNode]:
        """Return a target, or the variants of a kernel, on every SoC."""
        found = []
        for node in self.targets:
            if node.name == name or node.name.startswith(f"{name}."):
                found.append(node)
        if not found:
            socs = ", ".join(each["soc"] for each in self.plan["configurations"])
            fix = suggest(name, [node.name for node in self.targets])
            raise AscendError(f"there is no target '{name}' for {socs}", fix=fix)
        return found

    def recorded_effects(self, node: GraphNode) -> Iterable[GraphNode]:
        """Return all that a node leads to, directly or not, without a guess."""
        return self._digraph.reached_from([node], with_guesses=False)

    def affected(self, paths: Iterable[str]) -> AffectedTargets:
        """``paths`` are absolute. They need not exist, and a folder stands for all that is in it."""
        self._set_change(paths)
        reached = self._digraph.reached_from([_CHANGE])
        certainly_reached = self._digraph.reached_from([_CHANGE], with_guesses=False)
        targets = []
        guessed = []
        for node, target in self.targets.items():
            if node in reached:
                targets.append(target)
                if node not in certainly_reached:
                    guessed.append(target)
        return AffectedTargets(targets=targets, guessed=guessed)

    def chain(self, path: str, target: GraphNode) -> list[ChainLink]:
        """Return a shortest way from a file to a target, or an empty list if there is none."""
        self._set_change([path])
        nodes = self._way_to(target)
        if not nodes:
            return []
        chain = []
        first = nodes[0]
        if first.kind != FILE:
            # The graph has no node for this file. A pattern or a search has noticed it.
            changed = file_node(path_in_plan(path, self.plan))
            chain.append(ChainLink(changed, self._how(_CHANGE, first)))
        for node, following in pairwise(nodes):
            *headers, last = self._with_includers(node, following)
            for header in headers:
                chain.append(ChainLink(header, "is included by"))
            chain.append(ChainLink(last, self._how(last, following)))
        chain.append(ChainLink(target, how=""))
        return chain

    def _set_change(self, paths: Iterable[str]) -> None:
        # This takes away the edges of an earlier question.
        self._digraph.remove_edges_from(_CHANGE)
        for path in paths:
            for effect in self._first_effects.of(path):
                # A guess must not replace an edge that is certain.
                if effect.is_guess and self._digraph.has_edge(_CHANGE, effect.node):
                    continue
                self._digraph.add_edge(_CHANGE, effect.node, Edge(effect.how, effect.is_guess))

    def _how(self, cause: GraphNode, effect: GraphNode) -> str:
        return self._digraph.edge(cause, effect).how

    def _way_to(self, target: GraphNode) -> list[GraphNode]:
        """Return the nodes that follow the change on a way to a target. A way without guesses is preferred."""
        reached = self._digraph.reached_from([_CHANGE], with_guesses=False)
        if target not in reached:
            reached = self._digraph.reached_from([_CHANGE])
        if target not in reached:
            return []
        node = reached[target]
        final_steps = self._final_steps_among(reached, target)
        if node.kind == STEP and final_steps:
            # The way goes on through the last step, so that it shows how the product is reached.
            node = min(final_steps)
        backwards = [target]
        while node != _CHANGE:
            backwards.append(node)
            node = reached[node]
        return backwards[::-1]

    def _final_steps_among(self, nodes: Iterable[GraphNode], target: GraphNode) -> list[GraphNode]:
        """Return the steps that write a product of the target."""
        products = self.targets[target]["products"]
        steps = []
        for node in nodes:
            if node in self.steps and self._digraph.has_edge(node, target) and node.name in products:
                steps.append(node)
        return steps

    def _with_includers(self, node: GraphNode, reader: GraphNode) -> list[GraphNode]:
        """Return a node. After a header come the files through which the reader includes it."""
        target = self._target_of(reader)
        if node.kind != FILE or target is None:
            return [node]
        includer_of = target["might_read"]
        nodes = [node]
        includer = includer_of.get(node.name)
        while includer and file_node(includer) not in nodes:
            if not self._digraph.has_edge(file_node(includer), reader):
                # The compiler came to the header in another way, which we do not know.
                return [node]
            nodes.append(file_node(includer))
            includer = includer_of.get(includer)
        return nodes

    def _target_of(self, node: GraphNode) -> TargetJson | None:
        """Return the target of a step or of a declaration."""
        if node in self.steps:
            return self.targets.get(owner_node(self.steps[node]))
        return self.targets.get(target_node(node.name, node.soc))
