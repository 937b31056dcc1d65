"""Turning the list of files that a compiler read into groups of reads. reads.py describes a group."""

import codecs
import json
import os
from collections.abc import Collection, Iterable, Sequence
from typing import Any, NamedTuple

from scons_ascend.engine.deps.lookups import LEAVES_FOLDER, ReadFiles, Trace, first_part, folders_with, possible_names
from scons_ascend.engine.deps.unlisted import AssemblerReads, follow_precompiled_flag, follow_precompiled_header
from scons_ascend.engine.step import Step
from scons_ascend.files.io import digest_of
from scons_ascend.files.portable_paths import PortablePaths
from scons_ascend.files.tracker import FileTracker
from scons_ascend.formats.cxx.includes import Include, includes_in, names_in_macros
from scons_ascend.formats.cxx.lexer import Source

Group = dict[str, dict[str, Any]]
#: An include, after the folder of the file that has it.
_Lookup = tuple[str, Include]


class StepFiles(NamedTuple):
    """The files that one step read."""

    #: Those of the project and the build folder.
    own: list[str]
    #: Those of the toolkit and the system, and a hash of their paths.
    external: list[str]
    external_key: str
    statuses: ReadFiles


class SharedGroup(NamedTuple):
    """The group of a step's external files, and what the step's own group needs to know of it."""

    id: str
    data: bytes
    #: The external files that no include in an external file accounts for.
    unexplained: frozenset[str]
    #: The files that its lookups met, other than those that were read.
    passed: frozenset[str]
    #: The includes whose names macros compute.
    computed: frozenset[_Lookup]


