"""The content of plan.json. docs/graph.md describes it."""

from __future__ import annotations

import glob
import json
import os
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from scons_ascend import NATIVE, __version__
from scons_ascend.engine.plan import Plan
from scons_ascend.engine.step import Step
from scons_ascend.query import origins
from scons_ascend.query.ci_key import digests
from scons_ascend.query.possible_includes import resolved
from scons_ascend.query.possible_inputs import InputFinder, SConsFacts
from scons_ascend.workspace.configuration import Configuration

#: Raise this when a key goes or changes its meaning.
FORMAT = 1


class History(NamedTuple):
    """What is known of a step's last run. Paths are portable."""

    is_current: bool
    seconds: float
    peak_rss: int
    wrote: Iterable[str]
    reads: Mapping[str, Any] | None
    shared_id: str
    shared: Mapping[str, Any] | None


class PlanFile:
    def __init__(self, root: str, build_dir: str, around: SConsFacts, paper: bool) -> None:
        self._around = around
        self._searches: dict[tuple[str, ...], int] = {}
        self.data: dict[str, Any] = {
            "format": FORMAT,
            "version": __version__,
            "root": root,
            "build_dir": build_dir,
            "paper": paper,
            "configurations": [],
            "targets": [],
            "steps": [],
            "search_paths": [],
            "shared_reads": {},
            "other_builders": {"files": around.others, "scripts": around.scripts},
        }

    def add(self, config: Configuration, plans: Mapping[str, Plan], history: Callable[[Step], History | None]) -> None:
        """Add a SoC. On paper it has no ``plans``."""
        reaches = InputFinder(config, self._around)
        near = reaches.near
        declarations = origins.Declarations(config, self._around.scripts)
        files, patterns = origins.toolchain_files(config)
        toolkit = config.toolkit
        self.data["configurations"].append(
            {
                "soc": config.soc.name,
                "line": config.soc.line,
                "profile": config.profile,
                "out": near(config.layout.root),
                "toolkit": toolkit and {"root": toolkit.root, "version": toolkit.version},
                "toolchain_files": list(map(near, files)),
                "toolchain_globs": patterns,
                "header_roots": [near(NATIVE), *([near(toolkit.root)] if toolkit else [])],
                **({"digests": digests(config, reaches, self._around)} if self.data["paper"] else {}),
            }
        )
        for name, target in reaches.targets.items():
            reach, plan = reaches.of(name), plans.get(name)
            steps = [self._step(config, near, step, history(step)) for step in (plan.steps if plan else ())]
            products = list(map(near, config.products(target)))
            state = "current" if all(step["current"] for step in steps) else "stale"
            if not plan or not any(step["seconds"] is not None for step in steps if step["kind"] != "scan"):
                state = "unbuilt"
            elif plan.is_provisional:
                state = "stale"
            # Glob() in a script leaves no pattern behind, so any file like one of the sources may have matched.
            by_script = target.at.file not in config.workspace.project.listed_by
            sources = (os.path.split(path) for path, asker in reach.files.items() if by_script and not asker)
            siblings = {os.path.join(glob.escape(folder), "*" + os.path.splitext(file)[1]) for folder, file in sources}
            self.data["steps"] += steps
            self.data["targets"].append(
                {
                    "name": _public_name(config, near, name),
                    "kind": target.kind,
                    "soc": config.soc.name,
                    "at": str(target.at),
                    "state": state,
                    "forecast": not plan or bool(plan.is_provisional),
                    "products": products,
                    "uses": [_public_name(config, near, used) for used in reach.uses],
                    "declared_in": declarations.files(target, reach.layers),
                    "depends": [path for own in config.products(target) for path in self._around.depends.get(own, ())],
                    "globs": reach.globs,
                    "settings": origins.settings(reach.layers, reaches),
                    "might_read": reach.files,
                    "might_find": [*sorted(siblings), *(reach.absent if state != "current" else ())],
                }
            )

    def encode(self) -> bytes:
        """Give each target and each step one line, which keeps the file small and fit for grep and diff."""
        self.data["search_paths"] = list(self._searches)
        parts = []
        for key, value in self.data.items():
            is_table = isinstance(value, list) and value
            text = "[\n" + ",\n".join(map(json.dumps, value)) + "\n]" if is_table else json.dumps(value)
            parts.append(f'"{key}": {text}')
        return ("{\n" + ",\n".join(parts) + "\n}\n").encode()

    def _step(
        self, config: Configuration, near: Callable[[str], str], step: Step, past: History | None
    ) -> dict[str, Any]:
        def spell(path: str) -> str:
            return near(resolved(config.roots.real(path)))

        def group(reads: Mapping[str, Any]) -> dict[str, Any]:
            return {
                "files": sorted(map(spell, reads["files"])),
                "found": {name: hits[-1] and spell(hits[-1]) for name, hits in reads["found"].items()},
                "probed": sorted(map(spell, reads["probed"])),
            }

        shared = f"{config.soc.name}-{past.shared_id[:16]}" if past and past.shared else None
        if past and past.shared and shared not in self.data["shared_reads"]:
            self.data["shared_reads"][shared] = group(past.shared)
        search = tuple(map(near, step.search))
        return {
            "target": _public_name(config, near, step.owner),
            "soc": config.soc.name,
            "kind": step.action.name,
            "label": step.label,
            "commands": [command.argv for command in step.commands],
            "inputs": list(map(near, step.inputs)),
            "after": list(map(near, step.after)),
            "outputs": list(dict.fromkeys((*map(near, step.outputs), *map(spell, past.wrote if past else ())))),
            "search_path": self._searches.setdefault(search, len(self._searches)) if search else None,
            "current": bool(past and past.is_current),
            "seconds": past and past.seconds,
            "memory": past and past.peak_rss,
            "reads": {**group(past.reads), "shared": shared} if past and past.reads else None,
        }


def _public_name(config: Configuration, near: Callable[[str], str], name: str) -> str:
    """The two primitives go by their output."""
    project = config.workspace.project
    return near(project.target(name).get("output")) if project.kinds[name] in ("object", "image") else name
