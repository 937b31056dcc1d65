"""Removing the outputs of one SoC and profile, as far as ownership allows, and telling the file tracker."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable, Mapping

from scons_ascend.engine.records import Records
from scons_ascend.errors import diagnostic
from scons_ascend.files.ownership import Folder
from scons_ascend.files.tracker import FileTracker
from scons_ascend.workspace.configuration import Configuration


class Remover:
    """Each method raises OSError if something that it may remove cannot be removed."""

    def __init__(self, config: Configuration, tracker: FileTracker, records: Records) -> None:
        self.folder = Folder(config.layout.root)
        self._config = config
        self._layout = config.layout
        self._tracker = tracker
        self._records = records

    def planned(self, paths: Iterable[str], output_folder: str, record_files: Collection[str]) -> None:
        """Clear the places of outputs that the project has. The records tell what we have put there."""
        digests = self._records.outputs_of(record_files, self._config.roots)
        if output_folder:
            self._clear_folder(output_folder, digests)
        has_unreadable_record = self._records.has_unreadable(record_files)
        for path in paths:
            if not self._layout.is_public(path) or (has_unreadable_record and path not in digests):
                self.ours(path)
            elif not os.path.isdir(path):
                self._remove_or_set_aside(path, digests.get(path, ""))

    def recorded(self, digests: Mapping[str, str]) -> None:
        """Remove some outputs that no step writes any more. ``digests`` are those of their records."""
        for path, digest in digests.items():
            if self._layout.private_owner(path):
                self.ours(path)
            else:
                self._remove_or_set_aside(path, digest)

    def ours(self, path: str) -> None:
        """Remove a file that is ours whatever it holds."""
        self.folder.remove_file(path)
        self._tracker.wrote(path)

    def private(self, folder: str) -> None:
        self.folder.remove_private(folder)
        self._tracker.wrote(folder)

    def _clear_folder(self, folder: str, digests: Mapping[str, str]) -> None:
        if self._layout.private_owner(folder):
            self.private(folder)
            return
        self.folder.remove_unchanged_below(folder, digests)
        self._set_aside(folder)
        for path in (folder, *digests):
            self._tracker.wrote(path)

    def _remove_or_set_aside(self, path: str, digest: str) -> None:
        self.folder.remove_if_unchanged(path, [digest])
        if os.path.lexists(path):
            self.folder.remove_if_unchanged(path, self._digests_of_skipped_targets(path))
        self._set_aside(path)
        self._tracker.wrote(path)

    def _digests_of_skipped_targets(self, path: str) -> list[str]:
        """Targets that are never built together may write the same file."""
        config = self._config
        digests = []
        for target in config.workspace.project.targets():
            if path in config.products(target) and not config.builds(target):
                written = self._records.outputs_of(self._records.files_of_target(target.name), config.roots)
                digests.append(written.get(path, ""))
        return digests

    def _set_aside(self, path: str) -> None:
        """What is left is someone's work. Among the public outputs it would be included, linked or installed."""
        if not self._layout.holds(path) or not os.path.lexists(path) or self.folder.link_out(path):
            return
        new_path = self.folder.move_into(self._layout.set_aside, path)
        shown = self._config.roots.shown
        message = f"{shown(path)} held something that no build is known to have written; it is now {shown(new_path)}"
        self._config.workspace.notify(diagnostic("note", message))
