"""One build: plan the targets that are not up to date, and have SCons run their steps, in as few rounds as will do."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from contextlib import nullcontext
from functools import cached_property
from typing import TYPE_CHECKING, Any

from SCons.Script import GetOption

from scons_ascend.errors import AscendError, diagnostic
from scons_ascend.model import Step, Target
from scons_ascend.run import tidy
from scons_ascend.run.configuration import Configuration
from scons_ascend.run.lock import locked
from scons_ascend.scons import internals
from scons_ascend.scons.graph import Graph, Work
from scons_ascend.scons.request import Request
from scons_ascend.scons.session import Session

if TYPE_CHECKING:
    from scons_ascend.run.runner import Services

_round_numbers = itertools.count(1)


class Driver:
    def __init__(self, session: Session, build: internals.Build) -> None:
        self._session = session
        self._workspace = session.workspace
        self._console = session.console
        self._build = build
        self._dry = bool(GetOption("no_exec") or GetOption("question"))
        self._complete = bool(GetOption("tree_printers")) or self._workspace.variables.nodes == "all"
        self._graph = Graph(session, self._dry, self._complete, self._remove_products)
        self._configurations: list[Configuration] = []
        self._broken: set[tuple[str, str]] = set()

    def drive(self, tops: list[Any]) -> bool:
        """Return False if there was an error that SCons has not seen."""
        if not self._workspace.project.kinds and not self._workspace.project.socs:
            self._build(tops)
            return True
        try:
            setups = self._session.setups()
        except AscendError:
            if not Request(self._session, [], tops).is_unrelated:
                raise
            setups = []
        request = Request(self._session, setups, tops)
        if request.is_empty:
            self._build(tops)
            return True
        try:
            if GetOption("clean"):
                from scons_ascend.scons.clean import prepare_cleaning

                self._build([*prepare_cleaning(self._graph, setups, request), *request.tops])
                return True
            for setup in setups:
                self._workspace.check_toolkit(setup)
            with nullcontext() if self._dry else locked(self._workspace.variables.build_dir, self._console.say):
                self._configurations = [Configuration(s, request.foreign, lambda: self._services) for s in setups]
                try:
                    self._run(request)
                finally:
                    self._close()
        finally:
            if GetOption("interactive"):
                self._graph.detach()
        return not self._broken

    @cached_property
    def _services(self) -> Services:
        from scons_ascend.run.runner import Services

        return Services(self._workspace.variables, self._console, len(self._configurations) > 1)

    def _run(self, request: Request) -> None:
        for configuration in self._configurations:
            self._choose(configuration, request)
        awaited: set[tuple[str, str]] = set()
        while self._plan(request):
            steps = {c: list(self._steps(c, request)) for c in self._configurations}
            self._console.total = self._console.count + sum(c.is_stale(s) for c in steps for s in steps[c])
            waits = {(c, path): None for c in steps for plan in c.plans.values() for path in plan.waiting}
            # What was awaited before and is still missing has failed, and -k says to go on without it.
            new = [(c, path) for c, path in waits if (c.setup.out, path) not in awaited]
            if self._dry or not new:
                self._last_round(request, steps)
                return
            awaited.update((c.setup.out, path) for c, path in new)
            if not self._early_round(request, new):
                return

    def _choose(self, configuration: Configuration, request: Request) -> None:
        project, out = self._workspace.project, configuration.setup.out
        names = request.names[out]
        if request.goals - {"check"}:
            names.update(dict.fromkeys(project.kinds))
        if "check" in request.goals:
            # Beside other targets, 'check' is about those alone.
            checked = [name for name in names or project.kinds if _has_check(project.target(name))]
            names.update(dict.fromkeys(checked))
            configuration.unskippable.update(checked)
        for source in request.sources:
            names.update(dict.fromkeys(name for name in project.kinds if configuration.might_read(name, source)))
        configuration.unskippable.update(
            project.kinds if self._complete else (n for o, n in request.customised if o == out)
        )
        if not self._dry:
            tidy.remove_departed_targets(configuration)

    def _plan(self, request: Request) -> bool:
        """Plan what has not been planned for good. Return whether the build may go on."""
        for configuration in self._configurations:
            out = configuration.setup.out
            for name in request.names[out]:
                try:
                    if not self._broken or (out, name) not in self._broken:
                        configuration.include(name)
                except AscendError as error:
                    self._broken.add((out, name))
                    self._console.fail(str(error))
                    if not GetOption("keep_going"):
                        return False
            for plan in (plan for plan in configuration.plans.values() if not plan.waiting):
                if plan.warnings and any(map(configuration.is_stale, plan.steps)):
                    for warning in plan.warnings:
                        self._console.notify(warning)
                if not self._dry:
                    tidy.remove_departed_steps(configuration, plan)
        return True

    def _steps(self, configuration: Configuration, request: Request) -> Iterator[Step]:
        """Yield the steps that need a node, inputs first."""
        for name, plan in configuration.plans.items():
            wants_all = name in configuration.unskippable
            yield from (step for step in plan.steps if wants_all or configuration.is_stale(step))
            yield from plan.checks if "check" in request.goals and name in request.names[plan.setup.out] else ()

    def _early_round(self, request: Request, waits: list[tuple[Configuration, str]]) -> bool:
        """Make the files that plans wait for, and nothing else."""
        works: dict[str, Work] = {}

        def need(configuration: Configuration, path: str) -> None:
            if path in configuration.foreign:
                plans = (configuration.plans.get(name) for name in configuration.foreign[path]())
                for step in (step for plan in plans if plan for step in plan.steps):
                    need(configuration, step.outputs[0])
            elif (
                (made := configuration.producers.get(path))
                and made.outputs[0] not in works
                and configuration.is_stale(made)
            ):
                for before in (*made.inputs, *made.after):
                    need(configuration, before)
                works[made.outputs[0]] = Work(configuration, made)

        for configuration, path in waits:
            need(configuration, path)
        foreign = [(c, path) for c, path in waits if path in c.foreign]
        nodes = self._graph.add(list(works.values()))
        goes_on = self._build([self._gather([*nodes, *(request.foreign_nodes[path] for _, path in foreign)])])
        for configuration, path in foreign:
            if internals.is_built(request.foreign_nodes[path]):
                configuration.memory.wrote(path)
                configuration.finished.add(path)
        for configuration in self._configurations:
            configuration.next_round()
        return goes_on

    def _last_round(self, request: Request, steps: dict[Configuration, list[Step]]) -> None:
        works = [Work(c, s) for c in steps for s in steps[c] if self._dry or not c.plans[s.owner].waiting]
        nodes = self._graph.add(works)
        checks = [self._graph.file(work.step.outputs[0]) for work in works if work.step.kind == "check"]
        for alias, names in request.aliases.items():
            self._fill(alias, names, checks if str(alias) == "check" else [])
        succeeded = self._build(
            [*([self._gather(nodes)] if nodes and self._console.total > self._console.count else []), *request.tops]
        )
        if "install" in request.goals and succeeded and not self._dry and not self._console.failures:
            from scons_ascend.scons import goals

            goals.install(self._configurations, self._console)
        if "check" in request.goals and not checks and not self._console.failures:
            fix = "Add 'check: check.py' to a kernel. The file defines check(kernel)."
            self._console.notify(diagnostic("warning", "no kernel of this build has a check", fix=fix))
        if self._dry:
            for name in (
                n
                for c in steps
                for n, plan in c.plans.items()
                if plan.waiting and all(s.kind == "scan" for s in plan.steps)
            ):
                self._console.say(f"ascend: the later steps of '{name}' depend on what these steps find")

    def _fill(self, alias: Any, names: list[str], more: list[Any]) -> None:
        """Make an alias depend on the public files of its targets."""
        files = list(more)
        for configuration in self._configurations:
            setup = configuration.setup
            for target in map(self._workspace.project.target, names):
                plan = configuration.plans.get(target.name)
                if not setup.builds(target):
                    self._console.say(f"ascend: '{target.name}' is skipped on {setup.soc.name}, as its 'socs' say")
                elif (setup.out, target.name) not in self._broken and not (plan and plan.waiting):
                    files += map(self._graph.file, setup.products(target))
        self._session.env.Alias(alias, files or self._session.env.Value(str(alias)))

    def _gather(self, nodes: list[Any]) -> Any:
        """Put nodes under one alias, as SCons takes quadratic time over a long list of requested nodes."""
        return self._session.env.Alias(f"ascend steps {next(_round_numbers)}", nodes)[0]

    def _remove_products(self, failed: Work) -> None:
        """Leave nothing older in the place of what a failed step was to go into."""
        if failed.step.kind == "check":
            return
        for configuration, step in (failed, *self._graph.twins.get(failed.step.outputs[0], ())):
            names = {step.owner}
            # Plans stand after those that they use.
            for name, plan in list(configuration.plans.items()):
                if name in names or not names.isdisjoint(plan.used):
                    names.add(name)
                    configuration.runner.remove(configuration.setup.products(plan.target))

    def _close(self) -> None:
        if self._dry:
            return
        for configuration in self._configurations:
            planned = [step for plan in configuration.plans.values() for step in plan.steps if step.kind == "compile"]
            current = sum(configuration.is_current(step.outputs[0]) for step in planned)
            self._console.tally("up to date", sum(configuration.skipped.values()) + current)
            configuration.close()
        self._console.tally("up to date", -self._console.compiles["compiled"] - self._console.compiles["from cache"])
        self._workspace.memory.save()
        if "_services" in vars(self):
            self._services.close()
        self._console.summary()


def _has_check(target: Target) -> bool:
    return any("check" in part.values for layer in target.layers for part in (layer, *layer.values.get("when", ())))