class Tracer:
    def __init__(self, tracker: FileTracker, roots: PortablePaths) -> None:
        self._tracker = tracker
        self._roots = roots
        self._includes_by_digest: dict[str | None, list[Include]] = {}
        self._assembler_reads = AssemblerReads(tracker)

    def shared_group(self, files: StepFiles, search: Sequence[str]) -> SharedGroup:
        """Trace the external files, once for all the steps whose own files do not change what those include."""
        first_parts, base_names = self._tracker.memoize(
            f"names {files.external_key}", "", lambda: self._searched_names(files.external)
        )
        folders = folders_with(first_parts, search, self._tracker)
        # An external file may ask for a header that the project has.
        overrides = [path for path in files.own if os.path.basename(path) in base_names]
        key = f"group {files.external_key} {digest_of(folders, overrides)}"
        return self._tracker.memoize(key, "", lambda: self._trace_external(files, folders, overrides))

    def own_trace(self, step: Step, files: StepFiles, shared: SharedGroup) -> Trace:
        trace = Trace(self._tracker, step.search, files.statuses)
        computed = shared.computed | _follow_named(trace, self._lookups(files.own))

        arguments: set[str] = set()
        for command in step.commands:
            arguments.update(command.args)
        given = {word for word in arguments if word.startswith("/")}
        given.update(step.inputs)

        # What no directive accounts for came by a computed name, or from the command line.
        unexplained = {*files.own, *shared.unexplained} - trace.explained - given
        for name in sorted(possible_names(unexplained, step.search)):
            trace.follow("", Include(name, quoted=False))
        if computed:
            macro_names = self._names_in_macros(files.own, arguments)
            read_names = possible_names(unexplained.union(files.own) - given, step.search)
            _follow_computed(trace, computed, macro_names, read_names)
        self._follow_unlisted(trace, step, files)
        return trace

    def group(self, paths: Iterable[str], trace: Trace) -> Group:
        portable = self._roots.portable
        digests = {}
        for path in (*paths, *sorted(trace.aliases)):
            digests[portable(path)] = self._tracker.digest(path)
        found = {}
        for name, hits in sorted(trace.found.items()):
            found[name] = [hit and portable(hit) for hit in hits]
        probed = {portable(path): exists for path, exists in trace.probed.items()}
        return {"files": digests, "found": found, "probed": dict(sorted(probed.items()))}

    def _follow_unlisted(self, trace: Trace, step: Step, files: StepFiles) -> None:
        self._assembler_reads.follow(trace, files.own)
        for source in set(files.own).intersection(step.inputs):
            follow_precompiled_header(trace, source, self._includes(source))
        for command in step.commands:
            follow_precompiled_flag(trace, command.args, self._roots)

    def _trace_external(self, files: StepFiles, search: Sequence[str], overrides: Sequence[str]) -> SharedGroup:
        statuses = {path: files.statuses[path] for path in (*files.external, *overrides)}
        trace = Trace(self._tracker, search, statuses)
        computed = _follow_named(trace, self._external_lookups(files.external))
        data = json.dumps(self.group(files.external, trace), sort_keys=True)
        return SharedGroup(
            id=digest_of(data),
            data=data.encode(),
            unexplained=frozenset(files.external) - trace.explained,
            passed=frozenset(trace.present).difference(files.external),
            computed=computed,
        )

    def _searched_names(self, external: Sequence[str]) -> tuple[frozenset[str], frozenset[str]]:
        """Return the first parts and the base names of all that external files seek along the include path."""
        names = set()
        for folder, include in self._external_lookups(external):
            if include.name and not self._ends_beside(folder, include):
                names.add(include.name)
        return frozenset(map(first_part, names)), frozenset(map(os.path.basename, names))

    def _ends_beside(self, folder: str, include: Include) -> bool:
        """Tell whether a lookup ends in the folder of the file that has it."""
        return include.quoted and not include.is_next and self._tracker.is_file(f"{folder}/{include.name}")

    def _external_lookups(self, external: Sequence[str]) -> list[_Lookup]:
        base_names = set(map(os.path.basename, external))
        lookups = []
        for folder, include in self._lookups(external):
            # A name such as ../x.h ties the group to every folder of the path, so it counts only if it led to a file.
            leaves_folder = bool(include.name) and first_part(include.name) in LEAVES_FOLDER
            if include.is_test or not leaves_folder or os.path.basename(include.name) in base_names:
                lookups.append((folder, include))
        return lookups

    def _lookups(self, paths: Iterable[str]) -> list[_Lookup]:
        """Return the distinct includes of some files."""
        found: dict[_Lookup, None] = {}
        for path in paths:
            folder = os.path.dirname(path)
            for include in self._includes(path):
                found[folder, include] = None
        return list(found)

    def _includes(self, path: str) -> list[Include]:
        includes = self._includes_by_digest.get(self._tracker.digest(path))
        if includes is None:
            includes = includes_in(self._source(path))
            # Reading the file may have corrected its digest.
            self._includes_by_digest[self._tracker.digest(path)] = includes
        return includes

    def _names_in_macros(self, paths: Iterable[str], arguments: Iterable[str]) -> set[str]:
        """Return what looks like a file name in the macros of some files and of a command line."""
        names = set()
        for word in arguments:
            if value := word.partition("=")[2]:
                names |= names_in_macros(Source(f"#define {value}"))
        for path in paths:
            names |= names_in_macros(self._source(path))
        return names

    def _source(self, path: str) -> Source:
        data = self._tracker.read(path) or b""
        # The compiler hands the bytes of a name to the file system as they are.
        return Source.from_file(os.fsdecode(data.removeprefix(codecs.BOM_UTF8)))


def _follow_named(trace: Trace, lookups: Iterable[_Lookup]) -> frozenset[_Lookup]:
    """Follow the includes whose names are known, and return the others."""
    computed = set()
    for folder, include in lookups:
        if include.name:
            trace.follow(folder, include)
        else:
            computed.add((folder, Include("", is_test=include.is_test, is_next=include.is_next)))
    return frozenset(computed)


def _follow_computed(trace: Trace, lookups: Collection[_Lookup], macro_names: set[str], read_names: set[str]) -> None:
    """Follow each computed include under every name that it may have had."""
    for folder, include in sorted(lookups):
        names = macro_names if include.is_test else macro_names | read_names
        for name in sorted(names):
            # Nothing says whether the name is quoted. A file beside this one ends the search only if it is.
            trace.follow(folder, include._replace(name=name, quoted=True))
            trace.follow(folder, include._replace(name=name, quoted=False))
