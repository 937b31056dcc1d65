"""How the nodes that SConscripts have made touch our targets."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, NamedTuple

from SCons.Util import flatten

from scons_ascend.engine.plan import ExternalFiles
from scons_ascend.engine.target_kind import WriterLookup
from scons_ascend.errors import AscendError
from scons_ascend.rules.library.kind import Library
from scons_ascend.rules.registry import KINDS
from scons_ascend.scons import node_access
from scons_ascend.scons.construction_variables import search_folders
from scons_ascend.scons.node_access import Node
from scons_ascend.scons.session import Session
from scons_ascend.workspace.configuration import Configuration

if TYPE_CHECKING:
    from scons_ascend.formats.cxx.includes import Include

_HEADER_SUFFIXES = (".h", ".hh", ".hpp", ".hxx", ".inc", ".inl")


class SocTarget(NamedTuple):
    """One of our targets, for one SoC."""

    soc: str
    name: str


class ScriptGraph:
    """It must be made before anything is built, as SCons forgets a node's sources once it has built it."""

    def __init__(self, session: Session, configs: Sequence[Configuration]) -> None:
        self._session = session
        self._configs = configs
        self._project = session.workspace.project
        #: The nodes of the files that other builders make, by their paths.
        self.external_nodes: dict[str, Node] = {}
        #: For each of those nodes, what it is made from.
        self.children: dict[Node, list[Node]] = {}
        #: For each of our targets, the nodes that exist for its files.
        self.our_nodes: dict[SocTarget, list[Node]] = {}
        #: The targets to whose files a SConscript has added a dependency or an action.
        self.customised: set[SocTarget] = set()
        #: The external nodes whose scanners will find files of ours, and the targets that write those.
        self.scanning_nodes: dict[Node, list[SocTarget]] = {}
        for node in node_access.all_paths(session.env.fs):
            if node_access.has_builder(node):
                self._add_external(node)
            elif not node_access.is_folder(node):
                self._add_if_ours(node)
        self._anticipate_scans()

    @cached_property
    def external_files(self) -> ExternalFiles:
        return {path: partial(self._names_behind, node) for path, node in self.external_nodes.items()}

    def reachable_from(self, top: Node, seen: set[Node]) -> list[Node]:
        """Return a node and all that it is known to depend on, apart from what has been ``seen`` already."""
        reached = []
        pending = [top]
        while pending:
            node = pending.pop()
            if node in seen:
                continue
            seen.add(node)
            reached.append(node)
            pending += self.children.get(node) or node_access.declared_children(node)
            if node in self.children:
                pending += filter(node_access.is_path, _libraries_of(node))
        return reached

    def targets_behind(self, node: Node) -> list[SocTarget]:
        """Return the targets of ours that a node stands for, or that its scanners will find."""
        if node_access.is_alias(node) and str(node) in self._project:
            return self.for_every_soc(self._project.named(str(node)))
        if node in self.children:
            return self.scanning_nodes.get(node, [])
        if not node_access.is_path(node):
            return []
        writers = self.writers_of(node.abspath)
        if len({writer.soc for writer in writers}) > 1:
            message = f"{node.abspath} is one file, and this build is for several SoCs"
            at = self._project.target(writers[-1].name).at
            raise AscendError(message, at, "Pass soc= to this call, or use AscendKernel.")
        return writers

    def for_every_soc(self, names: Sequence[str]) -> list[SocTarget]:
        targets = []
        for config in self._configs:
            targets += [SocTarget(config.soc.name, name) for name in names]
        return targets

    def writers_of(self, path: str) -> list[SocTarget]:
        """Find the targets that may write a file, whether it is a public one or an intermediate."""
        for config in self._configs:
            name = config.layout.private_owner(path)
            if name in self._project.kinds:
                return [SocTarget(config.soc.name, name)]
        return self._public_writers_of(path)

    def _public_writers_of(self, path: str) -> list[SocTarget]:
        writers = []
        for soc, lookup in self._writer_lookups:
            writers += [SocTarget(soc, name) for name in lookup(path)]
        return writers

    @cached_property
    def _writer_lookups(self) -> list[tuple[str, WriterLookup]]:
        lookups = []
        for config in self._configs:
            for kind in KINDS.values():
                lookups.append((config.soc.name, kind.writer_lookup(config)))
        return lookups

    def _add_if_ours(self, node: Node) -> None:
        for target in self.writers_of(node.abspath):
            self.our_nodes.setdefault(target, []).append(node)
            if node_access.is_customised(node):
                self.customised.add(target)

    def _add_external(self, node: Node) -> None:
        self.external_nodes[self._session.relative(node.abspath)] = node
        self.children[node] = node_access.declared_children(node)

    def _anticipate_scans(self) -> None:
        """SCons finds libraries and headers by scanning during the build, which is too late to choose our targets."""
        derived_headers = []
        for node in self.children:
            if node.abspath.endswith(_HEADER_SUFFIXES) and self._names_behind(node):
                derived_headers.append(node)
        for node in self.children:
            scanned = []
            if node_access.scans_for_libraries(node):
                scanned += self._our_libraries_of(node)
            if node_access.scans_its_sources(node):
                scanned += self._writers_of_included_headers(node, derived_headers)
            if scanned:
                self.scanning_nodes[node] = list(dict.fromkeys(scanned))

    def _our_libraries_of(self, node: Node) -> list[SocTarget]:
        names = [name for name in _libraries_of(node) if isinstance(name, str)]
        return self.for_every_soc([name for name in names if self._project.kinds.get(name) == Library.name])

    def _writers_of_included_headers(self, node: Node, derived_headers: Sequence[Node]) -> list[SocTarget]:
        """``derived_headers`` are those that other builders make from files of ours."""
        env = node_access.environment_of(node)
        if not env:
            return []
        folders = []
        if env.get("CPPPATH"):
            folders = search_folders(env, "CPPPATH", node_access.script_folder_of(node))
        our_folders = [folder for folder in folders if self._is_in_build_folder(folder)]
        if not our_folders and not derived_headers:
            return []
        writers = []
        for include in self._includes_of(node_access.sources_of(node), folders):
            for folder in our_folders:
                path = os.path.normpath(os.path.join(folder, include.name))
                # A generator's "*.h" would otherwise claim <stdio.h>, even for the program that is the generator.
                if include.quoted or not self._is_only_covered_by_pattern(path):
                    writers += self._public_writers_of(path)
            for header in derived_headers:
                if os.path.basename(header.abspath) == os.path.basename(include.name):
                    writers += self.for_every_soc(self._names_behind(header))
        return writers

    def _is_only_covered_by_pattern(self, path: str) -> bool:
        """Tell whether a path is in a target's own folder, and is not among the files that the target names."""
        for config in self._configs:
            name = config.layout.private_owner(path)
            if name in self._project.kinds:
                kind = KINDS[self._project.kinds[name]]
                return path not in kind.files_for_scripts(self._project.target(name), config)
        return False

    def _is_in_build_folder(self, folder: str) -> bool:
        return any(config.layout.holds(folder) for config in self._configs)

    def _includes_of(self, sources: Iterable[Node], folders: Sequence[str]) -> list[Include]:
        """Return what some sources ask for, directly or through their headers, whatever the conditions."""
        from scons_ascend.rules.common.prescan import prescan

        includes: list[Include] = []
        for source in filter(node_access.is_path, sources):
            found = prescan(source.srcnode().abspath, folders, [], self._session.workspace.tracker)
            for file in found.files.values():
                includes += file.includes
        return list(dict.fromkeys(includes))

    def _names_behind(self, external_node: Node) -> list[str]:
        """Name our targets which an external file is made from."""
        names = []
        for node in self.reachable_from(external_node, set()):
            names += [target.name for target in self.targets_behind(node)]
        return list(dict.fromkeys(names))


def _libraries_of(node: Node) -> list[object]:
    env = node_access.environment_of(node)
    if not env:
        return []
    libraries: list[object] = []
    for library in flatten([env.get("LIBS") or []]):
        if isinstance(library, str) and "$" in library:
            libraries += env.subst(library).split()
        else:
            libraries.append(library)
    return libraries
