"""Removing the outputs of one SoC and profile, as far as ownership allows, and telling the file tracker."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping

from scons_ascend.errors import diagnostic
from scons_ascend.files.ownership import Folder
from scons_ascend.files.tracker import FileTracker
from scons_ascend.workspace.configuration import Configuration


class Remover:
    """Each method raises OSError if something that it may remove cannot be removed."""

    def __init__(self, config: Configuration, tracker: FileTracker) -> None:
        self.folder = Folder(config.layout.root)
        self._config = config
        self._layout = config.layout
        self._tracker = tracker

    def planned(self, paths: Iterable[str]) -> None:
        """Remove the outputs of a step that the project has."""
        for path in paths:
            self.folder.remove_planned(path)
            self._tracker.wrote(path)

    def recorded(self, digests: Mapping[str, str]) -> None:
        """Remove some outputs that no step writes any more. ``digests`` are those of their records."""
        for path, digest in digests.items():
            if self._layout.private_owner(path):
                self.folder.remove_planned(path)
            else:
                self.folder.remove_if_unchanged(path, [digest])
                self._set_aside(path)
            self._tracker.wrote(path)

    def _set_aside(self, path: str) -> None:
        """A changed file is someone's work. Among the public outputs it would be included, linked or installed."""
        if not self._layout.holds(path) or not os.path.lexists(path) or self.folder.link_out(path):
            return
        new_path = self.folder.move_into(self._layout.set_aside, path)
        shown = self._config.roots.shown
        message = f"{shown(path)} is no longer an output, and had been changed; it is now {shown(new_path)}"
        self._config.workspace.notify(diagnostic("note", message))

    def private(self, folder: str) -> None:
        self.folder.remove_private(folder)
        self._tracker.wrote(folder)
