"""scons -c. It goes by the records and plans nothing, so it works with no toolkit and with sources gone."""

from __future__ import annotations

import os
from collections.abc import Sequence

from SCons.Builder import Builder

from scons_ascend.engine.records import Records
from scons_ascend.manifest.project import Project
from scons_ascend.scons import node_access
from scons_ascend.scons.patches import SConsBuild
from scons_ascend.scons.selection import Selection
from scons_ascend.scons.session import Session
from scons_ascend.workspace.configuration import Configuration


def clean(configs: Sequence[Configuration], session: Session, selection: Selection, scons: SConsBuild) -> None:
    """Give a builder to what has been built, so that SCons removes it and honours NoClean."""
    project = session.workspace.project
    paths = []
    folders = []
    for config in configs:
        requested = project.kinds if selection.goals else selection.names[config.soc.name]
        names = _with_all_they_use(project, list(requested))
        paths += _built_files(config, names)
        folders += _private_folders(config, names)

    env = node_access.plain_environment()
    builder = Builder(action=lambda target, source, env: 0)
    files = list(dict.fromkeys(session.file(path) for path in paths))
    for file in files:
        node_access.attach(builder, env, [file], [], is_current=lambda: False)
    # SCons has no alias to clean unless the alias has a builder, which takes a source.
    for alias in selection.aliases:
        env.Alias(alias, env.Value(str(alias)))
    everything = env.Alias("ascend outputs", [*files, env.Value("")])
    env.Clean(everything, [env.fs.Dir(folder) for folder in folders])
    try:
        scons.build([*everything, *selection.tops])
    finally:
        # An interactive session may build them next.
        for file in files:
            node_access.detach([file])


def _with_all_they_use(project: Project, names: list[str]) -> list[str]:
    found = dict.fromkeys(names)
    pending = list(names)
    while pending:
        for used in project.referenced_by(project.target(pending.pop())):
            if used not in found:
                found[used] = None
                pending.append(used)
    return list(found)


def _is_everything(config: Configuration, names: list[str]) -> bool:
    return len(names) == len(config.workspace.project.kinds)


def _built_files(config: Configuration, names: list[str]) -> list[str]:
    paths: list[str] = []
    for name in names:
        paths += config.products(config.workspace.project.target(name))
    # Cleaning everything takes in the targets that have left the project.
    if _is_everything(config, names) and os.path.isdir(config.layout.all_obj):
        names = os.listdir(config.layout.all_obj)
    records = Records(config.layout)
    for name in names:
        paths += records.outputs_in_build_folder(records.files_of_target(name))
    return paths


def _private_folders(config: Configuration, names: list[str]) -> list[str]:
    layout = config.layout
    if _is_everything(config, names):
        return [layout.all_obj, layout.all_gen]
    folders = []
    for name in names:
        folders += [layout.obj(name), layout.gen(name)]
    return folders
