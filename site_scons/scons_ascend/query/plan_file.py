"""The content of plan.json, put together from parts that are JSON text already. docs/graph.md describes it."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from scons_ascend import __version__
from scons_ascend.query.scons_facts import SConsFacts

#: Raise this when a key goes or changes its meaning.
FORMAT = 1


class TargetPart(NamedTuple):
    """What one target adds to the plan. It is empty for a target that its SoC does not build."""

    entry: str = ""
    #: The entry of each step, and its include path. The entry lacks 'search_path', which is a place in the whole plan.
    steps: tuple[tuple[str, tuple[str, ...]], ...] = ()
    #: The names of the sets of toolkit and system headers that the steps refer to.
    shared_reads: tuple[str, ...] = ()


class PlanFile:
    def __init__(self, root: str, build_dir: str, facts: SConsFacts, is_offline: bool) -> None:
        """An offline plan is the one of paper=1. It has no steps."""
        self._head = {
            "format": FORMAT,
            "version": __version__,
            "root": root,
            "build_dir": build_dir,
            "paper": is_offline,
        }
        self._facts = facts
        self._configurations: list[str] = []
        self._targets: list[str] = []
        self._steps: list[str] = []
        #: Each include path, with the index by which steps refer to it.
        self._search_paths: dict[tuple[str, ...], int] = {}
        self._shared_reads: dict[str, str] = {}
        #: The manifests that no other one lists. Only an offline plan names them.
        self.manifests: list[str] | None = None

    def add(self, configuration: str, parts: Iterable[TargetPart], shared_reads: Mapping[str, str]) -> None:
        """Add a SoC with its targets. ``shared_reads`` has the entry for each name that the parts refer to."""
        self._configurations.append(configuration)
        for part in parts:
            if part.entry:
                self._targets.append(part.entry)
            for entry, search_path in part.steps:
                self._add_step(entry, search_path)
            for name in part.shared_reads:
                self._shared_reads[name] = shared_reads[name]

    def encode(self) -> bytes:
        members = {key: json.dumps(value) for key, value in self._head.items()}
        members["configurations"] = _list_text(self._configurations)
        members["targets"] = _list_text(self._targets)
        members["steps"] = _list_text(self._steps)
        members["search_paths"] = _list_text(map(json.dumps, self._search_paths))
        members["shared_reads"] = _object_text(self._shared_reads)
        members["other_builders"] = json.dumps({"files": self._facts.external, "scripts": self._facts.scripts})
        if self.manifests is not None:
            members["manifests"] = _list_text(map(json.dumps, self.manifests))
        return f"{_object_text(members)}\n".encode()

    def _add_step(self, entry: str, search_path: tuple[str, ...]) -> None:
        index = "null"
        if search_path:
            index = str(self._search_paths.setdefault(search_path, len(self._search_paths)))
        members = entry.removesuffix("}")
        self._steps.append(f'{members}, "search_path": {index}}}')


def _list_text(items: Iterable[str]) -> str:
    """Give each item one line, which keeps the file small and fit for grep and diff."""
    lines = ",\n".join(items)
    return f"[\n{lines}\n]" if lines else "[]"


def _object_text(members: Mapping[str, str]) -> str:
    lines = ",\n".join(f"{json.dumps(key)}: {text}" for key, text in members.items())
    return f"{{\n{lines}\n}}" if lines else "{}"
