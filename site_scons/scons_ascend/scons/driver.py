"""One build: choose the targets, plan those that are not up to date, and have SCons run their steps."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import nullcontext
from functools import cached_property
from typing import TYPE_CHECKING, Any

from SCons.Script import GetOption

from scons_ascend.engine import stale_outputs
from scons_ascend.engine.build_state import BuildState
from scons_ascend.engine.lock import locked
from scons_ascend.errors import AscendError, diagnostic
from scons_ascend.model import Target
from scons_ascend.scons import internals
from scons_ascend.scons.deferred import Rounds
from scons_ascend.scons.selection import Request
from scons_ascend.scons.session import Session
from scons_ascend.scons.step_nodes import Graph, Work
from scons_ascend.workspace.configuration import Configuration

if TYPE_CHECKING:
    from scons_ascend.engine.services import Services


def drive(session: Session, tops: list[Any], build: internals.Build) -> bool:
    """Build the requested nodes. Return False if there was an error that SCons has not seen."""
    try:
        return _drive(session, tops, build)
    except AscendError as error:
        session.console.diagnose(str(error))
        return False
    finally:
        if GetOption("interactive"):
            session.start_afresh()


def _drive(session: Session, tops: list[Any], build: internals.Build) -> bool:
    project = session.workspace.project
    try:
        configs = session.configs() if project.kinds or project.socs else []
    except AscendError:
        if not Request(session, [], tops).is_unrelated:
            raise
        configs = []
    request = Request(session, configs, tops) if configs else None
    # SCons' own compilation_db tool replaces the file, and our entries have to go back in.
    mends_database = request and "compile_commands.json" in request.external_nodes and _has_editor(session)
    if not request or (request.is_empty and not mends_database):
        build(tops)
        return True
    if session.workspace.variables.paper and "plan" in request.goals:
        from scons_ascend.scons.goals.plan import write_paper_plan

        write_paper_plan(configs, session, request)
        return True
    driver = _Driver(session, request, build)
    try:
        return driver.clean(configs) if GetOption("clean") else driver.build(configs)
    finally:
        if GetOption("interactive"):
            driver.graph.detach()


class _Driver:
    def __init__(self, session: Session, request: Request, build: internals.Build) -> None:
        self._session = session
        self._request = request
        self._build = build
        self._workspace = session.workspace
        self._project = session.workspace.project
        self._console = session.console
        self._dry = bool(GetOption("no_exec") or GetOption("question"))
        self._complete = bool(GetOption("tree_printers")) or self._workspace.variables.nodes == "all"
        self.graph = Graph(session, self._dry, self._complete, self._remove_products)
        self._rounds = Rounds(self.graph, build, request.external_nodes, self._console)
        self._states: list[BuildState] = []

    def clean(self, configs: list[Configuration]) -> bool:
        from scons_ascend.scons.goals.clean import prepare_cleaning

        self._build([*prepare_cleaning(self.graph, configs, self._request), *self._request.tops])
        return True

    def build(self, configs: list[Configuration]) -> bool:
        for config in configs:
            self._workspace.check_toolkit(config)
        with nullcontext() if self._dry else locked(self._workspace.variables.build_dir, self._console.say):
            self._states = [BuildState(s, self._request.external, lambda: self._services) for s in configs]
            try:
                names = {state: self._choose(state) for state in self._states}
                succeeded = self._rounds.plan(names) and self._last_round(names)
                if not self._dry:
                    self._count_up_to_date()
                    self._reach_goals(succeeded and not self._console.failures)
            finally:
                if not self._dry:
                    self._close()
        return not self._rounds.broken

    @cached_property
    def _services(self) -> Services:
        from scons_ascend.engine.services import Services

        return Services(self._workspace.variables, self._console, len(self._states) > 1)

    def _choose(self, state: BuildState) -> list[str]:
        """Return the targets to build, and mark those that need nodes even if they are up to date."""
        request, project, out = self._request, self._project, state.config.out
        names = dict(request.names[out])
        for source in request.sources:
            if not (users := [name for name in project.kinds if state.might_read(name, source)]):
                self._console.say(f"ascend: nothing for {state.config.soc.name} is built from {source}")
            names.update(dict.fromkeys(users))
        if "check" in request.goals:
            # Beside other targets, 'check' is about those alone.
            checked = [name for name in names or project.kinds if _has_check(project.target(name))]
            names.update(dict.fromkeys(checked))
            state.unskippable.update(checked)
        if "install" in request.goals:
            names.update(dict.fromkeys(project.kinds))
        customised = (name for folder, name in request.customised if folder == out)
        plans_all = self._complete or self._workspace.variables.cache == "force"
        state.unskippable.update(project.kinds if plans_all else customised)
        if not self._dry:
            stale_outputs.remove_departed_targets(state)
        return list(names)

    def _last_round(self, names: dict[BuildState, list[str]]) -> bool:
        works = [work for state in names for work in self._works(state)]
        plans = [(c, c.plans.get(name)) for c in names for name in names[c]] if "check" in self._request.goals else []
        checks = [Work(c, step) for c, plan in plans if plan and not plan.waiting for step in plan.checks]
        self._console.total += len(checks)
        nodes = self.graph.add([*works, *checks])
        for alias, targets in self._request.aliases.items():
            logs = [self.graph.file(step.outputs[0]) for _, step in checks if str(alias) == "check"]
            # An alias with no sources would have no builder.
            self._session.env.Alias(alias, [*logs, *self._products(targets)] or self._session.env.Value(str(alias)))
        first = self.graph.gather(nodes) if self._console.total > self._console.count else []
        # A folder that holds nothing but our steps needs no visit, which would set up SCons' default environment.
        needless = [] if self._complete or self._request.external_nodes else self._request.folders
        succeeded = self._build([*first, *(top for top in self._request.tops if top not in needless)])
        for top in needless if not self._console.count and succeeded and not GetOption("question") else ():
            internals.say_up_to_date(top)
        if "check" in self._request.goals and not checks and not self._console.failures:
            fix = "Add 'check: check.py' to a kernel. The file defines check(kernel)."
            self._console.notify(diagnostic("warning", "no kernel of this build has a check", fix=fix))
        for state in names if GetOption("no_exec") else ():
            for name, plan in state.plans.items():
                if plan.waiting and not any(step.kind in ("link", "archive", "generate") for step in plan.steps):
                    self._console.say(f"ascend: the later steps of '{name}' depend on what the steps above find")
        return succeeded

    def _works(self, state: BuildState) -> Iterator[Work]:
        """Yield the steps that need a node, inputs first."""
        for name, plan in state.plans.items():
            for step in plan.steps if self._dry or not plan.waiting else ():
                if name in state.unskippable or state.is_stale(step):
                    yield Work(state, step)

    def _products(self, names: list[str]) -> Iterator[Any]:
        for state in self._states:
            config = state.config
            for target in map(self._project.target, names):
                plan = state.plans.get(target.name)
                if not config.builds(target):
                    self._console.say(f"ascend: '{target.name}' is skipped on {config.soc.name}, as its 'socs' say")
                elif (state, target.name) not in self._rounds.broken and not (plan and plan.waiting):
                    yield from map(self.graph.file, config.products(target))

    def _remove_products(self, failed: Work) -> None:
        """Leave nothing older in the place of what a failed step was to go into."""
        if failed.step.kind == "check":
            return
        for state, step in (failed, *self.graph.twins.get(failed.step.outputs[0], ())):
            names = {step.owner}
            # Plans stand after those that they use.
            for name, plan in list(state.plans.items()):
                if name in names or not names.isdisjoint(plan.used):
                    names.add(name)
                    state.runner.remove(state.config.products(plan.target))

    def _count_up_to_date(self) -> None:
        count = -self._console.compiles["compiled"] - self._console.compiles["from cache"]
        for state in self._states:
            planned = (
                step for plan in state.plans.values() for step in plan.steps if step.kind in ("compile", "lower")
            )
            count += sum(state.skipped.values()) + sum(state.is_current(s.outputs[0]) for s in planned)
        self._console.tally("up to date", max(count, 0))

    def _reach_goals(self, succeeded: bool) -> None:
        goals = self._request.goals - {"check"}
        if "install" in goals and succeeded:
            from scons_ascend.scons.goals.install import install

            install(self._states, self._console)
        if goals & {"ide", "plan"} and not (succeeded and self._describe_everything()):
            return
        if "plan" in goals:
            from scons_ascend.scons.goals.plan import write_plan

            write_plan(self._states, self._session, self._request)
        if "ide" in goals or _has_editor(self._session):
            from scons_ascend.scons.goals.ide import update_editor

            update_editor(self._states, self._session, asked="ide" in goals)

    def _describe_everything(self) -> bool:
        """Plan every target, as far as that goes without compiling. A source with errors in it is no obstacle."""
        self.graph.forgives_scans = True
        for state in self._states:
            state.unskippable.update(self._project.kinds)
            state.skipped.clear()
            state.next_round()
        built = len(self._services.events)
        planned = self._rounds.plan({c: list(self._project.kinds) for c in self._states}, compiling=False)
        # The report is about the last build, which these scans are no part of.
        del self._services.events[built:]
        return planned

    def _close(self) -> None:
        for state in self._states:
            state.close()
        self._workspace.tracker.save()
        if "_services" in vars(self):
            self._services.close()
        if self._console.compiles.total() or self._console.count or not self._request.goals & {"ide", "plan"}:
            self._console.summary()


def _has_editor(session: Session) -> bool:
    return os.path.exists(f"{session.workspace.variables.build_dir}/.state/editor")


def _has_check(target: Target) -> bool:
    return any("check" in part.values for layer in target.layers for part in (layer, *layer.values.get("when", ())))
