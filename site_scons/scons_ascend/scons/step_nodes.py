"""Steps as SCons nodes. SCons schedules them; the runner decides and executes."""

import itertools
import os
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, NamedTuple

from SCons.Action import Action
from SCons.Builder import Builder
from SCons.Script import GetOption

from scons_ascend.engine.build_state import BuildState
from scons_ascend.engine.runner import ScriptChanges
from scons_ascend.engine.step import Step
from scons_ascend.errors import AscendError
from scons_ascend.scons import node_access
from scons_ascend.scons.node_access import Node
from scons_ascend.scons.session import Session, is_dry_run

_alias_numbers = itertools.count(1)


class SocStep(NamedTuple):
    """A step, and the SoC and profile that it belongs to."""

    state: BuildState
    step: Step


class StepNodes:
    def __init__(self, session: Session, shows_sources: bool, has_other_builders: bool) -> None:
        """With ``shows_sources``, source files get nodes too, as --tree needs."""
        self._session = session
        self._shows_sources = shows_sources
        self._has_other_builders = has_other_builders
        self._is_dry = is_dry_run()
        self._env = node_access.plain_environment()
        self._step_builder = Builder(action=Action(self._execute, strfunction=self._show))
        self._idle_builder = Builder(action=Action(lambda target, source, env: 0, strfunction=None))
        #: Whether a step that only inspects a source may fail without failing the build.
        self.forgives_inspections = False
        self._files: dict[str, Node] = {}
        #: The step behind the node of each main output.
        self._steps: dict[Node, SocStep] = {}
        #: For a step's main output, the nodes of the files in its output folder.
        self._folder_files: dict[str, list[Node]] = {}
        #: The steps that this build has carried out or taken from the cache.
        self._executed: list[SocStep] = []
        self._attached: list[list[Node]] = []
        #: The main outputs of the steps that count towards the total on the console.
        self._expected: set[str] = set()
        self._first_with_commands: dict[tuple[str, ...], SocStep] = {}
        #: For a step's main output, the equal steps that wait to copy it.
        self._equal_steps: dict[str, list[SocStep]] = {}

    def file(self, path: str) -> Node:
        if path not in self._files:
            self._files[path] = self._session.file(path)
        return self._files[path]

    def has_node(self, step: Step) -> bool:
        return self._files.get(step.main_output) in self._steps

    def node_of(self, state: BuildState, step: Step) -> Node:
        """Return a step's node, and create it if need be. The steps before it must have theirs, unless up to date."""
        node = self.file(step.main_output)
        if node in self._steps:
            return node
        soc_step = SocStep(state, step)
        self._steps[node] = soc_step
        sources = [path for path in step.prerequisites if path in state.producers or path in state.external]
        if self._shows_sources:
            sources += [path for path in step.inputs if state.tracker.digest(path)]
        source_nodes = [self.file(path) for path in dict.fromkeys(sources)]
        outputs = [self.file(path) for path in step.outputs]
        self._attach(self._step_builder, outputs, source_nodes, partial(self._is_current, soc_step))
        if state.is_stale(step):
            self.expect(step)
            # A SConscript may have ordered two equal steps the other way round.
            if step.cacheable and step.depfiles and not state.customised:
                self._wait_for_equal_step(soc_step)
        return node

    def add_files_in_output_folder(self, step: Step, nodes: Iterable[Node]) -> None:
        """Let other builders depend on those of some nodes that lie in a step's output folder."""
        step_node = self.file(step.main_output)
        for node in nodes:
            if node.abspath.startswith(f"{step.output_folder}/") and not os.path.isdir(node.abspath):
                file = self.file(node.abspath)
                self._attach(self._idle_builder, [file], [step_node], lambda: not node_access.was_rebuilt(step_node))
                self._folder_files.setdefault(step.main_output, []).append(file)
                for awaited in node_access.added_children(file):
                    node_access.wait_for(step_node, awaited)

    def remove_unfinished_outputs(self) -> None:
        """Make the next build repeat each step after which a SConscript's own action failed."""
        for state, step in self._executed:
            if any(map(node_access.has_failed_actions, self._files_of(step))):
                for path in step.outputs:
                    state.remover.ours(path)

    def expect(self, step: Step) -> None:
        """Count a step towards the total on the console."""
        if step.main_output not in self._expected:
            self._expected.add(step.main_output)
            self._session.console.expect(1)

    def stop_expecting(self, step: Step) -> None:
        if step.main_output in self._expected:
            self._expected.remove(step.main_output)
            self._session.console.expect(-1)

    def is_up_to_date(self, state: BuildState, step: Step) -> bool:
        """Decide that for a step which this build does not run. What a SConscript has added to it counts."""
        if step.owner not in state.customised:
            return not state.is_stale(step)
        for path in step.prerequisites:
            earlier = state.producers.get(path)
            if not (self.is_up_to_date(state, earlier) if earlier else state.is_current(path)):
                return False
        return not state.runner.reasons_with(step, self._script_changes(step))

    def under_one_alias(self, nodes: list[Node]) -> Node:
        """SCons takes quadratic time over a long list of requested nodes, so it is asked for one alias instead."""
        name = f"ascend steps {next(_alias_numbers)}"
        if not self._is_dry:
            nodes = [node_access.Gate(f"{name} in order", iter([nodes]))]
        (alias,) = self._env.Alias(name, nodes)
        if not GetOption("question"):
            # SCons would otherwise announce that this name, which nobody knows, is up to date.
            self._env.AlwaysBuild(alias)
        return alias

    def failing_node(self, name: str) -> Node:
        """Return a node that fails, so that SCons builds nothing which waits for it."""
        (alias,) = self._env.Alias(name, [], Action(lambda target, source, env: 1, strfunction=None))
        self._env.AlwaysBuild(alias)
        return alias

    def detach_all(self) -> None:
        """Leave the nodes as they were found, for the next build of an interactive session."""
        for files in self._attached:
            node_access.detach(files)

    def _attach(self, builder: Any, files: list[Node], sources: list[Node], is_current: Callable[[], bool]) -> None:
        node_access.attach(builder, self._env, files, sources, is_current, is_signed=self._has_other_builders)
        self._attached.append(files)

    def _wait_for_equal_step(self, soc_step: SocStep) -> None:
        """Of two steps with equal commands, the second can copy the first. It must not hold a job slot meanwhile."""
        state, step = soc_step
        words = []
        for command in step.commands:
            words += [state.config.roots.portable(word) for word in command.argv if word not in step.written]
        first = self._first_with_commands.setdefault(tuple(words), soc_step)
        if first is not soc_step:
            self._equal_steps.setdefault(first.step.main_output, []).append(soc_step)
            node_access.wait_for(self.file(step.main_output), self.file(first.step.main_output))

    def _files_of(self, step: Step) -> list[Node]:
        outputs = [self.file(path) for path in step.outputs]
        return outputs + self._folder_files.get(step.main_output, [])

    def _script_changes(self, step: Step) -> ScriptChanges:
        added_inputs = {}
        forced_because = ""
        for file in self._files_of(step):
            for node in node_access.added_dependencies(file):
                added_inputs[str(node)] = node_access.signature_of(node)
            if node_access.is_always_built(file):
                forced_because = "it is marked AlwaysBuild"
        return ScriptChanges(added_inputs, forced_because, self._line_from_script(step))

    def _line_from_script(self, step: Step) -> str:
        """Return what a variable such as CCECOMSTR makes of a step, or an empty text."""
        variable = step.action.line_variable()
        env = self._session.env_of(step.owner)
        if not variable or not env.get(variable):
            return ""
        targets = [self.file(path) for path in step.outputs]
        sources = [self.file(path) for path in step.action.shown_sources() or step.inputs]
        return str(env.subst(f"${variable}", raw=1, target=targets, source=sources))

    def _reasons(self, soc_step: SocStep) -> list[str]:
        state, step = soc_step
        if self._is_dry and (rebuilt := self._rebuilt_before(step)):
            return [f"{node} is rebuilt first" for node in rebuilt]
        return state.runner.reasons_with(step, self._script_changes(step))

    def _rebuilt_before(self, step: Step) -> list[Node]:
        """In a dry run the files stay as they are, so only their nodes show which of them a real build would change."""
        before = node_access.sources_of(self.file(step.main_output))
        for file in self._files_of(step):
            before += node_access.added_dependencies(file)
        return [node for node in before if node_access.was_rebuilt(node)]

    # SCons calls the next three.

    def _is_current(self, soc_step: SocStep) -> bool:
        state, step = soc_step
        if step.main_output in state.finished:
            return True
        if self._reasons(soc_step):
            return False
        state.finished.update(step.outputs)
        self.stop_expecting(step)
        return True

    def _show(self, target: list[Node], source: list[Node], env: Any) -> None:
        if self._is_dry:
            state, step = soc_step = self._steps[target[0]]
            state.runner.show_without_running(step, self._reasons(soc_step), self._script_changes(step))

    def _execute(self, target: list[Node], source: list[Node], env: Any) -> int:
        state, step = soc_step = self._steps[target[0]]
        try:
            state.runner.run(step, self._script_changes(step))
        except AscendError as error:
            could_not_write = isinstance(error.__cause__, OSError)
            if self.forgives_inspections and step.action.only_inspects and not could_not_write:
                return 0
            self._remove_outdated_products([soc_step, *self._equal_steps.get(step.main_output, ())])
            return 1
        state.finished.update(step.outputs)
        self._executed.append(soc_step)
        return 0

    def _remove_outdated_products(self, failed: Iterable[SocStep]) -> None:
        """Leave nothing older in the place of what the failed steps were to go into."""
        for state, step in failed:
            if not step.action.always_runs_because:
                state.remove_products_built_from(step.owner)


def chain_seconds(steps: Sequence[SocStep]) -> dict[str, float]:
    """For each output, estimate the time from the start of its step to the end of all that needs it.

    In ``steps``, each stands after those that it needs.
    """
    seconds_after: dict[str, float] = {}
    seconds: dict[str, float] = {}
    for state, step in reversed(steps):
        record = state.records.get(step)
        length = record.seconds if record else step.action.typical_seconds
        length += max(seconds_after.get(path, 0) for path in step.outputs)
        for path in step.prerequisites:
            seconds_after[path] = max(seconds_after.get(path, 0), length)
        seconds.update(dict.fromkeys(step.outputs, length))
    # A link goes right behind its last input, so that it overlaps other compiles and not only other links.
    for _, step in steps:
        seconds_of_inputs = [seconds[path] for path in step.inputs if path in seconds]
        if step.action.is_link and seconds_of_inputs:
            seconds.update(dict.fromkeys(step.outputs, min(seconds_of_inputs)))
    return seconds
