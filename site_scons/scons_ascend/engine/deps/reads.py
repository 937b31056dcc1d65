"""What a compiler read, and whether it would read the same again.

A depfile lists the files that were found. To notice a file that appears, the lookups that found them are kept too.
A group of reads is JSON data with portable paths:

    files   path -> digest
    found   included name -> the files of that name along the include path, as far as the search went;
            null stands for the end of the path
    probed  path -> whether it exists, for quoted names, which are first sought beside the file that names them

Each step has a group of its own and shares one, for the toolkit's and the system's headers, with many other steps.
"""

from __future__ import annotations

import hashlib
import json
import os
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from scons_ascend.engine.deps.lookups import ANYWHERE, Trace, head_of, hits_of
from scons_ascend.engine.deps.races import Start, StatSnapshot
from scons_ascend.files.io import digest_of
from scons_ascend.files.portable_paths import PortablePaths
from scons_ascend.files.tracker import FileTracker
from scons_ascend.formats.cxx.includes import Include, includes_in, names_in_macros
from scons_ascend.model import Step

Group = dict[str, dict[str, Any]]
_Read = Mapping[str, os.stat_result | None]


class Observation(NamedTuple):
    own: Group
    shared_id: str
    shared: bytes
    #: A file that changed while the step ran, so that the output cannot be vouched for.
    unstable: str


class _Shared(NamedTuple):
    """A shared group, and what a step's own group needs to know of it."""

    id: str
    data: bytes
    unclaimed: frozenset[str]
    #: The files that its lookups met, other than those that were read.
    passed: frozenset[str]
    #: The directives whose names macros compute, each with its folder.
    computed: frozenset[tuple[str, Include]]


