"""One build: choose the targets, plan those that are not up to date, and have SCons run their steps."""

from __future__ import annotations

import os
from contextlib import ExitStack, suppress
from functools import cached_property
from typing import TYPE_CHECKING

from SCons.Script import GetOption

from scons_ascend.engine import stale_outputs
from scons_ascend.engine.build_state import BuildState
from scons_ascend.engine.lock import locked
from scons_ascend.engine.plan import Plan
from scons_ascend.errors import AscendError
from scons_ascend.rules.registry import KINDS
from scons_ascend.scons.node_access import Node, open_signatures
from scons_ascend.scons.patches import SConsBuild
from scons_ascend.scons.script_graph import SocTarget
from scons_ascend.scons.selection import Selection
from scons_ascend.scons.session import Session, is_dry_run
from scons_ascend.workspace.configuration import Configuration
from scons_ascend.workspace.layout import DATABASE

if TYPE_CHECKING:
    from scons_ascend.engine.services import Services
    from scons_ascend.engine.step import Step
    from scons_ascend.scons.scheduler import Scheduler
    from scons_ascend.scons.step_nodes import StepNodes


def drive(session: Session, scons: SConsBuild) -> None:
    """Do what the user asked for, and leave the result. SCons calls this in place of its own build."""
    is_complete = False
    try:
        session.begin_build()
        configs = _configurations(session, scons)
        if session.variables.run_file:
            _build_to_run(session, configs, scons)
        else:
            _dispatch(session, configs, scons)
        is_complete = True
    except AscendError as error:
        session.console.fail(error)
        scons.mark_failed()
    finally:
        session.end_build(is_complete and not scons.has_failed)


def _build_to_run(session: Session, configs: list[Configuration], scons: SConsBuild) -> None:
    from scons_ascend.scons.run_file import target_to_run, write_run_file

    target = target_to_run(session, configs)
    _dispatch(session, configs, scons)
    if not scons.has_failed and not is_dry_run() and not GetOption("clean"):
        write_run_file(target, configs[0], session)


def _dispatch(session: Session, configs: list[Configuration], scons: SConsBuild) -> None:
    if not configs:
        scons.build(scons.requested)
        return
    selection = Selection(session, configs, scons.requested)
    # SCons' own compilation_db tool replaces the database, and our entries then have to go back in.
    must_mend_database = DATABASE in selection.graph.external_nodes and _has_editor_view(session)
    if selection.is_empty and not must_mend_database:
        scons.build(scons.requested)
    elif session.variables.paper and "plan" in selection.goals:
        from scons_ascend.scons.goals.plan import write_offline_plan

        write_offline_plan(configs, session, selection.graph)
    elif GetOption("clean"):
        from scons_ascend.scons.goals.clean import clean

        clean(configs, session, selection, scons)
    else:
        _Build(session, selection, scons).run(configs)


def _configurations(session: Session, scons: SConsBuild) -> list[Configuration]:
    """Return the SoCs to build for. A build that has no use for our targets goes on even if none can be chosen."""
    project = session.workspace.project
    if not project.kinds and not project.socs:
        return []
    try:
        return session.choose_configurations()
    except AscendError:
        if Selection(session, [], scons.requested).is_unrelated:
            return []
        raise


def _has_editor_view(session: Session) -> bool:
    return os.path.exists(session.workspace.layout.editor_view)


