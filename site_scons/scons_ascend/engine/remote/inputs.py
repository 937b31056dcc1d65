"""Asking the local preprocessor what a compile will read. A record only says what an earlier compile read."""

from __future__ import annotations

import hashlib
import json
import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from scons_ascend.engine.deps.races import Start
from scons_ascend.engine.deps.reads import Group, Reads
from scons_ascend.engine.job import Job
from scons_ascend.engine.remote.failures import Unusable
from scons_ascend.engine.remote.worker_layout import is_sent
from scons_ascend.files.tracker import FileTracker
from scons_ascend.formats.depfile import read_depfile
from scons_ascend.model import Tool
from scons_ascend.toolchain.identify import identify
from scons_ascend.workspace.configuration import Configuration

#: The flags that ask a compiler for an object.
OBJECT_FLAGS = ("-c", "-dc")
#: The memory, in bytes, that a preprocessor is expected to need.
_PREPROCESSOR_RSS = 256 << 20


class CompileInputs(NamedTuple):
    #: The real paths in the preprocessor's depfile.
    depfile_paths: list[str]
    #: The digest of each source and header, by its portable path.
    sources: dict[str, str]
    #: The digest of each file that belongs to the compiler, by its portable path.
    programs: dict[str, str]
    preprocessed_digest: str


def preprocessor_argv(compile_argv: Sequence[str]) -> list[str]:
    """Turn a compile into a run of the preprocessor. It writes no line markers, because those hold paths."""
    argv = []
    for argument in compile_argv:
        if argument in OBJECT_FLAGS:
            argv += ["-E", "-P"]
        else:
            argv.append(argument)
    return argv


class Scanner:
    """Serves all steps of one SoC and profile. They share their roots, but each job brings its own environment."""

    def __init__(self, config: Configuration, tracker: FileTracker, reads: Reads) -> None:
        self._roots = config.roots
        self._tracker = tracker
        self._reads = reads
        self._sources_by_shared_id: dict[str, dict[str, str]] = {}
        self._programs: dict[tuple[Tool, Configuration], dict[str, str]] = {}

    def scan(self, job: Job, tool: Tool, argv: Sequence[str], start: Start) -> CompileInputs:
        """This also writes the step's depfile, as a local compile would."""
        step = job.step
        with job.admit(_PREPROCESSOR_RSS):
            result = job.spawn(preprocessor_argv(argv))
        depfile_paths = read_depfile(job.path(step.depfiles[0]))
        preprocessed = Path(job.path(step.main_output))
        preprocessed_digest = ""
        if preprocessed.is_file():
            preprocessed_digest = hashlib.sha256(preprocessed.read_bytes()).hexdigest()
            preprocessed.unlink()
        if result.status != 0 or not depfile_paths or not preprocessed_digest:
            # The local compile will say what is wrong, if anything is.
            raise Unusable

        observed = self._reads.observe(step, depfile_paths, start)
        if observed.shared_id not in self._sources_by_shared_id:
            self._sources_by_shared_id[observed.shared_id] = self._sources_in(json.loads(observed.shared))
        sources = {
            **self._sources_by_shared_id[observed.shared_id],
            **self._sources_in(observed.own),
            **self._digests(map(self._roots.portable, step.inputs)),
        }
        return CompileInputs(
            depfile_paths=depfile_paths,
            sources=sources,
            programs=self._programs_of(tool, job.config),
            preprocessed_digest=preprocessed_digest,
        )

    def _programs_of(self, tool: Tool, config: Configuration) -> dict[str, str]:
        """Find the files that make up a compiler's identity. The environment decides which helpers it runs."""
        key = (tool, config)
        if key not in self._programs:
            with self._tracker.watch() as seen:
                identify(tool.argv, config.environment, self._tracker, is_compiler=True)
            paths = self._tracker.paths_of(seen)
            self._programs[key] = self._digests(map(self._roots.portable, paths))
        return self._programs[key]

    def _sources_in(self, group: Group) -> dict[str, str]:
        # A file that __has_include found is in no depfile, but the worker must find it too.
        found = []
        for hits in group["found"].values():
            found += [path for path in hits if path]
        for path, exists in group["probed"].items():
            if exists:
                found.append(path)
        found_but_not_read = [path for path in found if path not in group["files"] and is_sent(path)]

        sources = self._digests(found_but_not_read)
        for path, digest in group["files"].items():
            sources[path] = digest or ""
        return sources

    def _digests(self, portable_paths: Iterable[str]) -> dict[str, str]:
        """Paths that name no file are left out."""
        digests = {}
        for path in portable_paths:
            real_path = self._roots.real(path)
            if os.path.isfile(real_path):
                digests[path] = self._tracker.digest(real_path) or ""
        return digests
