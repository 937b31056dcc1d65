"""Every use of a name that SCons does not document. The tests run on SCons 4.5 and on the newest release."""

from __future__ import annotations

import atexit
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import SCons.Environment
import SCons.Executor
import SCons.Node
import SCons.Node.Alias
import SCons.Node.FS
import SCons.Script.Main
import SCons.Taskmaster
import SCons.Taskmaster.Job

from scons_ascend.errors import AscendError

Node = Any
#: Has SCons build some nodes, and tells whether it was left to finish.
Build = Callable[[Sequence[Node]], bool]


def take_over_builds(drive: Callable[[list[Node], Build], bool]) -> None:
    """Have ``drive`` called for each build, with the requested nodes, once every SConscript has been read."""
    real_jobs = SCons.Taskmaster.Job.Jobs
    main = SCons.Script.Main
    atexit.register(_fail_if_bypassed)

    class Rounds:
        def __init__(self, num_jobs: int, taskmaster: Any) -> None:
            self.num_jobs = num_jobs
            self._asked = taskmaster
            self._interrupted = False

        def were_interrupted(self) -> bool:
            return self._interrupted

        def run(self, postfunc: Callable[[], None]) -> None:
            try:
                if not drive(list(self._asked.original_top), self._build):
                    main.exit_status = main.this_build_status = 2
            except KeyboardInterrupt:
                self._interrupted = True
            finally:
                postfunc()

        def _build(self, nodes: Sequence[Node]) -> bool:
            if not nodes:
                return True
            taskmaster = SCons.Taskmaster.Taskmaster(list(nodes), self._asked.tasker, self._asked.order)
            taskmaster.trace = self._asked.trace
            jobs = real_jobs(self.num_jobs, taskmaster)
            jobs.run()
            self._interrupted = jobs.were_interrupted()
            return not self._interrupted and (not main.this_build_status or main.GetOption("keep_going"))

    def jobs(num_jobs: int, taskmaster: Any) -> Any:
        # Configure checks run little builds of their own.
        is_build = taskmaster.tasker in (main.BuildTask, main.CleanTask, main.QuestionTask)
        if not is_build:
            return real_jobs(num_jobs, taskmaster)
        atexit.unregister(_fail_if_bypassed)
        return Rounds(num_jobs, taskmaster)

    SCons.Taskmaster.Job.Jobs = jobs


def _fail_if_bypassed() -> None:
    """Fail a run in which SCons built without calling our hook. It would report success with nothing of ours built."""
    # SCons sets this as it starts to build, which it never does for -h or after an error in a SConscript.
    if SCons.Script.Main.num_jobs is None:
        return
    message = f"no Ascend target was built, because the tool's hook into SCons {SCons.__version__} did not take effect"
    fix = "Install an earlier release of SCons or a later one of scons-ascend, and please report this."
    sys.stdout.flush()
    print(AscendError(message, fix=fix), file=sys.stderr, flush=True)
    # SCons has chosen its exit status by now, and an exit handler has no other way to change it.
    os._exit(2)


def on_unknown_name(is_ours: Callable[[str], bool]) -> None:
    """Create our aliases only when someone names them."""

    def lookup(name: str, **_: object) -> Node:
        return SCons.Node.Alias.default_ans.Alias(name) if is_ours(name) else None

    SCons.Node.arg2nodes_lookups.append(lookup)


def on_glob(before: Callable[[str], None]) -> None:
    """Call ``before`` with the absolute pattern of each Glob, which sees only the nodes that exist."""
    real_glob = SCons.Node.FS.FS.Glob

    def glob(fs: Any, pattern: str, *args: Any, **keywords: Any) -> Any:
        before(
            f"{fs.Top.abspath}/{pattern[1:]}"
            if pattern[:1] == "#"
            else f"{fs.getcwd().abspath}/{pattern}"
            if pattern[:1] != "/"
            else pattern
        )
        return real_glob(fs, pattern, *args, **keywords)

    SCons.Node.FS.FS.Glob = glob