class _Build:
    """A build with nothing to do never imports the runner or the scheduler."""

    def __init__(self, session: Session, selection: Selection, scons: SConsBuild) -> None:
        self._session = session
        self._selection = selection
        self._scons = scons
        self._workspace = session.workspace
        self._project = session.workspace.project
        self._console = session.console
        self._is_dry = is_dry_run()
        self._wants_all_nodes = bool(GetOption("tree_printers")) or session.variables.nodes == "all"
        self._states: list[BuildState] = []
        #: The name of each check that is to run, by that of the target which it checks.
        self._checks: dict[str, str] = {}
        #: The targets whose planning failed at once.
        self._unplannable: set[SocTarget] = set()
        #: What has to be done at the end, in reverse order.
        self._cleanups = ExitStack()

    def run(self, configs: list[Configuration]) -> None:
        for config in configs:
            config.check_toolkit()
        with self._cleanups:
            if not self._is_dry:
                self._cleanups.enter_context(locked(self._workspace.layout.root, self._console.say))
                self._cleanups.callback(self._summarise)
                self._cleanups.callback(self._save)
            external = self._selection.graph.external_files
            self._states = [BuildState(config, KINDS, external, lambda: self._services) for config in configs]
            self._session.soc_trackers = [state.tracker for state in self._states]

            names = {state: self._names_to_build(state) for state in self._states}
            if self._plan(names):
                self._build()
            if not self._is_dry:
                self._count_up_to_date()
                self._keep_for_report()
                self._reach_goals()

    @cached_property
    def _services(self) -> Services:
        from scons_ascend.engine.services import Services

        return Services(self._session.variables, self._console, several_socs=len(self._states) > 1)

    @cached_property
    def _step_nodes(self) -> StepNodes:
        from scons_ascend.scons.step_nodes import StepNodes

        has_other_builders = bool(self._selection.graph.external_nodes)
        nodes = StepNodes(self._session, self._wants_all_nodes, has_other_builders)
        if GetOption("interactive"):
            self._cleanups.callback(nodes.detach_all)
        if not self._is_dry:
            open_signatures(self._session.env.fs)
            self._cleanups.callback(nodes.remove_unfinished_outputs)
            self._cleanups.enter_context(self._services.supervising(self._workspace.layout.process_mark))
        return nodes

    def _new_scheduler(self, compiles: bool) -> Scheduler:
        from scons_ascend.scons.scheduler import Scheduler

        scheduler = Scheduler(self._session, self._selection.graph, self._step_nodes, compiles)
        if GetOption("interactive"):
            self._cleanups.callback(scheduler.release_nodes)
        return scheduler

    def _names_to_build(self, state: BuildState) -> list[str]:
        """Return the targets to build, and mark those that need a plan even if they are up to date."""
        soc = state.config.soc.name
        names = dict(self._selection.names[soc])
        for source in self._selection.sources:
            users = [name for name in self._project.kinds if state.might_read(name, source)]
            if not users:
                self._console.say(f"ascend: nothing for {soc} is built from {source}")
            names.update(dict.fromkeys(users))
        if "check" in self._selection.goals:
            from scons_ascend.scons.goals.check import add_checks

            checks = add_checks(self._project, names)
            self._checks.update(checks)
            names.update(dict.fromkeys(checks.values()))
            state.unskippable.update(checks.values())
        if "install" in self._selection.goals:
            names.update(dict.fromkeys(self._project.kinds))

        if self._wants_all_nodes or self._session.variables.cache == "force":
            state.unskippable.update(self._project.kinds)
        state.customised.update(target.name for target in self._selection.graph.customised if target.soc == soc)
        state.unskippable.update(state.customised)
        if not self._is_dry:
            stale_outputs.remove_departed_targets(state)
        return list(names)

    def _plan(self, names: dict[BuildState, list[str]]) -> bool:
        """Plan the targets that are not up to date. Return whether the build may go on."""
        for state in self._states:
            for name in names[state]:
                try:
                    state.include(name)
                except AscendError as error:
                    self._unplannable.add(SocTarget(state.config.soc.name, name))
                    self._console.fail(error)
                    self._scons.mark_failed()
                    if not GetOption("keep_going"):
                        return False
        return True

    def _take_new_plans(self) -> list[tuple[BuildState, Plan]]:
        plans = []
        for state in self._states:
            plans += [(state, plan) for plan in state.take_new_plans()]
        return plans

    def _build(self) -> None:
        """Have SCons build our steps and all else that the user asked for, in one go."""
        our_steps = self._node_for_steps()
        for alias, names in self._selection.aliases.items():
            sources = self._product_nodes(names)
            checks = self._checks_behind(alias, names)
            has_only_private_outputs = names and not sources
            if our_steps and (checks or has_only_private_outputs):
                sources.append(our_steps)
            if any(target.name in (*names, *checks) for target in self._unplannable):
                # SCons would otherwise call the alias up to date.
                sources.append(self._step_nodes.failing_node(f"plan of {alias}"))
            # An alias with no sources would have no builder.
            self._session.env.Alias(alias, sources or self._session.env.Value(str(alias)))

        # A visit to a folder would set up SCons' default environment, which costs more than all that we do.
        unvisited = []
        if not self._wants_all_nodes:
            unvisited = self._selection.plain_folders
        tops = [top for top in self._selection.tops if top not in unvisited]
        if our_steps:
            tops.insert(0, our_steps)
        self._scons.build(tops)

        if not self._console.result.steps and not self._scons.has_failed and not GetOption("question"):
            for folder in unvisited:
                self._scons.say_up_to_date(folder)
        if "check" in self._selection.goals:
            from scons_ascend.scons.goals.check import report_checks

            report_checks(self._states, self._console, self._is_dry)
        if GetOption("no_exec"):
            self._say_what_is_not_shown()

    def _checks_behind(self, alias: Node, names: list[str]) -> list[str]:
        """Return the checks that an alias has to wait for. SCons would call it up to date while they run."""
        if str(alias) == "check":
            return list(self._checks.values())
        return [self._checks[name] for name in names if name in self._checks]

    def _node_for_steps(self) -> Node | None:
        """Give the plans their nodes. Return one that builds them all, if there is anything to run."""
        plans = self._take_new_plans()
        if not plans:
            return None
        scheduler = self._new_scheduler(compiles=True)
        nodes = scheduler.schedule(plans)
        if not self._is_dry:
            scheduler.postpone_scans()
        has_work = self._console.total > 0 or any(plan.is_provisional for _, plan in plans)
        if not nodes or not has_work:
            return None
        return self._step_nodes.under_one_alias(nodes)

    def _product_nodes(self, names: list[str]) -> list[Node]:
        nodes = []
        for state in self._states:
            soc = state.config.soc.name
            for name in names:
                target = self._project.target(name)
                plan = state.plans.get(name)
                stays_provisional = self._is_dry and plan and plan.is_provisional
                if reason := state.config.why_skipped(target):
                    self._console.say(f"ascend: '{name}' {reason}")
                elif SocTarget(soc, name) not in self._unplannable and not stays_provisional:
                    nodes += [self._session.file(path) for path in state.config.products(target)]
        return nodes

    def _say_what_is_not_shown(self) -> None:
        for state in self._states:
            for name, plan in state.plans.items():
                if plan.is_cut_short:
                    self._console.say(f"ascend: the later steps of '{name}' depend on what the steps above find")

    def _count_up_to_date(self) -> None:
        current = sum(state.count_current_compiles() for state in self._states)
        just_built = self._console.result.compiles.total()
        self._console.count_compiles("up to date", max(current - just_built, 0))

    def _keep_for_report(self) -> None:
        """The report shows the last build that did something. The scans that the goals may run are no part of it."""
        if self._console.result.steps:
            with suppress(OSError):
                self._console.result.write(self._workspace.layout.last_work)

    def _reach_goals(self) -> None:
        goals = self._selection.goals
        if not self._scons.has_failed:
            self._install_and_plan()
        if goals & {"ide", "plan"} and self._scons.has_failed:
            return
        if "ide" in goals or _has_editor_view(self._session):
            from scons_ascend.scons.goals.ide import update_editor

            update_editor(self._states, self._session, asked="ide" in goals)

    def _install_and_plan(self) -> None:
        goals = self._selection.goals
        if "install" in goals:
            from scons_ascend.scons.goals.install import install

            install([state.config for state in self._states], self._console)
        if "plan" in goals:
            from scons_ascend.scons.goals.plan import write_plan

            write_plan(
                self._states, self._session, self._selection.graph, self._plan_without_compiling, self._is_up_to_date
            )
        elif "ide" in goals:
            self._plan_without_compiling()

    def _is_up_to_date(self, state: BuildState, step: Step) -> bool:
        return self._step_nodes.is_up_to_date(state, step)

    def _plan_without_compiling(self) -> bool:
        """Plan each target that needs it, as far as that goes without compiling. Return whether that has succeeded.

        Errors in a source are no obstacle.
        """
        if not self._plan({state: list(self._project.kinds) for state in self._states}):
            return False
        if plans := self._take_new_plans():
            self._step_nodes.forgives_inspections = True
            gates = self._new_scheduler(compiles=False).schedule(plans)
            if gates:
                self._scons.build([self._step_nodes.under_one_alias(gates)])
        return not self._scons.has_failed

    def _save(self) -> None:
        for state in self._states:
            state.close()
        self._workspace.tracker.save()
        # The services exist only if a step had to be looked at.
        if "_services" in vars(self):
            self._services.close()

    def _summarise(self) -> None:
        result = self._console.result
        only_described = not result.compiles.total() and not result.steps and self._selection.goals & {"ide", "plan"}
        if not only_described:
            self._console.summary()
