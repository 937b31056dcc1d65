"""What may be deleted or overwritten. Outputs, 'scons -c', installs and the editor's files all ask here.

Nothing is written or removed through a link that leads out of the folder that is being worked in. Inside that folder,
a place is ours in one of three ways:

- A private folder, such as a target's intermediates, is ours with all that is in it.
- A path that a SConscript chose for an output is ours for as long as the project has that step, as in all of SCons.
- Any other file is ours only while it holds exactly what we wrote into it.
"""

from __future__ import annotations

import hashlib
import os
import shutil
import stat
from collections.abc import Collection, Mapping
from contextlib import suppress

from scons_ascend.errors import AscendError

_BLOCK_SIZE = 1 << 20


def content_digest(path: str) -> str | None:
    """Return the SHA-256 of the file that a path leads to now, or None if there is none to read."""
    if not os.path.isfile(path):
        return None
    hasher = hashlib.sha256()
    try:
        with open(path, "rb") as file:
            while block := file.read(_BLOCK_SIZE):
                hasher.update(block)
    except OSError:
        return None
    return hasher.hexdigest()


class Folder:
    """A folder that we write into, and that may hold other people's files too. It may itself be a link."""

    def __init__(self, root: str) -> None:
        self.root = os.path.abspath(root)
        self._inside = os.path.join(self.root, "")

    def link_out(self, path: str) -> str:
        """Return the link, among the folders of a path, that leads out of this folder. It is empty if none does.

        A path that is not spelled as one below this folder is a place that the user chose, and has no such link.
        """
        parent = os.path.dirname(os.path.abspath(path))
        while parent.startswith(self._inside) and parent != self.root:
            if os.path.islink(parent) and not self.surrounds(parent):
                return parent
            parent = os.path.dirname(parent)
        return ""

    def surrounds(self, path: str) -> bool:
        """Tell whether a path ends in this folder once all its links are followed."""
        real_root = os.path.realpath(self.root)
        return os.path.commonpath([real_root, os.path.realpath(path)]) == real_root

    def require_inside(self, path: str) -> None:
        """Refuse to write a file through a link that leads out."""
        if link := self.link_out(path):
            message = f"cannot write {path}: {link} is a link that leads out of {self.root}"
            raise AscendError(message, fix="Remove that link, or put a folder in its place.")

    def is_unchanged(self, path: str, digests: Collection[str]) -> bool:
        """Tell whether a file holds what we wrote, which is one of ``digests``. We write no links."""
        if not os.path.isfile(path) or os.path.islink(path) or self.link_out(path):
            return False
        return content_digest(path) in digests

    def remove_if_unchanged(self, path: str, digests: Collection[str]) -> None:
        if self.is_unchanged(path, digests):
            os.unlink(path)

    def remove_unchanged_below(self, folder: str, digests: Mapping[str, str]) -> None:
        """Take what we wrote out of a folder that we made. It stays only if it has other files too."""
        if self.link_out(folder) or os.path.islink(folder):
            return
        self.unlock(folder)
        for parent, _, names in os.walk(folder, topdown=False):
            for name in names:
                path = f"{parent}/{name}"
                if path in digests:
                    self.remove_if_unchanged(path, [digests[path]])
            if not os.listdir(parent):
                os.rmdir(parent)

    def move_into(self, folder: str, path: str) -> str:
        """Move a file or folder that is not ours to remove, under a name that is free. Return its new path."""
        plain_path = os.path.join(folder, os.path.basename(path))
        self.require_inside(plain_path)
        os.makedirs(folder, exist_ok=True)
        new_path = plain_path
        number = 0
        while os.path.lexists(new_path):
            number += 1
            new_path = f"{plain_path}.{number}"
        os.rename(path, new_path)
        return new_path

    def remove_file(self, path: str) -> None:
        """Remove whatever file is at a path that is ours."""
        if os.path.lexists(path) and not self.link_out(path):
            with suppress(FileNotFoundError, NotADirectoryError):
                os.unlink(path)

    def remove_private(self, folder: str) -> None:
        """Remove a private folder. Of a link, in it or in its place, only the link goes."""
        if self.link_out(folder) or not os.path.lexists(folder):
            return
        if not stat.S_ISDIR(os.lstat(folder).st_mode):
            os.unlink(folder)
            return
        try:
            shutil.rmtree(folder)
        except PermissionError:
            self.unlock(folder)
            shutil.rmtree(folder)

    def empty_private(self, folder: str) -> None:
        """Remove the files in a private folder. Raises OSError if it is a link, or has a folder in it."""
        if self.link_out(folder) or os.path.islink(folder):
            raise NotADirectoryError(folder)
        for name in os.listdir(folder):
            os.unlink(f"{folder}/{name}")

    def unlock(self, folder: str) -> None:
        """Give a folder that we made, and those in it, the permissions that it takes to empty them."""
        if self.link_out(folder) or os.path.islink(folder) or not os.path.isdir(folder):
            return
        pending = [folder]
        while pending:
            current = pending.pop()
            if not os.access(current, os.R_OK | os.W_OK | os.X_OK):
                os.chmod(current, os.lstat(current).st_mode | stat.S_IRWXU)
            with os.scandir(current) as entries:
                pending += [entry.path for entry in entries if entry.is_dir(follow_symlinks=False)]
