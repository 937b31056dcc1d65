"""Which of our targets a build asks for."""

from __future__ import annotations

import os
from collections.abc import Sequence

from SCons.Script import GetLaunchDir, GetOption

from scons_ascend.errors import AscendError, suggest
from scons_ascend.manifest.project import GOALS, mentions
from scons_ascend.rules.registry import KINDS
from scons_ascend.scons import node_access
from scons_ascend.scons.node_access import Node
from scons_ascend.scons.script_graph import ScriptGraph
from scons_ascend.scons.session import Session
from scons_ascend.workspace.configuration import Configuration


class Selection:
    def __init__(self, session: Session, configs: Sequence[Configuration], requested: Sequence[Node]) -> None:
        self._session = session
        self._configs = configs
        self._project = session.workspace.project
        self.graph = ScriptGraph(session, configs)
        #: The nodes that SCons is to build.
        self.tops: list[Node] = []
        #: For each SoC, the names of the targets to build. The inner dict is a set that keeps its order.
        self.names: dict[str, dict[str, None]] = {config.soc.name: {} for config in configs}
        #: The aliases of our targets and goals that were reached, and the targets that each stands for.
        self.aliases: dict[Node, list[str]] = {}
        self.goals: set[str] = set()
        #: Files that were named as targets and that nothing builds. They stand for the targets that use them.
        self.sources: list[str] = []
        self._reached: set[Node] = set()
        for node in requested:
            self._add_requested(node)

    @property
    def is_empty(self) -> bool:
        return not (self.sources or self.goals or any(self.names.values()))

    @property
    def plain_folders(self) -> list[Node]:
        """The requested folders in which SCons has nothing to do but our steps."""
        if self.graph.customised or self.graph.external_nodes:
            return []
        folders = []
        for top in self.tops:
            if node_access.is_path(top) and not node_access.is_customised(top) and os.path.isdir(top.abspath):
                folders.append(top)
        return folders

    @property
    def is_unrelated(self) -> bool:
        """Tell whether the build has no use for our targets, whichever SoC they would be for."""
        if self.aliases or self.sources:
            return False
        # Any node could be the output of such a target.
        if any(KINDS[kind].has_chosen_output for kind in set(self._project.kinds.values())):
            return False
        build_folder = f"{self._session.workspace.layout.root}/"
        for node in self._reached:
            is_source = node_access.is_path(node) and not node_access.has_builder(node)
            if is_source and (node.abspath.startswith(build_folder) or not os.path.isfile(node.abspath)):
                return False
        return True

    def _add_requested(self, top: Node) -> None:
        if node_access.is_path(top) and not node_access.has_builder(top) and not self.graph.writers_of(top.abspath):
            if os.path.isfile(top.abspath):
                self.sources.append(self._session.relative(top.abspath))
                return
            top = self._add_folder(top)
        # These goals say for themselves what they did, so SCons need not visit them unless a SConscript added to them.
        is_quiet_goal = node_access.is_alias(top) and str(top) in GOALS and str(top) != "check"
        if not is_quiet_goal or node_access.declared_children(top):
            self.tops.append(top)
        for node in self.graph.reachable_from(top, self._reached):
            self._add_reached(node)

    def _add_reached(self, node: Node) -> None:
        if node_access.is_alias(node):
            if str(node) in GOALS:
                self.goals.add(str(node))
                self.aliases[node] = []
            elif str(node) in self._project:
                self.aliases[node] = self._project.named(str(node))
        for target in self.graph.targets_behind(node):
            self.names[target.soc][target.name] = None

    def _add_folder(self, node: Node) -> Node:
        """Add the targets that a folder stands for. The folder need not exist yet. Return its node."""
        for config in self._configs:
            self.names[config.soc.name].update(dict.fromkeys(self._names_in_folder(node.abspath, config)))
        if os.path.isdir(node.abspath):
            return node
        if not any(self.names.values()) and not node_access.declared_children(node):
            self._refuse_if_mistyped(self._session.relative(node.abspath))
        elif node_access.may_become_folder(node):
            return self._session.env.Dir(node)
        return node

    def _refuse_if_mistyped(self, name: str) -> None:
        """Leave a name that is like none of ours to SCons, which may know it."""
        fix = suggest(name, [*self._project.variants, *self._project.kinds, *GOALS])
        if fix.startswith("Did you mean"):
            raise AscendError(f"there is no target '{name}'", fix=fix)

    def _names_in_folder(self, folder: str, config: Configuration) -> list[str]:
        """A folder stands for what is built into it, and for what is declared in it or has sources in it."""
        start = folder.rstrip("/") + "/"
        everything = list(self._project.kinds)
        if f"{config.layout.root}/".startswith(start) or f"{self._session.root}/".startswith(start):
            return everything
        names = []
        for name in everything:
            if any(place.startswith(start) for place in self._places_of(name, config)):
                names.append(name)
        # From a folder with nothing of ours in it, 'scons -u' means the project.
        if not names and GetOption("climb_up") and os.path.realpath(folder) == os.path.realpath(GetLaunchDir()):
            return everything
        return names

    def _places_of(self, name: str, config: Configuration) -> list[str]:
        target = self._project.target(name)
        paths = [target.at.file, *config.products(target)]
        for pattern in (*mentions(target, "sources"), *mentions(target, "host_sources")):
            paths.append(os.path.join(pattern.folder, pattern.text))
        return [os.path.normpath(os.path.join(self._session.root, path)) for path in paths]