class Reads:
    def __init__(self, tracker: FileTracker, roots: PortablePaths) -> None:
        self._tracker = tracker
        self._roots = roots
        self._includes: dict[str | None, list[Include]] = {}
        self._turn = threading.Lock()
        self._snapshots: dict[str, StatSnapshot] = {}
        folders = roots.folders
        self._own = tuple(f"{folders[name]}/" for name in ("project", "build") if name in folders)
        self._never_own = tuple(f"{folders[name]}/" for name in folders if name not in ("project", "build"))

    def changes(self, group: Group, search: Sequence[str]) -> Iterator[str]:
        """Yield each reason why a compiler would not read the same today."""
        yield from self._file_changes(group)
        yield from self._lookup_changes(group, search)

    def shared_changes(self, shared_id: str, load: Callable[[], Group], search: Sequence[str]) -> list[str]:
        """Like ``changes``, but worked out once for all the steps that share the group."""

        def files() -> tuple[list[str], frozenset[str]]:
            group = load()
            return list(self._file_changes(group)), frozenset(map(head_of, group["found"]))

        changed, heads = self._tracker.memoize(f"files {shared_id}", "", files)
        folders = self._folders_with(heads, search)
        key = f"lookups {shared_id} {digest_of(folders)}"
        return changed or self._tracker.memoize(key, "", lambda: list(self._lookup_changes(load(), folders)))

    def observe(self, step: Step, paths: Sequence[str], start: Start) -> Observation:
        """Record what a step read. ``paths`` are those of its depfiles."""
        # In turns, so that steps which end together do not each retrace the same headers.
        with self._turn:
            return self._observe(step, paths, start)

    def _observe(self, step: Step, paths: Sequence[str], start: Start) -> Observation:
        outside = [p for p in paths if p[0] == "/" and (p.startswith(self._never_own) or not p.startswith(self._own))]
        listed = hashlib.sha256(os.fsencode("\0".join(outside))).hexdigest()
        if not (snapshot := self._snapshots.get(listed)) or not snapshot.is_intact():
            snapshot = self._snapshots[listed] = StatSnapshot(outside, self._tracker.refresh)
        inside = sorted(set(paths) - snapshot.statuses.keys())
        read = {**snapshot.statuses, **{path: self._tracker.refresh(path) for path in inside}}

        def retrace() -> tuple[_Shared, Trace]:
            shared = self._shared(listed, list(snapshot.statuses), inside, read, step.search)
            return shared, self._own_trace(step, inside, read, shared)

        # What is remembered of a folder may be older than the step. A first go shows which folders matter.
        before = self._tracker.changes
        with self._tracker.watch() as seen:
            shared, trace = retrace()
        for name in seen - read.keys() - snapshot.surroundings.keys():
            snapshot.surroundings[name] = self._tracker.paths_of([name]) - snapshot.statuses.keys()
        for folder in {path for name in seen - read.keys() for path in snapshot.surroundings[name]}:
            self._tracker.refresh(folder)
        if self._tracker.changes != before:
            shared, trace = retrace()
        own = self._group(inside, trace)
        # This comes last, so that it covers the digests above.
        met = {*inside, *snapshot.witnesses, *(trace.present - snapshot.statuses.keys()), *shared.passed}
        return Observation(own, shared.id, shared.data, start.written_since(met) or start.removed_since(trace.tested))

    def _file_changes(self, group: Group) -> Iterator[str]:
        for path, digest in group["files"].items():
            if (now := self._tracker.digest(self._roots.real(path))) != digest:
                yield f"{self._roots.shown(path)} {'changed' if now else 'is gone'}"
        for path, existed in group["probed"].items():
            if self._tracker.is_file(self._roots.real(path)) != existed:
                yield f"{self._roots.shown(path)} {'is gone' if existed else 'appeared'}"

    def _lookup_changes(self, group: Group, search: Sequence[str]) -> Iterator[str]:
        for name, then in group["found"].items():
            now = [*map(self._roots.portable, hits_of(name, search, self._tracker)), None][: len(then)]
            if now != then:
                gone = [path for path in then if path and not os.path.isfile(self._roots.real(path))]
                new = [path for path in now if path and path not in then]
                how = "is gone" if gone else "appeared" if new else "is found in another way"
                yield f"{self._roots.shown((gone or new or [name])[0])} {how}"

    def _folders_with(self, heads: frozenset[str], search: Sequence[str]) -> list[str]:
        """Return the folders of an include path in which a name with one of these first parts could be found."""
        anywhere = not heads.isdisjoint(ANYWHERE)
        return [folder for folder in search if anywhere or not heads.isdisjoint(self._tracker.listing(folder))]

    def _shared(
        self, listed: str, outside: Sequence[str], inside: Sequence[str], read: _Read, search: Sequence[str]
    ) -> _Shared:
        """Retrace the headers from outside the project, once for all the steps whose own files leave them alone."""

        def asked() -> list[tuple[str, Include]]:
            # A name such as ../x.h ties the group to every folder of the path, so it must have led somewhere.
            bases = {"", *map(os.path.basename, outside)}
            return [
                (folder, one)
                for folder, one in self._directives(outside)
                if one.is_test or head_of(one.name) not in ANYWHERE or os.path.basename(one.name) in bases
            ]

        def name_parts() -> tuple[frozenset[str], frozenset[str]]:
            names = {
                one.name
                for folder, one in asked()
                if one.name and (one.is_next or not one.quoted or not self._tracker.is_file(f"{folder}/{one.name}"))
            }
            return frozenset(map(head_of, names)), frozenset(map(os.path.basename, names))

        def retrace() -> _Shared:
            trace = Trace(self._tracker, folders, {path: read[path] for path in (*outside, *borrowed)})
            directives = asked()
            for folder, one in directives:
                if one.name:
                    trace.follow(folder, one)
            data = json.dumps(self._group(outside, trace), sort_keys=True)
            unclaimed, passed = frozenset(outside) - trace.claimed, frozenset(trace.present).difference(outside)
            computed = frozenset((folder, one) for folder, one in directives if not one.name)
            return _Shared(digest_of(data), data.encode(), unclaimed, passed, computed)

        heads, bases = self._tracker.memoize(f"names {listed}", "", name_parts)
        folders = self._folders_with(heads, search)
        # The project's files that stand in for a header which those outside ask for.
        borrowed = [path for path in inside if os.path.basename(path) in bases]
        return self._tracker.memoize(f"group {listed} {digest_of(folders, borrowed)}", "", retrace)

    def _own_trace(self, step: Step, inside: Sequence[str], read: _Read, shared: _Shared) -> Trace:
        trace = Trace(self._tracker, step.search, read)
        directives = self._directives(inside)
        for folder, one in directives:
            if one.name:
                trace.follow(folder, one)
        arguments = {word for command in step.commands for word in command.args}
        given = {*step.inputs, *(word for word in arguments if word[:1] == "/")}
        # What no directive accounts for came by a computed name, or from the command line.
        rest = {*inside, *shared.unclaimed} - trace.claimed - given
        for name in sorted(_spellings(rest, step.search)):
            trace.follow("", Include(name, quoted=False))
        if computed := sorted({*shared.computed, *((folder, one) for folder, one in directives if not one.name)}):
            defines = "".join(f"#define {word.partition('=')[2]}\n" for word in arguments if "=" in word)
            texts = (os.fsencode(defines), *(self._tracker.read(path) or b"" for path in inside))
            guesses = {name for text in texts for name in names_in_macros(text)}
            names = guesses | _spellings({*rest, *inside} - given, step.search)
            for folder, one in computed:
                for name in sorted(guesses if one.is_test else names):
                    # Nothing says whether the name is quoted. A file beside this one settles the search only if so.
                    trace.follow(folder, one._replace(name=name))
                    trace.follow(folder, one._replace(name=name, quoted=False))
        return trace

    def _directives(self, paths: Iterable[str]) -> list[tuple[str, Include]]:
        """Return the distinct directives of some files, each with the folder of its file."""
        found: dict[tuple[str, Include], None] = {}
        for path in paths:
            if (includes := self._includes.get(self._tracker.digest(path))) is None:
                includes = includes_in(self._tracker.read(path) or b"")
                self._includes[self._tracker.digest(path)] = includes
            folder = os.path.dirname(path)
            found.update({(folder, include): None for include in includes})
        return list(found)

    def _group(self, files: Iterable[str], trace: Trace) -> Group:
        portable = self._roots.portable
        return {
            "files": {portable(path): self._tracker.digest(path) for path in (*files, *sorted(trace.aliases))},
            "found": {name: [hit and portable(hit) for hit in hits] for name, hits in sorted(trace.found.items())},
            "probed": dict(sorted((portable(path), exists) for path, exists in trace.probed.items())),
        }


def _spellings(paths: Iterable[str], search: Sequence[str]) -> set[str]:
    """Return the names by which files may have been found on the include path."""
    names: set[str] = set()
    for path in paths:
        names.update(path.removeprefix(f"{folder}/") for folder in search if path.startswith(f"{folder}/"))
        if path[0] == "/":
            # It may lie in one of the compiler's own folders, at any depth.
            parts = path.split("/")
            names.update("/".join(parts[-depth:]) for depth in range(1, min(len(parts), 4)))
        elif "." in search:
            names.add(path)
    return names
