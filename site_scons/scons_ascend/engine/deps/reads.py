"""What a compiler or a linker read, and whether it would read the same again.

A depfile lists the files that were found. To notice a file that appears, the lookups that found them are kept too.
A group of reads is JSON data with portable paths:

    files   path -> digest
    found   included name -> the files of that name along the include path, as far as the search went;
            null stands for the end of the path
    probed  path -> whether it exists, for quoted names, which are first sought beside the file that names them,
            and for the places where a linker seeks a library before it finds one

Each step has a group of its own and shares one, for the toolkit's and the system's headers, with many other steps.
"""

import hashlib
import json
import os
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from scons_ascend.engine.deps.libraries import places_tried
from scons_ascend.engine.deps.lookups import files_named, first_part, folders_with
from scons_ascend.engine.deps.races import Start, StatSnapshot
from scons_ascend.engine.deps.tracing import Group, StepFiles, Tracer
from scons_ascend.engine.step import Step
from scons_ascend.files.io import digest_of
from scons_ascend.files.portable_paths import PortablePaths
from scons_ascend.files.tracker import FileTracker
from scons_ascend.formats import thin_archive

__all__ = ["Group", "Observation", "Reads"]


class Observation(NamedTuple):
    own: Group
    shared_id: str
    shared: bytes
    #: A file that changed while the step ran, so that the output cannot be trusted.
    unstable: str


