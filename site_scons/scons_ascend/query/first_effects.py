"""The nodes that a change to a path reaches directly.

A file that the plan names has a node of its own. Any other file can still matter: a pattern may
match it, or the compiler may have looked for a header in its place.
"""

from __future__ import annotations

import os
from collections.abc import Iterator
from functools import cache, cached_property
from typing import Any, NamedTuple

from scons_ascend.files import globs
from scons_ascend.query.digraph import DiGraph
from scons_ascend.query.graph_edges import uses_toolchain
from scons_ascend.query.graph_nodes import (
    FILE,
    GraphNode,
    PlanJson,
    StepJson,
    TargetJson,
    declaration_node,
    group_node,
    step_node,
)

#: The 'reads' of a step, or one of the plan's 'shared_reads'.
_ReadsJson = dict[str, Any]


class FirstEffect(NamedTuple):
    node: GraphNode
    #: The words that 'why' prints before the node. They are empty for the node of the file itself.
    how: str = ""
    is_guess: bool = False


class FirstEffects:
    def __init__(self, plan: PlanJson, digraph: DiGraph) -> None:
        self._plan = plan
        self._digraph = digraph
        self._configurations = {each["soc"]: each for each in plan["configurations"]}
        # Many targets and steps ask the same questions, so the answers are kept.
        self._real = cache(self._resolve)
        self._matches = cache(self._match)
        self._relpath = cache(os.path.relpath)

    def of(self, path: str) -> Iterator[FirstEffect]:
        """``path`` is absolute. It need not exist, and a folder stands for all that is in it."""
        real_path = self._real(path)
        own_nodes = self._file_nodes.get(real_path, [])
        # Patterns and searches see a link under its own name, so only its folder is resolved.
        folder, name = os.path.split(path)
        seen_path = os.path.join(self._real(folder), name)
        is_missing = not os.path.exists(seen_path)

        for target in self._plan["targets"]:
            yield from self._on_declaration(target, seen_path, is_missing)
        yield from self._on_searches(seen_path, own_nodes)
        for node in [*own_nodes, *self._file_nodes_below(real_path)]:
            yield FirstEffect(node)

    def _resolve(self, path: str) -> str:
        """This is realpath, but thousands of files share the work on their folders."""
        folder, _, name = path.rpartition("/")
        if not folder or name in ("", ".", ".."):
            return os.path.realpath(os.path.join(self._plan["root"], path))
        in_real_folder = os.path.join(self._real(folder), name)
        if os.path.islink(in_real_folder):
            return os.path.realpath(in_real_folder)
        return in_real_folder

    def _match(self, path: str, pattern: str) -> bool:
        """A pattern may be absolute, or start from the project's folder."""
        relative_path = os.path.relpath(path, self._real("."))
        return globs.matches(path, pattern) or globs.matches(relative_path, pattern)

    def _matches_any(self, path: str, patterns: list[str]) -> bool:
        return any(self._matches(path, pattern) for pattern in patterns)

    @cached_property
    def _file_nodes(self) -> dict[str, list[GraphNode]]:
        """The nodes of each real path. Through links, a file can have several."""
        nodes: dict[str, list[GraphNode]] = {}
        for node in self._digraph:
            if node.kind == FILE:
                nodes.setdefault(self._real(node.name), []).append(node)
        return nodes

    def _file_nodes_below(self, real_path: str) -> list[GraphNode]:
        if os.path.isfile(real_path):
            return []
        below = []
        for path, nodes in self._file_nodes.items():
            if path.startswith(f"{real_path}/"):
                below += nodes
        return below

    def _on_declaration(self, target: TargetJson, path: str, is_missing: bool) -> Iterator[FirstEffect]:
        """Find the ways in which a target would notice a file that the plan does not name."""
        declaration = declaration_node(target["name"], target["soc"])
        if is_missing:
            for patterns in target["globs"]:
                pattern = self._selecting_pattern(path, patterns)
                if pattern:
                    yield FirstEffect(declaration, f"matches {pattern} in")
            toolchain_globs = self._configurations[target["soc"]]["toolchain_globs"]
            if uses_toolchain(target) and self._matches_any(path, toolchain_globs):
                yield FirstEffect(declaration, "would be the toolchain of")
        might_be_found = is_missing and self._matches_any(path, target["might_find"])
        if might_be_found or self._might_be_outside_header(target, path):
            yield FirstEffect(declaration, "may be read for", is_guess=True)

    def _selecting_pattern(self, path: str, patterns: list[str]) -> str:
        """Return the last pattern that matches, unless it starts with '!' and so takes the file away."""
        for pattern in reversed(patterns):
            if self._matches(path, pattern.removeprefix("!")):
                return "" if pattern.startswith("!") else pattern
        return ""

    def _might_be_outside_header(self, target: TargetJson, path: str) -> bool:
        """Only a current record tells which of the toolkit's headers, and of ours, a target reads."""
        if target["state"] == "current" or not uses_toolchain(target):
            return False
        folders = self._configurations[target["soc"]]["header_roots"]
        return any(path.startswith(self._real(folder) + "/") for folder in folders)

    @cached_property
    def _sought_file_names(self) -> set[str]:
        """The last part of every name that a compiler has looked for."""
        all_reads = list(self._plan["shared_reads"].values())
        for step in self._plan["steps"]:
            if step["reads"]:
                all_reads.append(step["reads"])
        names: set[str] = set()
        for reads in all_reads:
            names.update(reads["found"], reads["probed"])
        return {name.rpartition("/")[2] for name in names}

    def _on_searches(self, path: str, own_nodes: list[GraphNode]) -> Iterator[FirstEffect]:
        """Find the steps that looked for a header here, and then found it elsewhere or nowhere."""
        if os.path.basename(path) not in self._sought_file_names:
            return

        @cache
        def is_sought_by_group(name: str, search_number: int) -> bool:
            return self._is_sought(path, self._plan["shared_reads"][name], search_number)

        for step in self._plan["steps"]:
            reads = step["reads"]
            search_number = step["search_path"]
            if not reads or search_number is None or self._has_read(step, own_nodes):
                continue
            by_group = reads["shared"] and is_sought_by_group(reads["shared"], search_number)
            if by_group or self._is_sought(path, reads, search_number):
                yield FirstEffect(step_node(step), "is sought by")

    def _has_read(self, step: StepJson, file_nodes: list[GraphNode]) -> bool:
        for node in file_nodes:
            if self._digraph.has_edge(node, step_node(step)):
                return True
            if self._digraph.has_edge(node, group_node(step["reads"]["shared"])):
                return True
        return False

    def _is_sought(self, path: str, reads: _ReadsJson, search_number: int) -> bool:
        if path in map(self._real, reads["probed"]):
            return True
        folders = self._plan["search_paths"][search_number]
        for index, folder in enumerate(folders):
            # An #include needs this name to find the path through this folder.
            name = self._relpath(path, self._real(folder))
            if name not in reads["found"]:
                continue
            earlier_paths = [os.path.normpath(f"{earlier}/{name}") for earlier in folders[:index]]
            if reads["found"][name] not in earlier_paths:
                return True
        return False
