"""Everything that this tool replaces in SCons. docs/architecture.md says why."""

from __future__ import annotations

import atexit
import os
import sys
from collections.abc import Callable, Sequence
from typing import Any

import SCons.Node
import SCons.Node.Alias
import SCons.Node.FS
import SCons.Script.Main
import SCons.Taskmaster
import SCons.Taskmaster.Job

from scons_ascend.errors import AscendError

Node = Any


class _Taskmaster(SCons.Taskmaster.Taskmaster):  # type: ignore[misc]
    def cleanup(self) -> None:
        """With -k, a node may meet a child that has already failed. SCons then leaves the node's parents pending.

        It would report them as a cycle.
        """
        self.pending_children.difference_update(list(filter(_waits_for_a_failure, self.pending_children)))
        super().cleanup()


def _waits_for_a_failure(start: Node) -> bool:
    seen = {start}
    waiting = [start]
    while waiting:
        for child in waiting.pop().children(scan=0):
            if child.get_state() == SCons.Node.failed:
                return True
            if child.get_state() == SCons.Node.pending and child not in seen:
                seen.add(child)
                waiting.append(child)
    return False


class SConsBuild:
    """Stands in for SCons' ``Jobs``, the object that runs a build once every SConscript has been read."""

    def __init__(self, real_jobs: Any, num_jobs: int, taskmaster: Any, drive: Callable[[SConsBuild], None]) -> None:
        self.num_jobs = num_jobs
        #: The nodes that the user asked for.
        self.requested: list[Node] = list(taskmaster.original_top)
        self._real_jobs = real_jobs
        self._taskmaster = taskmaster
        self._drive = drive
        self._interrupted = False

    def build(self, nodes: Sequence[Node]) -> None:
        """Have SCons build some nodes, with the options that the user gave."""
        if not nodes:
            return
        taskmaster = _Taskmaster(list(nodes), self._taskmaster.tasker, self._taskmaster.order)
        taskmaster.trace = self._taskmaster.trace
        jobs = self._real_jobs(self.num_jobs, taskmaster)
        jobs.run()
        self._interrupted = jobs.were_interrupted()

    @property
    def has_failed(self) -> bool:
        return self._interrupted or bool(SCons.Script.Main.this_build_status)

    def mark_failed(self) -> None:
        """Make SCons end with an error that none of its nodes had."""
        SCons.Script.Main.exit_status = 2
        SCons.Script.Main.this_build_status = 2

    def say_up_to_date(self, node: Node) -> None:
        SCons.Script.Main.display(f"scons: `{node}' is up to date.")

    # SCons calls the next two.

    def run(self, postfunc: Callable[[], None]) -> None:
        try:
            self._drive(self)
        except KeyboardInterrupt:
            self._interrupted = True
        finally:
            postfunc()

    def were_interrupted(self) -> bool:
        return self._interrupted


def take_over_builds(drive: Callable[[SConsBuild], None]) -> None:
    """Have ``drive`` called for each build, once every SConscript has been read."""
    real_jobs = SCons.Taskmaster.Job.Jobs
    main = SCons.Script.Main

    def jobs(num_jobs: int, taskmaster: Any) -> Any:
        # Configure checks run little builds of their own, with other tasks.
        if taskmaster.tasker not in (main.BuildTask, main.CleanTask, main.QuestionTask):
            return real_jobs(num_jobs, taskmaster)
        atexit.unregister(_fail_if_bypassed)
        return SConsBuild(real_jobs, num_jobs, taskmaster, drive)

    SCons.Taskmaster.Job.Jobs = jobs
    atexit.register(_fail_if_bypassed)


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


def create_aliases_on_demand(is_ours: Callable[[str], bool]) -> None:
    """Create the alias of one of our targets only when someone names it."""

    def look_up(name: str, **_: object) -> Node:
        if is_ours(name):
            return SCons.Node.Alias.default_ans.Alias(name)
        return None

    SCons.Node.arg2nodes_lookups.append(look_up)


def call_before_glob(prepare: Callable[[str], None]) -> None:
    """Call ``prepare`` with the absolute pattern of each Glob, which sees only the nodes that exist."""
    real_glob = SCons.Node.FS.FS.Glob

    def glob(fs: Any, pattern: str, *args: Any, **keywords: Any) -> Any:
        if pattern.startswith("#"):
            prepare(f"{fs.Top.abspath}/{pattern[1:]}")
        else:
            prepare(os.path.join(fs.getcwd().abspath, pattern))
        return real_glob(fs, pattern, *args, **keywords)

    SCons.Node.FS.FS.Glob = glob
