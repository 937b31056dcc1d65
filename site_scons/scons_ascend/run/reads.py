"""What a compiler read, and whether it would read the same again.

A depfile lists the files that were found. To notice a file that appears, the lookups that found them are kept too.
A group of reads is JSON data with portable paths:

    files   path -> digest
    found   included name -> the files of that name along the include path, up to the one that was read
    probed  path -> whether it exists, for quoted names, which are first sought beside the file that names them

Each step has a group of its own and shares one, for the toolkit's and the system's headers, with many other steps.
"""

from __future__ import annotations

import json
import os
import re
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from scons_ascend.config.memory import Memory, digest_of
from scons_ascend.config.roots import Roots
from scons_ascend.model import Step

Group = dict[str, dict[str, Any]]

_DIRECTIVE = re.compile(
    rb'(?:#[ \t]*(?:include|include_next|import)|(__has_include)(?:_next)?[ \t]*\()[ \t]*(?:"([^"\n]+)"|<([^>\n]+)>|\w)'
)
_DEFINED_NAME = re.compile(rb'(?:define[ \t]+|-D)\w+[ \t=]+["<]?([\w./+-]+)')
_SECOND = 1_000_000_000


class Observation(NamedTuple):
    own: Group
    shared_id: str
    shared: bytes
    #: A file that changed while the step ran, so that the output cannot be vouched for.
    unstable: str


class _Mentions(NamedTuple):
    """The names that some files ask for, as far as they led to a file that was read."""

    names: frozenset[str]
    beside: frozenset[str]
    #: The read files that those names account for.
    claimed: frozenset[str]
    #: The folders of files that include or test a name that a macro computes.
    computing: frozenset[str]


