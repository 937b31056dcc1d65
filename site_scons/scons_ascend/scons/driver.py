"""One build: choose the targets, plan those that are not up to date, and have SCons run their steps."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import nullcontext
from functools import cached_property
from typing import TYPE_CHECKING, Any

from SCons.Script import GetOption

from scons_ascend.engine import stale_outputs
from scons_ascend.engine.build_state import Configuration
from scons_ascend.engine.lock import locked
from scons_ascend.errors import AscendError, diagnostic
from scons_ascend.model import Target
from scons_ascend.scons import internals
from scons_ascend.scons.deferred import Rounds
from scons_ascend.scons.selection import Request
from scons_ascend.scons.session import Session
from scons_ascend.scons.step_nodes import Graph, Work
from scons_ascend.workspace.configuration import Setup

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
        setups = session.setups() if project.kinds or project.socs else []
    except AscendError:
        if not Request(session, [], tops).is_unrelated:
            raise
        setups = []
    request = Request(session, setups, tops) if setups else None
    # SCons' own compilation_db tool replaces the file, and our entries have to go back in.
    mends_database = request and "compile_commands.json" in request.foreign_nodes and _has_editor(session)
    if not request or (request.is_empty and not mends_database):
        build(tops)
        return True
    if session.workspace.variables.paper and "plan" in request.goals:
        from scons_ascend.scons.goals.plan import write_paper_plan

        write_paper_plan(setups, session, request)
        return True
    driver = _Driver(session, request, build)
    try:
        return driver.clean(setups) if GetOption("clean") else driver.build(setups)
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
        self._rounds = Rounds(self.graph, build, request.foreign_nodes, self._console)
        self._configurations: list[Configuration] = []

    def clean(self, setups: list[Setup]) -> bool:
        from scons_ascend.scons.goals.clean import prepare_cleaning

        self._build([*prepare_cleaning(self.graph, setups, self._request), *self._request.tops])
        return True

    def build(self, setups: list[Setup]) -> bool:
        for setup in setups:
            self._workspace.check_toolkit(setup)
        with nullcontext() if self._dry else locked(self._workspace.variables.build_dir, self._console.say):
            self._configurations = [Configuration(s, self._request.foreign, lambda: self._services) for s in setups]
            try:
                names = {configuration: self._choose(configuration) for configuration in self._configurations}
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

        return Services(self._workspace.variables, self._console, len(self._configurations) > 1)

    def _choose(self, configuration: Configuration) -> list[str]:
        """Return the targets to build, and mark those that need nodes even if they are up to date."""
        request, project, out = self._request, self._project, configuration.setup.out
        names = dict(request.names[out])
        for source in request.sources:
            if not (users := [name for name in project.kinds if configuration.might_read(name, source)]):
                self._console.say(f"ascend: nothing for {configuration.setup.soc.name} is built from {source}")
            names.update(dict.fromkeys(users))
        if "check" in request.goals:
            # Beside other targets, 'check' is about those alone.
            checked = [name for name in names or project.kinds if _has_check(project.target(name))]
            names.update(dict.fromkeys(checked))
            configuration.unskippable.update(checked)
        if "install" in request.goals:
            names.update(dict.fromkeys(project.kinds))
        customised = (name for folder, name in request.customised if folder == out)
        plans_all = self._complete or self._workspace.variables.cache == "force"
        configuration.unskippable.update(project.kinds if plans_all else customised)
        if not self._dry:
            stale_outputs.remove_departed_targets(configuration)
        return list(names)

    def _last_round(self, names: dict[Configuration, list[str]]) -> bool:
        works = [work for configuration in names for work in self._works(configuration)]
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
        needless = [] if self._complete or self._request.foreign_nodes else self._request.folders
        succeeded = self._build([*first, *(top for top in self._request.tops if top not in needless)])
        for top in needless if not self._console.count and succeeded and not GetOption("question") else ():
            internals.say_up_to_date(top)
        if "check" in self._request.goals and not checks and not self._console.failures:
            fix = "Add 'check: check.py' to a kernel. The file defines check(kernel)."
            self._console.notify(diagnostic("warning", "no kernel of this build has a check", fix=fix))
        for configuration in names if GetOption("no_exec") else ():
            for name, plan in configuration.plans.items():
                if plan.waiting and not any(step.kind in ("link", "archive", "generate") for step in plan.steps):
                    self._console.say(f"ascend: the later steps of '{name}' depend on what the steps above find")
        return succeeded

    def _works(self, configuration: Configuration) -> Iterator[Work]:
        """Yield the steps that need a node, inputs first."""
        for name, plan in configuration.plans.items():
            for step in plan.steps if self._dry or not plan.waiting else ():
                if name in configuration.unskippable or configuration.is_stale(step):
                    yield Work(configuration, step)

    def _products(self, names: list[str]) -> Iterator[Any]:
        for configuration in self._configurations:
            setup = configuration.setup
            for target in map(self._project.target, names):
                plan = configuration.plans.get(target.name)
                if not setup.builds(target):
                    self._console.say(f"ascend: '{target.name}' is skipped on {setup.soc.name}, as its 'socs' say")
                elif (configuration, target.name) not in self._rounds.broken and not (plan and plan.waiting):
                    yield from map(self.graph.file, setup.products(target))

    def _remove_products(self, failed: Work) -> None:
        """Leave nothing older in the place of what a failed step was to go into."""
        if failed.step.kind == "check":
            return
        for configuration, step in (failed, *self.graph.twins.get(failed.step.outputs[0], ())):
            names = {step.owner}
            # Plans stand after those that they use.
            for name, plan in list(configuration.plans.items()):
                if name in names or not names.isdisjoint(plan.used):
                    names.add(name)
                    configuration.runner.remove(configuration.setup.products(plan.target))

    def _count_up_to_date(self) -> None:
        count = -self._console.compiles["compiled"] - self._console.compiles["from cache"]
        for configuration in self._configurations:
            planned = (
                step
                for plan in configuration.plans.values()
                for step in plan.steps
                if step.kind in ("compile", "lower")
            )
            count += sum(configuration.skipped.values()) + sum(configuration.is_current(s.outputs[0]) for s in planned)
        self._console.tally("up to date", max(count, 0))

    def _reach_goals(self, succeeded: bool) -> None:
        goals = self._request.goals - {"check"}
        if "install" in goals and succeeded:
            from scons_ascend.scons.goals.install import install

            install(self._configurations, self._console)
        if goals & {"ide", "plan"} and not (succeeded and self._describe_everything()):
            return
        if "plan" in goals:
            from scons_ascend.scons.goals.plan import write_plan

            write_plan(self._configurations, self._session, self._request)
        if "ide" in goals or _has_editor(self._session):
            from scons_ascend.scons.goals.ide import update_editor

            update_editor(self._configurations, self._session, asked="ide" in goals)

    def _describe_everything(self) -> bool:
        """Plan every target, as far as that goes without compiling. A source with errors in it is no obstacle."""
        self.graph.forgives_scans = True
        for configuration in self._configurations:
            configuration.unskippable.update(self._project.kinds)
            configuration.skipped.clear()
            configuration.next_round()
        built = len(self._services.events)
        planned = self._rounds.plan({c: list(self._project.kinds) for c in self._configurations}, compiling=False)
        # The report is about the last build, which these scans are no part of.
        del self._services.events[built:]
        return planned

    def _close(self) -> None:
        for configuration in self._configurations:
            configuration.close()
        self._workspace.memory.save()
        if "_services" in vars(self):
            self._services.close()
        if self._console.compiles.total() or self._console.count or not self._request.goals & {"ide", "plan"}:
            self._console.summary()


def _has_editor(session: Session) -> bool:
    return os.path.exists(f"{session.workspace.variables.build_dir}/.state/editor")


def _has_check(target: Target) -> bool:
    return any("check" in part.values for layer in target.layers for part in (layer, *layer.values.get("when", ())))