class Reads:
    def __init__(self, tracker: FileTracker, roots: PortablePaths) -> None:
        self._tracker = tracker
        self._roots = roots
        self._tracer = Tracer(tracker, roots)
        self._lock = threading.Lock()
        self._snapshots: dict[str, StatSnapshot] = {}
        self._external_files: set[str] = set()
        own_folders = []
        external_folders = []
        for name, folder in roots.folders.items():
            if name in ("project", "build"):
                own_folders.append(f"{folder}/")
            else:
                external_folders.append(f"{folder}/")
        self._own_folders = tuple(own_folders)
        self._external_folders = tuple(external_folders)

    def changes(self, group: Group, search: Sequence[str]) -> Iterator[str]:
        """Yield each reason why a compiler would not read the same today."""
        yield from self._file_changes(group)
        yield from self._lookup_changes(group, search)

    def shared_changes(self, shared_id: str, load: Callable[[], Group], search: Sequence[str]) -> list[str]:
        """Like ``changes``, but worked out once for all the steps that share the group."""

        def check_files() -> tuple[list[str], frozenset[str]]:
            group = load()
            return list(self._file_changes(group)), frozenset(map(first_part, group["found"]))

        changed, first_parts = self._tracker.memoize(f"files {shared_id}", "", check_files)
        folders = folders_with(first_parts, search, self._tracker)
        if changed:
            return changed
        key = f"lookups {shared_id} {digest_of(folders)}"
        return self._tracker.memoize(key, "", lambda: list(self._lookup_changes(load(), folders)))

    def observe(self, step: Step, paths: Sequence[str], start: Start) -> Observation:
        """Record what a step read. ``paths`` are those of its depfiles."""
        end = time.monotonic_ns()
        # One step at a time, so that steps which end together do not each trace the same headers.
        with self._lock:
            return self._observe(step, paths, start, end)

    def observe_link(self, step: Step, paths: Sequence[str], start: Start) -> Observation:
        """Record what a link read besides its inputs, and where it would have found a library sooner."""
        inputs = set(step.inputs)
        files = [path for path in paths if path not in inputs]
        for path in paths:
            if path.endswith(".a"):
                files += thin_archive.member_paths(path)
        tried = places_tried(paths, step.library_search)
        for path in (*files, *{os.path.dirname(place) or "." for place in tried}):
            self._tracker.refresh(path)

        own: Group = {"files": {}, "found": {}, "probed": {}}
        shared: Group = {"files": {}, "found": {}, "probed": {}}
        for path in files:
            group = shared if self._is_external(path) else own
            group["files"][self._roots.portable(path)] = self._tracker.digest(path)
        passed_over = []
        for path in tried:
            group = shared if self._is_external(path) else own
            exists = self._tracker.is_file(path)
            group["probed"][self._roots.portable(path)] = exists
            if exists:
                passed_over.append(path)

        data = json.dumps(shared, sort_keys=True)
        return Observation(own, digest_of(data), data.encode(), start.written_since([*files, *passed_over]))

    def _observe(self, step: Step, paths: Sequence[str], start: Start, end: int) -> Observation:
        files = self._step_files(paths, end)
        snapshot = self._snapshots[files.external_key]

        # What the tracker knows of a folder may be older than the step. A first trace shows which folders matter.
        changes_before = self._tracker.changes
        with self._tracker.watch() as seen:
            shared = self._tracer.shared_group(files, step.search)
            trace = self._tracer.own_trace(step, files, shared)
        self._refresh_inputs([name for name in seen if name not in files.statuses], snapshot)
        if self._tracker.changes != changes_before:
            shared = self._tracer.shared_group(files, step.search)
            trace = self._tracer.own_trace(step, files, shared)
        unlisted = sorted(trace.unlisted)
        for path in unlisted:
            self._tracker.refresh(path)
        own = self._tracer.group([*files.own, *unlisted], trace)

        # This comes last, so that it covers the digests above.
        met = {path for path in trace.present if path not in snapshot.statuses}
        met.update(files.own, unlisted, snapshot.representatives, shared.passed)
        unstable = start.written_since(met) or start.removed_since(trace.tested)
        return Observation(own, shared.id, shared.data, unstable)

    def _step_files(self, paths: Sequence[str], end: int) -> StepFiles:
        """Part a step's own files from the external ones, and bring the status of each up to date."""
        # Steps share hundreds of external files, so only the paths that are new to this build are sorted out.
        own = []
        for path in sorted(set(paths) - self._external_files):
            if self._is_external(path):
                self._external_files.add(path)
            else:
                own.append(path)
        external = [path for path in paths if path in self._external_files]
        key = hashlib.sha256(os.fsencode("\0".join(external))).hexdigest()
        snapshot = self._snapshots.get(key)
        if snapshot is None or not snapshot.held_after(end):
            snapshot = StatSnapshot(external, self._tracker.refresh)
            self._snapshots[key] = snapshot
        statuses = snapshot.statuses.copy()
        for path in own:
            statuses[path] = self._tracker.refresh(path)
        return StepFiles(own, external, key, statuses)

    def _is_external(self, path: str) -> bool:
        # A toolkit may lie inside the project.
        if path.startswith(self._external_folders):
            return True
        return path.startswith("/") and not path.startswith(self._own_folders)

    def _refresh_inputs(self, seen: Iterable[str], snapshot: StatSnapshot) -> None:
        """Look again at the paths and answers that a trace used, except for the files of the snapshot."""
        paths: set[str] = set()
        for name in seen:
            if name not in snapshot.other_inputs:
                snapshot.other_inputs[name] = self._tracker.paths_of([name]).difference(snapshot.statuses)
            paths |= snapshot.other_inputs[name]
        for path in paths:
            self._tracker.refresh(path)

    def _file_changes(self, group: Group) -> Iterator[str]:
        for path, old_digest in group["files"].items():
            digest = self._tracker.digest(self._roots.real(path))
            if digest != old_digest:
                change = "changed" if digest else "is gone"
                yield f"{self._roots.shown(path)} {change}"
        for path, existed in group["probed"].items():
            if self._tracker.is_file(self._roots.real(path)) != existed:
                change = "is gone" if existed else "appeared"
                yield f"{self._roots.shown(path)} {change}"

    def _lookup_changes(self, group: Group, search: Sequence[str]) -> Iterator[str]:
        for name, old_hits in group["found"].items():
            all_hits = [*map(self._roots.portable, files_named(name, search, self._tracker)), None]
            hits = all_hits[: len(old_hits)]
            if hits != old_hits:
                yield self._describe_change(name, old_hits, hits)

    def _describe_change(self, name: str, old_hits: Sequence[str | None], hits: Sequence[str | None]) -> str:
        for path in old_hits:
            if path and not os.path.isfile(self._roots.real(path)):
                return f"{self._roots.shown(path)} is gone"
        for path in hits:
            if path and path not in old_hits:
                return f"{self._roots.shown(path)} appeared"
        return f"{self._roots.shown(name)} is found in another way"