class Reads:
    def __init__(self, memory: Memory, roots: Roots) -> None:
        self._memory = memory
        self._roots = roots
        self._directives: dict[str | None, list[tuple[bytes, bytes, bytes]]] = {}
        folders = roots.folders
        self._own = tuple(f"{folders[name]}/" for name in ("project", "build") if name in folders)
        self._never_own = tuple(f"{folders[name]}/" for name in ("cann", "scons-ascend") if name in folders)

    def changes(self, group: Group, search: Sequence[str]) -> Iterator[str]:
        yield from self._file_changes(group)
        yield from self._lookup_changes(group, search)

    def shared_changes(self, shared_id: str, load: Callable[[], Group], search: Sequence[str]) -> list[str]:
        """Like ``changes``, but worked out once for all the steps that share the group."""

        def files() -> tuple[list[str], frozenset[str]]:
            group = load()
            return list(self._file_changes(group)), _heads(group["found"])

        changed, heads = self._memory.recall(f"files {shared_id}", "", files)
        folders = self._folders_with(heads, search)
        key = f"lookups {shared_id} {digest_of(folders)}"
        return changed or self._memory.recall(key, "", lambda: list(self._lookup_changes(load(), folders)))

    def observe(self, step: Step, paths: Sequence[str], started: int) -> Observation:
        """Record what a step read. ``started`` is when it began, by the file system's clock."""
        outside = [p for p in paths if p[0] == "/" and (p.startswith(self._never_own) or not p.startswith(self._own))]
        inside = sorted(set(paths).difference(outside))
        unstable = self.unsettled(inside, started) or next((p for p in outside if not self._settled(p, started)), "")
        for folder in {*step.search, *(os.path.dirname(path) or "." for path in inside)}:
            self._memory.look(folder)

        listed = digest_of("\0".join(outside))
        theirs, heads = self._memory.recall(f"mentions {listed}", "", lambda: self._outside_mentions(outside))
        folders = self._folders_with(heads, step.search)

        def shared() -> tuple[str, bytes]:
            data = json.dumps(self._group(outside, theirs.names, theirs.beside, folders, outside), sort_keys=True)
            return digest_of(data), data.encode()

        ours = self._mentions(inside, paths, [word for command in step.commands for word in command.args])
        # What no #include line accounts for came by a computed name, or from the command line.
        rest = [path for path in {*paths} - theirs.claimed - ours.claimed if path not in step.inputs]
        guessed = {name for path in rest for name in _spellings(path, step.search)}
        beside = {os.path.join(folder, name) for folder in ours.computing for name in guessed}
        own = self._group(inside, ours.names | guessed, ours.beside | beside, step.search, paths)

        shadows = [
            os.path.join(f, n)
            for f in folders
            if f[0] != "/"
            for n in theirs.names
            if n.partition("/")[0] in self._memory.listing(f)
        ]
        present = [p for hits in own["found"].values() for p in hits] + [
            p for p, is_there in own["probed"].items() if is_there
        ]
        present = [*map(self._roots.real, present), *filter(self._memory.is_file, shadows)]
        unstable = unstable or next((path for path in present if not self._settled(path, started)), "")
        unstable = unstable or self._vanished_probe(inside, step, own, started)
        return Observation(own, *self._memory.recall(f"group {listed} {digest_of(folders)}", "", shared), unstable)

    def unsettled(self, paths: Collection[str], started: int) -> str:
        """Return a file that was written, or reached by another way, since ``started``."""
        for path in paths:
            if not self._settled(path, started):
                return path
        ways = {way for path in paths if not path.startswith(self._own[-1]) for way in _way_to(path)}
        for way in ways:
            status = os.lstat(way) if os.path.lexists(way) else None
            # Renaming a folder into place moves its ctime and not its mtime; writing in it moves both.
            is_new = status and _since(status.st_ctime_ns, started)
            if not status or (is_new and (os.path.islink(way) or status.st_ctime_ns != status.st_mtime_ns)):
                return way
        return ""

    def _settled(self, path: str, started: int) -> bool:
        status = self._memory.look(path)
        if status is None or status.st_ctime_ns < started:
            return status is not None
        was_just_built = status.st_ctime_ns == started and path.startswith(self._own[-1])
        return was_just_built or not _since(status.st_ctime_ns, started)

    def _vanished_probe(self, inside: Sequence[str], step: Step, own: Group, started: int) -> str:
        """A file that __has_include saw may be gone by now, and only its folder shows that."""
        for path in inside:
            for tests, quoted, angled in self._directives_of(path):
                name = os.fsdecode(quoted or angled)
                if not tests or not name or own["found"].get(name):
                    continue
                for folder in (os.path.dirname(path), *step.search):
                    candidate = os.path.join(folder, name)
                    status = self._memory.look(os.path.dirname(candidate) or ".")
                    if status and _since(status.st_mtime_ns, started) and not os.path.exists(candidate):
                        return candidate
        return ""

    def _file_changes(self, group: Group) -> Iterator[str]:
        for path, digest in group["files"].items():
            if (now := self._memory.digest(self._roots.real(path))) != digest:
                yield f"{self._roots.shown(path)} {'changed' if now else 'is gone'}"
        for path, existed in group["probed"].items():
            if self._memory.is_file(self._roots.real(path)) != existed:
                yield f"{self._roots.shown(path)} {'is gone' if existed else 'appeared'}"

    def _lookup_changes(self, group: Group, search: Sequence[str]) -> Iterator[str]:
        for name, then in group["found"].items():
            now = [self._roots.portable(path) for path in self._hits(name, search)][: len(then) or None]
            if now != then:
                new = [path for path in now if path not in then]
                gone = [path for path in then if not os.path.isfile(self._roots.real(path))]
                yield f"{self._roots.shown((gone or new or then)[0])} {'is gone' if gone or not new else 'appeared'}"

    def _hits(self, name: str, search: Sequence[str]) -> list[str]:
        head = name.partition("/")[0]
        listing = self._memory.listing
        paths = (os.path.join(folder, name) for folder in search if head in ("", ".", "..") or head in listing(folder))
        return [path.removeprefix("./") for path in paths if self._memory.is_file(path)]

    def _folders_with(self, heads: frozenset[str], search: Sequence[str]) -> list[str]:
        """Return the folders of an include path in which any of a group's names could be found."""
        anywhere = not heads.isdisjoint(("", ".", ".."))
        return [folder for folder in search if not heads.isdisjoint(self._memory.listing(folder)) or anywhere]

    def _group(
        self,
        files: Iterable[str],
        names: Iterable[str],
        beside: Iterable[str],
        search: Sequence[str],
        read: Sequence[str],
    ) -> Group:
        portable = self._roots.portable
        was_read = {*read}
        found = {}
        for name in sorted(names):
            hits = self._hits(name, search)
            last = max(
                (i for i, hit in enumerate(hits) if hit in was_read or os.path.normpath(hit) in was_read), default=0
            )
            found[name] = [portable(hit) for hit in hits[: last + 1]]
        return {
            "files": {portable(path): self._memory.digest(path) for path in files},
            "found": found,
            "probed": {portable(path): self._memory.is_file(path) for path in sorted(beside)},
        }

    def _outside_mentions(self, outside: Sequence[str]) -> tuple[_Mentions, frozenset[str]]:
        mentions = self._mentions(outside, outside, ())
        return mentions, _heads(mentions.names)

    def _mentions(self, files: Sequence[str], read: Sequence[str], arguments: Sequence[str]) -> _Mentions:
        asked = [(path, *directive) for path in files for directive in self._directives_of(path)]
        wanted = {os.fsdecode(quoted or angled).rpartition("/")[2] for _, _, quoted, angled in asked}
        by_base: dict[str, list[str]] = {}
        for path in read:
            if (base := path[path.rfind("/") + 1 :]) in wanted:
                by_base.setdefault(base, []).append(path)
        names, beside, claimed, computing = (set[str]() for _ in range(4))
        for path, tests, quoted, angled in asked:
            name, folder = os.fsdecode(quoted or angled), os.path.dirname(path)
            if not name:
                computing.add(folder)
                guesses = self._defined_names(files, arguments) if tests else []
                names.update(guesses)
                beside.update(os.path.join(folder, guess) for guess in guesses)
                continue
            candidates = by_base.get(name.rpartition("/")[2], [])
            near = os.path.normpath(os.path.join(folder, name))
            if quoted and not tests and (neighbours := [p for p in candidates if os.path.normpath(p) == near]):
                claimed.update(neighbours)
                continue
            tail = "/" + os.path.normpath(name).rpartition("../")[2]
            matches = [p for p in candidates if f"/{os.path.normpath(p)}".endswith(tail)]
            if matches or tests:
                claimed.update(matches)
                names.add(name)
                beside.update([os.path.join(folder, name)] if quoted else [])
        return _Mentions(frozenset(names), frozenset(beside), frozenset(claimed), frozenset(computing))

    def _defined_names(self, files: Sequence[str], arguments: Sequence[str]) -> list[str]:
        """Guess what __has_include(MACRO) may test: any macro value that looks like a file name."""
        texts = [os.fsencode("\n".join(arguments)), *(self._memory.read(path) or b"" for path in files)]
        return [
            os.fsdecode(n) for text in texts for n in _DEFINED_NAME.findall(text) if re.search(rb"\w\.[a-zA-Z]+$", n)
        ]

    def _directives_of(self, path: str) -> list[tuple[bytes, bytes, bytes]]:
        digest = self._memory.digest(path)
        if digest not in self._directives:
            self._directives[digest] = _DIRECTIVE.findall(self._memory.read(path) or b"")
        return self._directives[digest]


def _since(stamp: int, started: int) -> bool:
    """A stamp from the future comes from another machine's clock. A coarse one may hide a write in its second."""
    return (stamp > started or (stamp == started and stamp % _SECOND == 0)) and stamp < time.time_ns() + _SECOND


def _heads(names: Iterable[str]) -> frozenset[str]:
    return frozenset(name.partition("/")[0] for name in names)


def _spellings(path: str, search: Sequence[str]) -> list[str]:
    """Return the names under which a file may have been included."""
    inside = [path.removeprefix(f"{folder}/") for folder in search if path.startswith(f"{folder}/")]
    inside += [path] if "." in search and path[0] != "/" else []
    return inside or [os.path.basename(path)]


def _way_to(path: str) -> Iterator[str]:
    """Yield a file, and for one in the project the folders that lead to it."""
    yield path
    while path[0] != "/" and (path := os.path.dirname(path)) and os.path.basename(path) != "..":
        yield path
