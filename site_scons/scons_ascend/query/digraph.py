"""A directed graph with the few searches that the questions need.

Importing networkx would take longer than a build with nothing to do, and as long as all the rest of an answer.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from scons_ascend.query.graph_nodes import GraphNode


class Edge(NamedTuple):
    #: The words that 'why' prints between the cause and the effect.
    how: str = ""
    #: Whether no record of a build confirms it.
    is_guess: bool = False


_PLAIN = Edge()


class DiGraph:
    """An edge leads from a cause to its effect. Nodes and edges keep the order in which they were added."""

    def __init__(self, nodes: Iterable[GraphNode] = ()) -> None:
        self._effects: dict[GraphNode, dict[GraphNode, Edge]] = {node: {} for node in nodes}

    def __iter__(self) -> Iterator[GraphNode]:
        return iter(self._effects)

    def add_edge(self, cause: GraphNode, effect: GraphNode, edge: Edge = _PLAIN) -> None:
        """It replaces an earlier edge between the same nodes."""
        if cause not in self._effects:
            self._effects[cause] = {}
        if effect not in self._effects:
            self._effects[effect] = {}
        self._effects[cause][effect] = edge

    def remove_edges_from(self, cause: GraphNode) -> None:
        self._effects[cause] = {}

    def has_edge(self, cause: GraphNode, effect: GraphNode) -> bool:
        return effect in self._effects.get(cause, ())

    def edge(self, cause: GraphNode, effect: GraphNode) -> Edge:
        return self._effects[cause][effect]

    def pairs(self) -> Iterator[tuple[GraphNode, GraphNode]]:
        """Yield the cause and the effect of each edge."""
        for cause, effects in self._effects.items():
            for effect in effects:
                yield cause, effect

    def reached_from(self, starts: Collection[GraphNode], with_guesses: bool = True) -> dict[GraphNode, GraphNode]:
        """Return each node that the starts lead to, with the node before it on a shortest way there.

        A start is among them only if an edge leads back to it.
        """
        reached = {}
        pending = list(starts)
        # The list grows while this loop goes through it.
        for cause in pending:
            for effect, edge in self._effects[cause].items():
                if effect not in reached and (with_guesses or not edge.is_guess):
                    reached[effect] = cause
                    pending.append(effect)
        return reached

    def part_leading_to(self, ends: Collection[GraphNode]) -> DiGraph:
        """Return a graph of some nodes and all their causes, direct or not."""
        backwards = DiGraph(self)
        for cause, effect in self.pairs():
            backwards.add_edge(effect, cause)
        kept = {*ends, *backwards.reached_from(ends)}
        part = DiGraph(node for node in self if node in kept)
        for cause, effect in self.pairs():
            if effect in kept:
                part.add_edge(cause, effect, self.edge(cause, effect))
        return part
