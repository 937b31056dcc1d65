"""scons -c. It goes by the records and plans nothing, so it works with no toolkit and with sources gone."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import Any

from scons_ascend.engine.records import Records
from scons_ascend.manifest.project import Project
from scons_ascend.scons.selection import Request
from scons_ascend.scons.step_nodes import Graph
from scons_ascend.workspace.configuration import Configuration


def prepare_cleaning(graph: Graph, configs: Sequence[Configuration], request: Request) -> list[Any]:
    """Give a builder to what has been built, so that SCons removes it and honours NoClean. Return the nodes."""
    files: dict[Any, None] = {}
    folders = []
    for config in configs:
        project, records = config.workspace.project, Records(config.out)
        names = _with_parts(project, list(project.kinds if request.goals else request.names[config.out]))
        paths = [path for name in names for path in config.products(project.target(name))]
        private = [f"{config.out}/{part}/{name}" for name in names for part in ("obj", "gen")]
        if len(names) == len(project.kinds):
            private = [f"{config.out}/obj", f"{config.out}/gen"]
            names = os.listdir(private[0]) if os.path.isdir(private[0]) else []
        for record in filter(None, (records.load(file) for name in names for file in records.of_target(name))):
            paths += [path.replace("<build>", config.out, 1) for path in record.outputs if path.startswith("<build>")]
        files.update(dict.fromkeys(map(graph.file, paths)))
        folders += private
    for file in files:
        graph.attach([file], [], lambda: False)
    # SCons has no alias to clean unless the alias has a builder.
    for alias in request.aliases:
        graph.env.Alias(alias, graph.env.Value(str(alias)))
    everything = graph.env.Alias("ascend outputs", [*files, graph.env.Value("")])
    graph.env.Clean(everything, [graph.env.fs.Dir(folder) for folder in folders])
    return list(everything)


def _with_parts(project: Project, names: list[str]) -> list[str]:
    """Add the targets that the named ones are made from."""
    found = dict.fromkeys(names)
    for name in names:
        for part in project.parts_of(project.target(name)):
            if part not in found:
                found[part] = None
                names.append(part)
    return names
