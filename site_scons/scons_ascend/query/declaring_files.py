"""The manifests and scripts whose text may decide how a target is built."""

from __future__ import annotations

import os
from collections.abc import Iterable

from scons_ascend.model import SettingsLayer, Target
from scons_ascend.workspace.workspace import Workspace


class DeclaringFiles:
    def __init__(self, workspace: Workspace, scripts: list[str], targets: Iterable[Target]) -> None:
        self._workspace = workspace
        self._project = workspace.project
        self._scripts = scripts
        self.for_every_target = self._scripts_without(targets)
        self.for_every_target += [pattern.at.file for pattern in self._project.toolchains]
        # A new default may change any condition.
        self.for_every_target += [option.at.file for option in self._project.options.values()]

    def of(self, target: Target, layers: Iterable[SettingsLayer]) -> list[str]:
        listed_by = self._project.listed_by
        files = [target.at.file]
        files += [layer.at.file for layer in layers if layer.at.file in listed_by]
        files += self.for_every_target
        listing_manifests: list[str] = []
        for path in files:
            listing_manifests += listed_by.get(path, ())
        return list(dict.fromkeys([*files, *listing_manifests, *self._scripts_for(target)]))

    def _scripts_for(self, target: Target) -> list[str]:
        environment = self._workspace.environment_of(target.name).settings
        takes_settings = self._workspace.kinds[target.kind].takes_settings
        if environment and takes_settings:
            # Construction variables are read after all scripts have run, so any script may set them.
            return self._scripts
        folders = _folder_and_parents(target.folder)
        return [script for script in self._scripts if os.path.dirname(script) in folders]

    def _scripts_without(self, targets: Iterable[Target]) -> list[str]:
        """A script with no target at or below it matters only by what it hands to the others."""
        declaring = set()
        folders_with_targets = set()
        for target in targets:
            declaring.add(target.at.file)
            folders_with_targets.update(_folder_and_parents(target.folder))
        scripts = []
        for script in self._scripts:
            if script not in declaring and os.path.dirname(script) not in folders_with_targets:
                scripts.append(script)
        return scripts


def _folder_and_parents(folder: str) -> list[str]:
    """The last one is the project's folder, which is an empty text."""
    folders = []
    while folder.strip("/"):
        folders.append(folder)
        folder = os.path.dirname(folder)
    return [*folders, ""]
