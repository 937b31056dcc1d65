"""Which of our targets a build asks for, and how the rest of the SCons graph touches them."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from typing import Any

from SCons.Script import GetLaunchDir, GetOption
from SCons.Util import flatten

from scons_ascend.errors import AscendError, suggest
from scons_ascend.manifest.project import GOALS, mentions
from scons_ascend.scons import internals
from scons_ascend.scons.session import Session
from scons_ascend.workspace.configuration import Configuration


class Request:
    def __init__(self, session: Session, configs: Sequence[Configuration], tops: list[Any]) -> None:
        self._session = session
        self._configs = configs
        self._project = session.workspace.project
        #: The nodes that SCons is to build.
        self.tops: list[Any] = []
        #: The targets to build, for the folder of each SoC.
        self.names: dict[str, dict[str, None]] = {config.out: {} for config in configs}
        #: Our aliases that were reached, and the targets that each stands for.
        self.aliases: dict[Any, list[str]] = {}
        self.goals: set[str] = set()
        #: Files that were named as targets and that nothing builds. They stand for the targets that use them.
        self.sources: list[str] = []
        #: The files that other builders make, and our files that a SConscript has added to.
        self.external_nodes: dict[str, Any] = {}
        self.customised: list[tuple[str, str]] = []
        for node in internals.all_paths(session.env.fs):
            if internals.is_made_by_others(node):
                self.external_nodes[session.relative(node.abspath)] = node
            elif internals.is_customised(node):
                self.customised += self._owners(node.abspath)
        # SCons forgets a node's sources once it has built it.
        self.children = {node: internals.declared_children(node) for node in self.external_nodes.values()}
        self._reached: set[Any] = set()
        for top in tops:
            self._add_top(top, self._reached)

    @property
    def external(self) -> dict[str, Callable[[], list[str]]]:
        return {path: partial(self._made_from, node) for path, node in self.external_nodes.items()}

    @property
    def folders(self) -> list[Any]:
        """The requested nodes that are folders, if no SConscript has added to our files."""
        plain = [top for top in self.tops if internals.is_path(top) and not internals.is_customised(top)]
        return [] if self.customised else [top for top in plain if os.path.isdir(top.abspath)]

    @property
    def is_empty(self) -> bool:
        return not (self.sources or self.goals or any(self.names.values()))

    @property
    def is_unrelated(self) -> bool:
        """Tell whether the build has no use for our targets, whichever SoC they would be for."""
        paths = [node for node in self._reached if internals.is_path(node) and not internals.is_made_by_others(node)]
        inside = self._session.workspace.variables.build_dir + "/"
        uses_none = all(os.path.isfile(node.abspath) and not node.abspath.startswith(inside) for node in paths)
        return uses_none and not (self.aliases or self.sources) and "object" not in self._project.kinds.values()

    def _add_top(self, top: Any, seen: set[Any]) -> None:
        if internals.is_path(top) and not internals.is_made_by_others(top) and not self._owners(top.abspath):
            path = top.abspath
            if os.path.isfile(path):
                self.sources.append(self._session.relative(path))
                return
            if not self._add_folder(path) and not os.path.isdir(path) and not internals.declared_children(top):
                name = self._session.relative(path)
                if (fix := suggest(name, [*self._project.variants, *self._project.kinds, *GOALS])).startswith("Did"):
                    raise AscendError(f"there is no target '{name}'", fix=fix)
            elif not os.path.isdir(path) and hasattr(top, "must_be_same"):
                top = self._session.env.Dir(top)
        # Our goals say for themselves what they did.
        is_goal = internals.is_alias(top) and str(top) in GOALS and str(top) != "check"
        self.tops += [] if is_goal and not internals.declared_children(top) else [top]
        for out, name in self._reach(top, seen):
            self.names[out][name] = None

    def _add_folder(self, folder: str) -> bool:
        """A folder stands for what is built into it, and for what is declared in it or has sources in it."""
        inside = folder.rstrip("/") + "/"
        everything = list(self._project.kinds)
        for config in self._configs:
            names = everything
            if not f"{config.out}/".startswith(inside) and not f"{self._session.root}/".startswith(inside):
                names = [name for name in everything if any(p.startswith(inside) for p in self._places(config, name))]
                # From a folder with nothing of ours in it, 'scons -u' means the project.
                if not names and GetOption("climb_up") and os.path.realpath(folder) == os.path.realpath(GetLaunchDir()):
                    names = everything
            self.names[config.out].update(dict.fromkeys(names))
        return any(self.names.values())

    def _places(self, config: Configuration, name: str) -> list[str]:
        target = self._project.target(name)
        sources = (os.path.join(p.folder, p.text) for key in ("sources", "host_sources") for p in mentions(target, key))
        paths = (target.at.file, *sources, *config.products(target))
        return [os.path.normpath(os.path.join(self._session.root, path)) for path in paths]

    def _reach(self, top: Any, seen: set[Any]) -> Iterator[tuple[str, str]]:
        pending = [top]
        while pending:
            if (node := pending.pop()) in seen:
                continue
            seen.add(node)
            pending += self.children.get(node) or internals.declared_children(node)
            names: list[str] = []
            if internals.is_alias(node) and str(node) in GOALS:
                self.goals.add(str(node))
                self.aliases[node] = []
            elif internals.is_alias(node) and str(node) in self._project:
                names = self.aliases[node] = self._project.named(str(node))
            elif internals.is_path(node) and internals.is_made_by_others(node):
                # SCons finds a program's libraries by scanning, which is too late for us.
                libraries = flatten([node.env.get("LIBS") or []]) if node.env else []
                pending += filter(internals.is_path, libraries)
                names = [n for n in libraries if isinstance(n, str) and self._project.kinds.get(n) == "library"]
            elif internals.is_path(node):
                yield from self._owners(node.abspath)
            yield from ((out, name) for out in self.names for name in names)

    def _made_from(self, node: Any) -> list[str]:
        return list(dict.fromkeys(name for _, name in self._reach(node, set())))

    def _owners(self, path: str) -> list[tuple[str, str]]:
        """Find the target that writes a file."""
        for config in self._configs:
            folder, _, rest = path.removeprefix(f"{config.out}/").partition("/")
            name = os.path.splitext(rest)[0] if folder == "kernels" else rest.partition("/")[0]
            if folder in ("kernels", "obj", "gen") and name in self._project.kinds:
                return [(config.out, name)]
            if folder == "include" and rest.startswith("aclrtlaunch_"):
                return [(config.out, name) for name, kind in self._project.kinds.items() if kind == "library"]
        return self._other_products.get(path, [])

    @cached_property
    def _other_products(self) -> dict[str, list[tuple[str, str]]]:
        found: dict[str, list[tuple[str, str]]] = {}
        for target in (self._project.target(name) for name, kind in self._project.kinds.items() if kind != "kernel"):
            for config in (config for config in self._configs if config.builds(target)):
                for path in config.products(target):
                    owners = found.setdefault(os.path.join(self._session.root, path), [])
                    owners.append((config.out, target.name))
                    if len({out for out, _ in owners}) > 1:
                        message = f"{path} is one file, and this build is for several SoCs"
                        raise AscendError(message, target.at, "Pass soc= to this call, or use AscendKernel.")
        return found
