"""Turning plans into nodes, in the order in which their steps should start."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import partial

from scons_ascend.engine import stale_outputs
from scons_ascend.engine.build_state import BuildState
from scons_ascend.engine.plan import Plan
from scons_ascend.engine.step import Step
from scons_ascend.errors import AscendError
from scons_ascend.scons import node_access
from scons_ascend.scons.deferred_plan import DeferredPlan
from scons_ascend.scons.node_access import Gate, Node
from scons_ascend.scons.script_graph import ScriptGraph, SocTarget
from scons_ascend.scons.session import Session, is_dry_run
from scons_ascend.scons.step_nodes import SocStep, StepNodes, chain_seconds


class Scheduler:
    """A final plan gets a node for each step. A provisional one gets a gate, and holds up only what needs it."""

    def __init__(self, session: Session, graph: ScriptGraph, nodes: StepNodes, compiles: bool = True) -> None:
        """Without ``compiles``, only those steps run that plans wait for and that prepare sources."""
        self._console = session.console
        self._graph = graph
        self._nodes = nodes
        self._compiles = compiles
        self._is_dry = is_dry_run()
        self._deferred: dict[SocTarget, DeferredPlan] = {}
        #: For each target, the nodes that are done once it is built.
        self._nodes_of_target: dict[SocTarget, list[Node]] = {}
        #: Each node that has been made to wait, and its gate.
        self._waits: list[tuple[Node, Node]] = []

    def schedule(self, plans: Iterable[tuple[BuildState, Plan]]) -> list[Node]:
        """Return nodes that build some plans. Each plan must stand after those of the targets that it uses.

        What plans wait for comes first, as it may bring long steps to light. Then come the longest chains of steps.
        """
        all_steps: list[SocStep] = []
        steps_behind: dict[Node, list[Step]] = {}
        planning_gates = []
        for state, plan in plans:
            self._show_warnings(state, plan)
            steps = self._wanted_steps(state, plan)
            all_steps += [SocStep(state, step) for step in steps]
            if plan.is_provisional and not self._is_dry:
                deferred = self._defer(state, plan)
                planning_gates.append(deferred.planned)
                steps_behind[deferred.built] = steps
                continue
            if not plan.is_provisional:
                self._accept(state, plan)
            if self._compiles:
                for step, node in zip(steps, self._add_steps(state, plan, steps), strict=True):
                    steps_behind[node] = [step]
        seconds = chain_seconds(all_steps)

        def longest_chain(node: Node) -> float:
            return max((seconds[step.main_output] for step in steps_behind[node]), default=0)

        return [*planning_gates, *sorted(steps_behind, key=longest_chain, reverse=True)]

    def postpone_scans(self) -> None:
        """Have SCons look for the headers and libraries of other builders only once ours among them are there."""
        for node, targets in self._graph.scanning_nodes.items():
            node_access.postpone_scan(node)
            self._make_wait(node, Gate(f"files for {node}", self._stages_before_scan(node, targets)))

    def release_nodes(self) -> None:
        """Leave the nodes as they were found, for the next build of an interactive session."""
        for node, gate in self._waits:
            node_access.stop_waiting_for(node, gate)

    def _wanted_steps(self, state: BuildState, plan: Plan) -> list[Step]:
        """Return the steps that need a node. For a provisional plan that is a guess."""
        wants_all = plan.target.name in state.unskippable
        return [step for step in plan.steps if wants_all or state.is_stale(step)]

    def _show_warnings(self, state: BuildState, plan: Plan) -> None:
        """The warnings of a plan show when they are new, and after that only with a rebuild, like a compiler's."""
        are_new = not plan.is_provisional and state.remember_warnings(plan)
        if plan.warnings and (are_new or any(map(state.is_stale, plan.steps))):
            for warning in plan.warnings:
                self._console.notify(warning)

    def _accept(self, state: BuildState, plan: Plan) -> None:
        """Do what has to wait until a plan is final."""
        if not self._is_dry:
            stale_outputs.remove_departed_steps(state, plan)

    def _add_steps(self, state: BuildState, plan: Plan, steps: list[Step]) -> list[Node]:
        target = _target_of(state, plan)
        nodes = []
        for step in steps:
            nodes.append(self._nodes.node_of(state, step))
            if step.output_folder:
                self._nodes.add_files_in_output_folder(step, self._graph.our_nodes.get(target, ()))
        self._nodes_of_target[target] = nodes
        return nodes

    def _defer(self, state: BuildState, plan: Plan) -> DeferredPlan:
        target = _target_of(state, plan)
        title = f"{plan.target.display_name} for {target.soc}"
        deferred = DeferredPlan(title, plan, partial(self._awaited_nodes, state), partial(self._plan_again, state))
        self._deferred[target] = deferred
        self._nodes_of_target[target] = [deferred.built]
        if self._compiles:
            self._expect_steps(state, plan)
            # SCons must not take one of the target's files for a source, only because it has no builder yet.
            products = [self._nodes.file(path) for path in state.config.products(plan.target)]
            for file in dict.fromkeys([*products, *self._graph.our_nodes.get(target, ())]):
                self._make_wait(file, deferred.gate_for(file))
        return deferred

    def _plan_again(self, state: BuildState, deferred: DeferredPlan) -> None:
        """Replace a plan whose awaited nodes have been built, and schedule what the new one brings."""
        old_plan = deferred.plan
        for path in old_plan.awaited_files:
            if path in state.external:
                state.tracker.wrote(path)
                state.finished.add(path)
        for step in old_plan.steps:
            if not self._nodes.has_node(step):
                self._nodes.stop_expecting(step)
        try:
            plan = state.plan_again(old_plan.target.name)
            # It may use targets that no earlier plan has brought into the build.
            new_plans = state.take_new_plans()
            if plan.is_provisional:
                new_plans.remove(plan)
                self._show_warnings(state, plan)
                if self._compiles:
                    self._expect_steps(state, plan)
            deferred.replace_plan(plan, self.schedule((state, each) for each in new_plans))
        except AscendError as error:
            self._console.fail(error)
            if self._compiles:
                state.remove_products_built_from(old_plan.target.name)
            deferred.fail(self._nodes.failing_node(deferred.planned.name))

    def _expect_steps(self, state: BuildState, plan: Plan) -> None:
        for step in plan.steps:
            if state.is_stale(step):
                self._nodes.expect(step)

    def _awaited_nodes(self, state: BuildState, plan: Plan) -> list[Node]:
        """Return the nodes that a provisional plan waits for. There are none if this run is not to build them."""
        steps: dict[str, Step] = {}
        for path in plan.awaited_files:
            _collect_steps_for(path, state, steps)
        if not self._compiles and not all(step.action.prepares_sources for step in steps.values()):
            return []
        nodes = [self._nodes.node_of(state, step) for step in steps.values()]
        for path in plan.awaited_files:
            if path in state.external:
                nodes.append(self._graph.external_nodes[path])
            elif path in state.finished:
                # It has been built for another target meanwhile. Only a node makes this one be planned again.
                nodes.append(self._nodes.file(path))
        for name in plan.awaited_targets:
            nodes.append(self._deferred[SocTarget(state.config.soc.name, name)].planned)
        return nodes

    def _stages_before_scan(self, node: Node, targets: list[SocTarget]) -> Iterator[list[Node]]:
        awaited: list[Node] = []
        for target in targets:
            awaited += self._nodes_of_target.get(target, ())
        yield awaited
        node_access.allow_scan(node)

    def _make_wait(self, node: Node, gate: Node) -> None:
        node_access.wait_for(node, gate)
        self._waits.append((node, gate))


def _target_of(state: BuildState, plan: Plan) -> SocTarget:
    return SocTarget(state.config.soc.name, plan.target.name)


def _collect_steps_for(path: str, state: BuildState, steps: dict[str, Step]) -> None:
    """Add the steps that must run for a file to be current, by main output, each after those that it needs."""
    if path in state.external:
        for name in state.external[path]():
            if plan := state.plans.get(name):
                for earlier_step in plan.steps:
                    _collect_steps_for(earlier_step.main_output, state, steps)
        return
    step = state.producers.get(path)
    if step is None or step.main_output in steps or not state.is_stale(step):
        return
    for prerequisite in step.prerequisites:
        _collect_steps_for(prerequisite, state, steps)
    steps[step.main_output] = step
