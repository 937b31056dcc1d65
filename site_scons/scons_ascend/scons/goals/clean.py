"""scons -c. It goes by the records and plans nothing, so it works with no toolkit and with sources gone."""

from __future__ import annotations

import os
from collections.abc import Sequence
from contextlib import nullcontext, suppress

from SCons.Builder import Builder

from scons_ascend.engine.lock import locked
from scons_ascend.engine.records import Records
from scons_ascend.files.ownership import Folder
from scons_ascend.files.portable_paths import PortablePaths
from scons_ascend.scons import node_access
from scons_ascend.scons.patches import SConsBuild
from scons_ascend.scons.selection import Selection
from scons_ascend.scons.session import Session, is_dry_run
from scons_ascend.workspace.configuration import Configuration


def clean(configs: Sequence[Configuration], session: Session, selection: Selection, scons: SConsBuild) -> None:
    build_folder = session.workspace.layout.root
    needs_lock = os.path.isdir(build_folder) and not is_dry_run()
    with locked(build_folder, session.console.say) if needs_lock else nullcontext():
        _remove_outputs(configs, session, selection, scons)


def _remove_outputs(
    configs: Sequence[Configuration], session: Session, selection: Selection, scons: SConsBuild
) -> None:
    """Give a builder to what has been built, so that SCons removes it and honours NoClean."""
    project = session.workspace.project
    paths = []
    folders = []
    for config in configs:
        requested = project.kinds if selection.goals else selection.names[config.soc.name]
        names = project.with_all_they_use(list(requested))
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


def _is_everything(config: Configuration, names: list[str]) -> bool:
    return len(names) == len(config.workspace.project.kinds)


def _built_files(config: Configuration, names: list[str]) -> list[str]:
    """Return the outputs, apart from those in private folders, that are still as they were written."""
    layout = config.layout
    folder = Folder(layout.root)
    records = Records(layout)
    # The configuration's own roots would need the toolkit.
    roots = PortablePaths({"project": config.workspace.root, "build": layout.root})
    project = config.workspace.project
    products = {name: config.products(project.target(name)) for name in names}
    # Cleaning everything takes in the targets that have left the project.
    if _is_everything(config, names) and os.path.isdir(layout.all_obj):
        names = [*names, *os.listdir(layout.all_obj)]

    paths = []
    for name in dict.fromkeys(names):
        record_files = records.files_of_target(name)
        digests = records.outputs_of(record_files, roots)
        for path, digest in digests.items():
            is_public = not layout.private_owner(path) and (layout.holds(path) or name in products)
            if is_public and folder.is_unchanged(path, [digest]):
                paths.append(path)
            elif is_public and os.path.lexists(path):
                config.workspace.notify(f"ascend: {roots.shown(path)} stays, as it has been changed since it was built")
        if records.has_unreadable(record_files):
            recorded = set(map(os.path.abspath, digests))
            unrecorded = [path for path in products.get(name, ()) if os.path.abspath(path) not in recorded]
            paths += [path for path in unrecorded if not folder.link_out(path)]
    return paths


def _private_folders(config: Configuration, names: list[str]) -> list[str]:
    """Return the private folders to remove, and see to it that SCons can."""
    layout = config.layout
    private = [layout.all_obj, layout.all_gen]
    if not _is_everything(config, names):
        private = [place(name) for name in names for place in (layout.obj, layout.gen)]
    folder = Folder(layout.root)
    private = [path for path in private if not folder.link_out(path)]
    if not is_dry_run():
        for path in private:
            # SCons reports what it then cannot remove.
            with suppress(OSError):
                folder.unlock(path)
    return private
