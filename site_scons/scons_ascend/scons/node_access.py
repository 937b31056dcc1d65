"""Every use of a node's fields and methods that SCons does not document."""

import os
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import SCons.Builder
import SCons.Environment
import SCons.Executor
import SCons.Node
import SCons.Node.Alias
import SCons.Node.FS

Node = Any


class DeclaringBuilder(SCons.Builder.BuilderBase):  # type: ignore[misc]
    """A builder whose call only declares one of our targets. Its nodes are planned and run like any others of ours."""

    def make_nodes(self, env: Any, target: Any, source: Any) -> list[Node]:
        """Do what any builder does for a call: substitute variables, add the suffix, and record the sources."""
        return list(SCons.Builder.BuilderBase.__call__(self, env, target, source))


class _StepFile(SCons.Node.FS.File):  # type: ignore[misc]
    """A file whose step decides whether it is up to date. SCons does not remove it beforehand, or store its state."""

    __slots__ = ()

    def is_up_to_date(self) -> bool:
        return bool(self.attributes.ascend_is_current())

    def make_ready(self) -> None:
        """SCons would collect the signatures of the action and the sources here."""

    def prepare(self) -> None:
        # Of all that SCons does here, only its error for a missing dependency is wanted.
        if any(child.missing() for child in self.depends):
            super().prepare()

    def explain(self) -> None:
        return None

    def retrieve_from_cache(self) -> bool:
        return False

    def release_target_info(self) -> None:
        pass


class _NoSignature(SCons.Node.FS.FileNodeInfo):  # type: ignore[misc]
    __slots__ = ()

    def update(self, node: Node) -> None:
        pass


class _UnsignedStepFile(_StepFile):
    """A step's file in a project with no other builders.

    SCons hashes each built file for the builders that use it, and starts no other step meanwhile.
    """

    __slots__ = ()
    NodeInfo = _NoSignature

    def visited(self) -> None:
        pass


class Gate(SCons.Node.Alias.Alias):  # type: ignore[misc]
    """A node that learns its children in stages. It takes the next stage once all of the last has been built.

    SCons asks a node for its children again whenever those that it knew of are done. So a gate can wait for a step,
    plan further, and wait for the new steps, while the rest of the build goes on.
    """

    def __init__(self, name: str, stages: Iterator[list[Node]]) -> None:
        super().__init__(name)
        self._stages = stages
        self._stage: list[Node] = []
        self._known: list[Node] = []

    def children(self, scan: int = 1) -> list[Node]:
        while scan and all(map(is_built, self._stage)):
            stage = next(self._stages, None)
            if stage is None:
                break
            self._stage = stage
            self._known = [*self._known, *stage]
        return self._known

    def all_children(self, scan: int = 1) -> list[Node]:
        return self._known

    def get_contents(self) -> str:
        """An alias would hash the files of all its children, and nobody needs that of a gate."""
        return self.name  # type: ignore[no-any-return]


class _AddedActions(NamedTuple):
    """What AddPreAction and AddPostAction have added."""

    before: list[Any]
    after: list[Any]


def plain_environment() -> Any:
    """Return an environment that never sets up SCons' default one, whose search for tools costs more than we do."""
    env = SCons.Environment.Base(tools=[], SCANNERS=[])
    env.get_CacheDir = SCons.Executor.get_NullEnvironment().get_CacheDir
    return env


def attach(
    builder: Any,
    env: Any,
    files: list[Node],
    sources: list[Node],
    is_current: Callable[[], bool],
    *,
    is_signed: bool = True,
) -> None:
    """Give files a builder, and keep the actions that a SConscript has already added to them.

    Only other builders' files need ours to be signed.
    """
    actions = _added_actions(files)
    builder(env, files, sources)
    for file in files:
        file.__class__ = _StepFile if is_signed else _UnsignedStepFile
        file.clear_memoized_values()
        file.implicit = None
        file.attributes.ascend_is_current = is_current
        file.attributes.ascend_has_post_actions = bool(actions.after)
        file.store_info = 0
        file.precious = True
        file.nocache = True
    _add_actions(files[0], actions)


def detach(files: list[Node]) -> None:
    """Take the builder from files that share one, and keep the actions that a SConscript has added to them."""
    actions = _added_actions(files)
    for file in files:
        file.__class__ = SCons.Node.FS.File
        file.builder_set(None)
        file.set_explicit(False)
        file.env = None
        file.sources = []
        file.sources_set = set()
        file.implicit = None
        file.clear()
        file.set_state(SCons.Node.no_state)
        file.reset_executor()
    _add_actions(files[0], actions)


def _added_actions(files: list[Node]) -> _AddedActions:
    # Files may share an executor, so each action is taken once.
    before = {}
    after = {}
    for file in files:
        executor = getattr(file, "executor", None)
        for action in getattr(executor, "pre_actions", ()):
            before[id(action)] = action
        for action in getattr(executor, "post_actions", ()):
            after[id(action)] = action
    return _AddedActions(list(before.values()), list(after.values()))


def _add_actions(file: Node, actions: _AddedActions) -> None:
    for action in actions.before:
        file.get_executor().add_pre_action(action)
    for action in actions.after:
        file.get_executor().add_post_action(action)