def plain_environment() -> Any:
    """Return an environment that never sets up SCons' default one, whose search for tools costs more than we do."""
    env = SCons.Environment.Base(tools=[], SCANNERS=[])
    env.get_CacheDir = SCons.Executor.get_NullEnvironment().get_CacheDir
    return env


def say_up_to_date(top: Node) -> None:
    SCons.Script.Main.display(f"scons: `{top}' is up to date.")


class _StepFile(SCons.Node.FS.File):  # type: ignore[misc]
    """A file whose step decides whether it is up to date. SCons neither signs it nor removes it beforehand."""

    __slots__ = ()

    def is_up_to_date(self) -> bool:
        return bool(self.attributes.ascend_is_current())

    def prepare(self) -> None:
        for child in self.depends:
            if child.missing():
                super().prepare()

    def explain(self) -> None:
        return None

    def retrieve_from_cache(self) -> bool:
        return False

    def release_target_info(self) -> None:
        pass


def attach(builder: Any, env: Any, files: list[Node], sources: list[Node], is_current: Callable[[], bool]) -> None:
    """Give files a builder, and keep the actions that a SConscript has already added to them."""
    actions = _added_actions(files)
    builder(env, files, sources)
    for file in files:
        file.__class__ = _StepFile
        file.clear_memoized_values()
        file.attributes.ascend_is_current = is_current
        file.store_info = 0
        file.precious = file.nocache = True
    _add_actions(files[0], *actions)


def detach(file: Node) -> None:
    """Undo ``attach``, for the next build of an interactive session."""
    actions = _added_actions([file])
    file.__class__ = SCons.Node.FS.File
    file.builder_set(None)
    file.set_explicit(False)
    file.sources, file.sources_set, file.implicit = [], set(), None
    file.clear()
    file.set_state(SCons.Node.no_state)
    file.reset_executor()
    _add_actions(file, *actions)


def is_customised(file: Node) -> bool:
    """Tell whether a SConscript has used Depends, Requires, AlwaysBuild, AddPreAction or AddPostAction on a file."""
    return bool(file.depends or file.prerequisites or file.always_build or any(_added_actions([file])))


def _added_actions(files: list[Node]) -> list[list[Any]]:
    """Return the actions that were added before and after the step that makes some files."""
    executors = [getattr(file, "executor", None) for file in files]
    return [
        list({id(action): action for executor in executors for action in getattr(executor, name, ())}.values())
        for name in ("pre_actions", "post_actions")
    ]


def _add_actions(file: Node, before: list[Any], after: list[Any]) -> None:
    for action in before:
        file.get_executor().add_pre_action(action)
    for action in after:
        file.get_executor().add_post_action(action)


def added_dependencies(file: Node) -> list[Node]:
    return [node for node in file.depends if node not in file.ignore_set]


def is_always_built(file: Node) -> bool:
    return bool(file.always_build)


def was_rebuilt(node: Node) -> bool:
    return bool(node.get_state() == SCons.Node.executed)


def is_built(node: Node) -> bool:
    return node.get_state() in (SCons.Node.executed, SCons.Node.up_to_date)


def is_alias(node: Node) -> bool:
    return isinstance(node, SCons.Node.Alias.Alias)


def is_path(node: Node) -> bool:
    return isinstance(node, SCons.Node.FS.Base)


def is_made_by_others(node: Node) -> bool:
    return bool(node.has_explicit_builder())


def declared_children(node: Node) -> list[Node]:
    """Return what a node is known to depend on without scanning, and for a folder the nodes in it."""
    entries = getattr(node, "entries", {}) if isinstance(node, SCons.Node.FS.Dir) else {}
    inside = [entry for name, entry in entries.items() if name not in (".", "..")]
    return [*inside, *(node.sources or ()), *(node.depends or ()), *(node.prerequisites or ())]


def sconscripts() -> list[Node]:
    """Return the SConstruct and the SConscripts that have been read."""
    return [node.srcnode() for node in SCons.Node.SConscriptNodes]


def all_paths(fs: Any) -> Iterator[Node]:
    for root in fs.Root.values():
        yield from dict.fromkeys(root._lookupDict.values())
