"""Questions about a plan.json, put to networkx. A build never imports this module."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from functools import cache, cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import networkx

from scons_ascend.errors import AscendError, suggest
from scons_ascend.query.possible_inputs import matches


class Node(NamedTuple):
    """A file; a step, by its first output; a shared group of reads; a target's declaration; or the target."""

    kind: str
    name: str
    soc: str = ""


class Answer(NamedTuple):
    targets: list[dict[str, Any]]
    #: Those of them that no record vouches for.
    guessed: list[dict[str, Any]]


_START = Node("start", "")


def step_node(step: dict[str, Any]) -> Node:
    return Node("step", step["outputs"][0], step["soc"])


def target_node(target: dict[str, Any]) -> Node:
    return Node("target", target["name"], target["soc"])


def _declaration(target: dict[str, Any]) -> Node:
    return Node("declaration", target["name"], target["soc"])


class Graph:
    """Edges lead from a cause to what it changes. Each says ``how``, and whether it is a ``guess``."""

    def __init__(self, plan: dict[str, Any]) -> None:
        self.plan = plan
        self.targets = {target_node(target): target for target in plan["targets"]}
        self.steps = {step_node(step): step for step in plan["steps"]}
        self.graph: Any = networkx.DiGraph()
        self._real = cache(lambda path: os.path.realpath(os.path.join(plan["root"], path)))
        self._configurations = {configuration["soc"]: configuration for configuration in plan["configurations"]}
        for target in self.targets.values():
            self._add_target(target)
        for step in self.steps.values():
            self._add_step(step)
        for name, group in plan["shared_reads"].items():
            self._join(group["files"], Node("group", name), "is one of")
        for path, sources in plan["other_builders"]["files"].items():
            self._join(sources, Node("file", path), "is a source of")
            self._join(plan["other_builders"]["scripts"], Node("file", path), "may hold the rule for")

    def named(self, name: str) -> list[Node]:
        """Return a target, or the variants of a kernel, on every SoC."""
        if not (found := [node for node in self.targets if node.name == name or node.name.startswith(f"{name}.")]):
            fix = suggest(name, {node.name: None for node in self.targets})
            raise AscendError(f"there is no target '{name}' for {', '.join(self._configurations)}", fix=fix)
        return found

    def affected(self, paths: Iterable[str]) -> Answer:
        """``paths`` are absolute. They need not exist, and a folder stands for all that is in it."""
        self._start_at(paths)
        reached, sure = (networkx.descendants(graph, _START) for graph in (self.graph, self.recorded()))
        found = [node for node in self.targets if node in reached]
        return Answer([self.targets[n] for n in found], [self.targets[n] for n in found if n not in sure])

    def chain(self, path: str, target: Node) -> list[tuple[Node, str]]:
        """Return the nodes on a shortest way from a file to a target, each with how it leads to the next."""
        self._start_at([path])
        graph = next((g for g in (self.recorded(), self.graph) if networkx.has_path(g, _START, target)), None)
        if graph is None:
            return []
        # The chain goes on to the target's last step, so that it shows the whole way to the product.
        own = (n for n in networkx.descendants(graph, _START) if n in self.steps and graph.has_edge(n, target))
        products = self.targets[target]["products"]
        ends = sorted(node for node in own if node.name in products)
        nodes = networkx.shortest_path(graph, _START, target)
        if ends and nodes[-2].kind == "step":
            nodes = [*networkx.shortest_path(graph, _START, ends[0]), target]
        chain = (
            [] if nodes[1].kind == "file" else [(Node("file", self._near(path)), self.graph[_START][nodes[1]]["how"])]
        )
        for node, following in pairwise(nodes[1:]):
            includers = self._includers(node, following)
            chain += [(each, "is included by") for each in includers[:-1]]
            chain.append((includers[-1], self.graph[includers[-1]][following]["how"]))
        return [*chain, (target, "")]

    def recorded(self) -> Any:
        """Return the graph without its guesses."""
        graph: Any = networkx.DiGraph()
        graph.add_nodes_from(self.graph)
        graph.add_edges_from((first, second) for first, second, guess in self.graph.edges.data("guess") if not guess)
        return graph

    def _includers(self, node: Node, reader: Node) -> list[Node]:
        """Return a header and the files through which a step or a target comes to include it."""
        step = self.steps.get(reader)
        target = self.targets.get(Node("target", step["target"] if step else reader.name, reader.soc))
        paths = [node.name]
        while target and node.kind == "file" and (asker := target["might_read"].get(paths[-1])) and asker not in paths:
            if not self.graph.has_edge(Node("file", asker), reader):
                return [node]
            paths.append(asker)
        return [node, *(Node("file", path) for path in paths[1:])]

    def _join(self, paths: Iterable[str], node: Node, how: str, guess: bool = False) -> None:
        self.graph.add_edges_from(((Node("file", path), node) for path in paths), how=how, guess=guess)

    def _link(self, first: Node, second: Node, how: str, guess: bool = False) -> None:
        self.graph.add_edge(first, second, how=how, guess=guess)

    def _add_target(self, target: dict[str, Any]) -> None:
        declaration = _declaration(target)
        self._link(declaration, target_node(target), "shapes")
        for path in target["products"]:
            self._link(declaration, Node("file", path), "shapes")
        if target["state"] != "current":
            self._join(target["might_read"], declaration, "may be read for", guess=True)
            for name in target["uses"]:
                self._link(Node("target", name, target["soc"]), declaration, "is used by", guess=True)
        self._join(target["depends"], declaration, "is a dependency of")
        self._join(target["declared_in"], declaration, "has a say in")
        if target["kind"] != "generator":
            self._join(self._configurations[target["soc"]]["toolchain_files"], declaration, "is the toolchain of")

    def _add_step(self, step: dict[str, Any]) -> None:
        node = step_node(step)
        self._link(Node("declaration", step["target"], step["soc"]), node, "shapes")
        self._link(node, Node("target", step["target"], step["soc"]), "is a step of")
        for path in step["outputs"]:
            self._link(node, Node("file", path), "writes")
        self._join((self._near(argv[0]) for argv in step["commands"]), node, "is run by")
        if reads := step["reads"]:
            self._join(reads["files"], node, "was read by")
            if reads["shared"]:
                self._link(Node("group", reads["shared"]), node, "were read by")
        self._join(step["inputs"], node, "is an input of")

    @cached_property
    def _sought_names(self) -> set[str]:
        groups = (*self.plan["shared_reads"].values(), *(s["reads"] for s in self.steps.values() if s["reads"]))
        return {os.path.basename(name) for group in groups for name in (*group["found"], *group["probed"])}

    def _near(self, path: str) -> str:
        return path.removeprefix(self.plan["root"] + "/")

    def _start_at(self, paths: Iterable[str]) -> None:
        self.graph.remove_nodes_from([_START])
        self.graph.add_node(_START)
        files: dict[str, list[Node]] = {}
        for node in self.graph:
            if node.kind == "file":
                files.setdefault(self._real(node.name), []).append(node)
        for path in paths:
            real = self._real(path)
            inside = [name for name in files if name.startswith(f"{real}/")] if not os.path.isfile(real) else []
            # A link in the project goes by its own name in globs and searches.
            spelled = os.path.join(self._real(os.path.dirname(path)), os.path.basename(path))
            seekers = [*self._watching_targets(spelled), *self._seeking_steps(spelled, files.get(real, []))]
            for node, how, guess in seekers:
                if not (guess and self.graph.has_edge(_START, node)):
                    self._link(_START, node, how, guess)
            for node in (node for name in (real, *inside) for node in files.get(name, ())):
                self._link(_START, node, "")

    def _watching_targets(self, path: str) -> Iterator[tuple[Node, str, bool]]:
        """Yield the targets whose patterns would notice a file that comes or goes, how, and whether that is a guess."""
        spellings = (path, os.path.relpath(path, self._real(".")))
        is_missing = not os.path.exists(path)
        fits = cache(lambda pattern: any(matches(spelling, pattern) for spelling in spellings))
        is_inside = cache(lambda folder: path.startswith(self._real(folder) + "/"))
        for target in self.targets.values():
            configuration = self._configurations[target["soc"]]
            for patterns in target["globs"] if is_missing else ():
                hits = [pattern for pattern in patterns if fits(pattern.removeprefix("!"))]
                if hits and not hits[-1].startswith("!"):
                    yield _declaration(target), f"matches {hits[-1]} in", False
            if target["kind"] != "generator" and is_missing and any(map(fits, configuration["toolchain_globs"])):
                yield _declaration(target), "would be the toolchain of", False
            is_outside = target["state"] != "current" and any(map(is_inside, configuration["header_roots"]))
            if (is_outside and target["kind"] != "generator") or (is_missing and any(map(fits, target["might_find"]))):
                yield _declaration(target), "may be read for", True

    def _seeking_steps(self, path: str, nodes: list[Node]) -> Iterator[tuple[Node, str, bool]]:
        """Yield the steps that looked for a header in this place before they found it elsewhere, or nowhere."""
        if os.path.basename(path) not in self._sought_names:
            return

        @cache
        def names_on(search: int) -> list[tuple[int, str]]:
            folders = enumerate(self.plan["search_paths"][search])
            return [(index, os.path.relpath(path, self._real(folder))) for index, folder in folders]

        was_probed = cache(lambda name: path in map(self._real, self.plan["shared_reads"][name]["probed"]))
        for node, step in self.steps.items():
            if not (reads := step["reads"]) or step["search_path"] is None:
                continue
            groups = [reads, *([self.plan["shared_reads"][reads["shared"]]] if reads["shared"] else [])]
            if any(self.graph.has_edge(n, to) for n in nodes for to in (node, Node("group", reads["shared"]))):
                continue
            search = self.plan["search_paths"][step["search_path"]]
            is_sought = any(
                group["found"][name] not in (os.path.normpath(f"{folder}/{name}") for folder in search[:index])
                for index, name in names_on(step["search_path"])
                for group in groups
                if name in group["found"]
            )
            if (
                is_sought
                or path in map(self._real, reads["probed"])
                or (reads["shared"] and was_probed(reads["shared"]))
            ):
                yield node, "is sought by", False