def wait_for(node: Node, other: Node) -> None:
    """Make a node wait for another, without being rebuilt because of it."""
    if has_builder(node):
        node.add_prerequisite([other])
    else:
        # SCons ignores the prerequisites of a node that has no builder.
        node.add_dependency([other])


def stop_waiting_for(node: Node, gate: Gate) -> None:
    if gate in node.depends_set:
        node.depends_set.remove(gate)
        node.depends.remove(gate)
    else:
        node.prerequisites.remove(gate)
    node.clear_memoized_values()


def postpone_scan(node: Node) -> None:
    """Keep SCons from scanning for a node's headers and libraries, until ``allow_scan`` is called."""
    node.implicit = []
    node.implicit_set = set()


def allow_scan(node: Node) -> None:
    node.implicit = None


def is_customised(file: Node) -> bool:
    """Tell whether a SConscript has used Depends, Requires, AlwaysBuild, AddPreAction or AddPostAction on a file."""
    if file.depends or file.prerequisites or file.always_build:
        return True
    actions = _added_actions([file])
    return bool(actions.before or actions.after)


def added_dependencies(file: Node) -> list[Node]:
    """Return what a SConscript has added to a file with Depends."""
    return [node for node in file.depends if node not in file.ignore_set and not isinstance(node, Gate)]


def added_children(file: Node) -> list[Node]:
    """Return what a SConscript has put before a file with Depends or Requires."""
    return [node for node in (*file.depends, *(file.prerequisites or ())) if not isinstance(node, Gate)]


def has_failed_actions(file: Node) -> bool:
    """Tell whether a file has actions from AddPostAction, and has failed."""
    return bool(file.attributes.ascend_has_post_actions and file.get_state() == SCons.Node.failed)


def signature_of(node: Node) -> str:
    return str(node.get_csig())


def is_always_built(file: Node) -> bool:
    return bool(file.always_build)


def was_rebuilt(node: Node) -> bool:
    return bool(node.get_state() == SCons.Node.executed)


def is_built(node: Node) -> bool:
    """Tell whether SCons is done with a node, and it has not failed."""
    return node.get_state() in (SCons.Node.executed, SCons.Node.up_to_date)


def is_alias(node: Node) -> bool:
    return isinstance(node, SCons.Node.Alias.Alias)


def is_path(node: Node) -> bool:
    return isinstance(node, SCons.Node.FS.Base)


def is_folder(node: Node) -> bool:
    return isinstance(node, SCons.Node.FS.Dir)


def may_become_folder(node: Node) -> bool:
    return isinstance(node, SCons.Node.FS.Entry | SCons.Node.FS.Dir)


def has_builder(node: Node) -> bool:
    return bool(node.has_explicit_builder())


def scans_its_sources(node: Node) -> bool:
    """Tell whether a node's builder looks for included headers, as that of an object does."""
    return getattr(node.builder, "source_scanner", None) is not None


def scans_for_libraries(node: Node) -> bool:
    """Tell whether a node's builder looks for the libraries in LIBS, as that of a program does."""
    return getattr(node.builder, "target_scanner", None) is not None


def environment_of(node: Node) -> Any:
    """Return the environment of the call that gave a node its builder, or None."""
    return node.env


def script_folder_of(node: Node) -> Node:
    """Return the folder of the SConscript that gave a node its builder."""
    return node.cwd


def sources_of(node: Node) -> list[Node]:
    return list(node.sources or ())


def declared_children(node: Node) -> list[Node]:
    """Return what a node is known to depend on without scanning, and for a folder the nodes in it."""
    children = []
    if is_folder(node):
        children = [entry for name, entry in node.entries.items() if name not in (".", "..")]
    for group in (node.sources, node.depends, node.prerequisites):
        children += group or ()
    return children


def sconscripts() -> list[Node]:
    """Return the SConstruct and the SConscripts that have been read."""
    return [node.srcnode() for node in SCons.Node.SConscriptNodes]


def file_system() -> Any:
    return SCons.Node.FS.get_default_fs()


def open_signatures(fs: Any) -> None:
    """Have SCons create its file of signatures now, and not when it first needs one.

    A new file in the project's folder makes a running compile doubt each __has_include that has looked there.
    """
    fs.Top.sconsign()


def all_paths(fs: Any) -> list[Node]:
    """Return every file and folder that has a node."""
    nodes: dict[Node, None] = {}
    for root in fs.Root.values():
        nodes.update(dict.fromkeys(root._lookupDict.values()))
    return list(nodes)


def first_status(node: Node) -> os.stat_result | None:
    """Return what SCons learned when it first looked at a file, or None if it has not or the file was not there."""
    status: os.stat_result | None = node._memo.get("stat")
    return status


def visited_sources() -> list[Node]:
    """Return the files that SCons has needed in this run and that no builder makes."""
    sources = []
    for node in all_paths(file_system()):
        if isinstance(node, SCons.Node.FS.File) and not node.has_builder() and node.get_state() != SCons.Node.no_state:
            sources.append(node.srcnode())
    return sources
