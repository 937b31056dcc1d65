"""Sleeping until a watched path changes."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress

import watchfiles

from scons_ascend.cli.watching.watched_paths import WatchedPaths
from scons_ascend.errors import AscendError

#: Events count as one save until this long passes with none. Saving can take an editor several steps.
_QUIET_MILLISECONDS = 10


def wait_for_changes(watched: WatchedPaths, root: str) -> list[str]:
    """Return some paths that have changed. There is at least one."""
    while True:
        # A folder may vanish before its watch is set.
        with suppress(FileNotFoundError):
            for touched in _events_in(_folders_to_watch(watched.paths, root)):
                # The paths that events name are tried first, because looking at all of them takes longer.
                parents = dict.fromkeys(map(os.path.dirname, touched))
                changes = watched.take_changes([*touched, *parents]) or watched.take_changes(watched.paths)
                if changes:
                    return changes
                if any(map(os.path.isdir, touched)):
                    # A path that does not exist yet may come to lie in this folder.
                    break


def _events_in(folders: set[str]) -> Iterator[list[str]]:
    """Yield no path as soon as the folders are watched, and then the paths of each burst of events."""
    bursts = watchfiles.watch(
        *folders,
        watch_filter=None,
        recursive=False,
        step=_QUIET_MILLISECONDS,
        rust_timeout=_QUIET_MILLISECONDS,
        yield_on_timeout=True,
        ignore_permission_denied=True,
    )
    try:
        next(bursts)
    except FileNotFoundError:
        raise
    except OSError as error:
        fix = "Raise the sysctl fs.inotify.max_user_watches, or set WATCHFILES_FORCE_POLLING=1."
        raise AscendError(f"cannot watch {len(folders):,} folders: {error}", fix=fix) from None
    yield []
    for burst in filter(None, bursts):
        yield sorted({path for _, path in burst})


def _folders_to_watch(paths: Iterable[str], root: str) -> set[str]:
    wanted = {root}
    for path in paths:
        wanted.add(os.path.dirname(path))
        if os.path.islink(path):
            wanted.add(os.path.dirname(os.path.realpath(path)))
        if os.path.isdir(path):
            wanted.add(path)

    folders = set()
    for folder in wanted:
        while not os.path.isdir(folder):
            folder = os.path.dirname(folder)
        folders.add(folder)
        # Only its parent hears that a link to a folder has been replaced.
        while folder.startswith(f"{root}/"):
            folder = os.path.dirname(folder)
            folders.add(folder)
    return folders
