"""Telling whether a path is other than the last build saw it.

The file system's events only say when to look. They cannot decide, because they start only after a build has named its
inputs, and because a build's own writes cause events too.
"""

from __future__ import annotations

import os
from collections.abc import Iterable
from contextlib import suppress

from scons_ascend.cli.watching.project_files import is_scratch_name, possible_inputs
from scons_ascend.files.digests import ABSENT, UNTRUSTED, FileDigests, clock_tick, may_change_unseen, signature_of
from scons_ascend.files.looked_at import LookedAt


class WatchedPaths:
    def __init__(self, root: str) -> None:
        self._root = root
        self._build_folder = ""
        self._signatures: dict[str, int] = {}
        #: The digest of a file, where its signature cannot be trusted.
        self._digests: dict[str, str | None] = {}
        #: The names in each folder. The first build makes its build folder in the root, and that is no change.
        self._names: dict[str, set[str]] = {root: self._names_in(root)}

    @property
    def paths(self) -> Iterable[str]:
        return self._signatures.keys()

    def follow(self, looked_at: LookedAt, began_at: int, has_failed: bool) -> None:
        """Watch what a build has looked at. ``began_at`` is in nanoseconds."""
        self._build_folder = looked_at.build_folder or self._build_folder
        also_read = looked_at.also_read
        if has_failed:
            # A failed compile does not say which headers it read, and later steps have not looked at anything.
            also_read = [*also_read, *self._signatures, *possible_inputs(self._root, self._build_folder)]

        old_signatures = self._signatures
        self._signatures = {path: _signature_before(began_at, path) for path in also_read}
        for path, (signature, digest) in looked_at.looks.items():
            self._signatures[path] = signature
            if signature == UNTRUSTED:
                self._digests[path] = digest
        for path, signature in self._signatures.items():
            if signature != old_signatures.get(path) and os.path.isdir(path):
                self._remember_folder(path, signature)

    def take_changes(self, paths: Iterable[str]) -> list[str]:
        """Return those of some paths that are watched and have changed. Each change is returned once."""
        return [path for path in paths if path in self._signatures and self._take_change(path)]

    def _remember_folder(self, folder: str, seen_signature: int) -> None:
        """Remember a folder's names, if they are those that the build saw. Else the earlier ones serve, if any."""
        names = self._names_in(folder)
        if seen_signature == UNTRUSTED:
            is_as_seen = self._digests.get(folder) == FileDigests().digest(folder)
        else:
            is_as_seen = seen_signature == _current_signature(folder)
        if is_as_seen:
            self._names[folder] = names

    def _take_change(self, path: str) -> bool:
        old_signature = self._signatures[path]
        signature = _current_signature(path)
        if signature == old_signature != UNTRUSTED:
            return False
        self._signatures[path] = signature
        if os.path.isdir(path):
            return self._take_change_of_names(path)

        self._names.pop(path, None)
        old_digest = self._digests.get(path)
        self._digests[path] = FileDigests().digest(path)
        return old_signature != UNTRUSTED or self._digests[path] != old_digest

    def _take_change_of_names(self, folder: str) -> bool:
        old_names = self._names.get(folder)
        self._names[folder] = self._names_in(folder)
        if old_names is None:
            return True
        for name in old_names ^ self._names[folder]:
            leads_to_build_folder = f"{self._build_folder}/".startswith(f"{folder}/{name}/")
            if not leads_to_build_folder:
                return True
        return False

    @staticmethod
    def _names_in(folder: str) -> set[str]:
        with suppress(OSError):
            return {name for name in os.listdir(folder) if not is_scratch_name(name)}
        return set()


def _current_signature(path: str) -> int:
    try:
        status = os.stat(path)
    except OSError:
        return ABSENT
    if may_change_unseen(status):
        return UNTRUSTED
    return signature_of(status)


def _signature_before(moment: int, path: str) -> int:
    """Return the signature that a path had at a moment in the past, if it has kept that since."""
    try:
        status = os.stat(path)
    except OSError:
        return ABSENT
    if status.st_ctime_ns + clock_tick(status) > moment:
        return UNTRUSTED
    return signature_of(status)
