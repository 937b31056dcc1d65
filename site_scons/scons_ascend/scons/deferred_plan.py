"""A provisional plan inside a running build: wait for some nodes, plan again, and so on until the plan is final."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from scons_ascend.engine.plan import Plan
from scons_ascend.scons import node_access
from scons_ascend.scons.node_access import Gate, Node


class DeferredPlan:
    """Several gates may wait on it. Whichever SCons looks at first takes the plan further for all of them."""

    def __init__(
        self,
        title: str,
        plan: Plan,
        awaited_nodes: Callable[[Plan], list[Node]],
        plan_again: Callable[[DeferredPlan], None],
    ) -> None:
        """``plan_again`` must call ``replace_plan`` or ``fail``."""
        self.plan = plan
        self._awaited_nodes = awaited_nodes
        self._plan_again = plan_again
        #: The nodes that the plan waits for now. It is None until they have been asked for.
        self._awaited: list[Node] | None = None
        self._awaited_before: list[Node] = []
        self._step_nodes: list[Node] = []
        #: Done when the plan is final.
        self.planned = Gate(f"plan of {title}", self._planning_stages())
        #: Done when the steps of the final plan have run.
        self.built = Gate(f"steps of {title}", self._building_stages())

    def gate_for(self, file: Node) -> Node:
        """Return a gate that is done when one of the target's files has its builder, or turns out to need none.

        The file cannot simply wait for ``planned``, because a later plan may in turn wait for the file.
        """
        return Gate(f"builder of {file}", self._stages_until_builder(file))

    def replace_plan(self, plan: Plan, step_nodes: list[Node]) -> None:
        self.plan = plan
        self._step_nodes += step_nodes
        self._awaited = None

    def fail(self, failing_node: Node) -> None:
        """Make all that waits for the plan fail."""
        self._awaited = [failing_node]

    def _advance(self) -> list[Node]:
        """Plan as far as the nodes built so far allow. Return those to wait for next, or none at the end."""
        while True:
            if self._awaited is None:
                self._awaited = self._next_awaited()
            if not self._awaited or not all(map(node_access.is_built, self._awaited)):
                return self._awaited
            self._plan_again(self)

    def _next_awaited(self) -> list[Node]:
        if not self.plan.is_provisional:
            return []
        awaited = self._awaited_nodes(self.plan)
        if awaited == self._awaited_before:
            # In a run without compiles, a target that this one uses may stay provisional. Then so does this one.
            return []
        self._awaited_before = awaited
        return awaited

    def _planning_stages(self) -> Iterator[list[Node]]:
        while awaited := self._advance():
            yield awaited

    def _building_stages(self) -> Iterator[list[Node]]:
        yield [self.planned]
        yield self._step_nodes

    def _stages_until_builder(self, file: Node) -> Iterator[list[Node]]:
        for awaited in self._planning_stages():
            if node_access.has_builder(file):
                return
            yield awaited
