"""What a compile will read, by the word of the local preprocessor. A record only says what an earlier one read."""

from __future__ import annotations

import hashlib
import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from scons_ascend.engine.deps.races import Start
from scons_ascend.engine.deps.reads import Group, Reads
from scons_ascend.engine.job import Job
from scons_ascend.engine.remote.script import Layout
from scons_ascend.engine.remote.server import Unusable
from scons_ascend.files.tracker import FileTracker
from scons_ascend.formats.depfile import read_depfile
from scons_ascend.model import Tool
from scons_ascend.toolchain import identify
from scons_ascend.workspace.configuration import Configuration

#: The flags that ask for an object.
MODES = ("-c", "-dc")
#: What a preprocessor is expected to need.
_SCAN_MEMORY = 256 << 20


class Inputs(NamedTuple):
    #: The real paths in the depfile.
    read: list[str]
    #: The digest of each file that counts, by its portable path.
    files: dict[str, str]
    #: The digest of the preprocessed text.
    text: str


def scanning(argv: Sequence[str]) -> list[str]:
    """Turn a compile into a run of the preprocessor, with no line markers, as those hold paths."""
    return [part for word in argv for part in (("-E", "-P") if word in MODES else (word,))]


class Scanner:
    def __init__(self, config: Configuration, tracker: FileTracker, reads: Reads) -> None:
        self._config = config
        self._tracker = tracker
        self._reads = reads
        self._shared: dict[str, dict[str, str]] = {}
        self._programs: dict[Tool, dict[str, str]] = {}

    def scan(self, job: Job, argv: Sequence[str], start: Start) -> Inputs:
        """This leaves the step's depfile as a local compile would."""
        step, output = job.step, Path(job.path(job.step.outputs[0]))
        with job.admit(_SCAN_MEMORY):
            result = job.spawn(scanning(argv))
        read = read_depfile(job.path(step.depfiles[0]))
        text = hashlib.sha256(output.read_bytes()).hexdigest() if output.is_file() else ""
        output.unlink(missing_ok=True)
        if result.status or not read or not text:
            # The local compile will say what is wrong, if anything is.
            raise Unusable
        own, shared_id, shared, _ = self._reads.observe(step, read, start)
        if shared_id not in self._shared:
            self._shared[shared_id] = self._files_of(json.loads(shared))
        named = self._digests([self._config.roots.portable(path) for path in step.inputs])
        return Inputs(read, {**self._shared[shared_id], **self._files_of(own), **named}, text)

    def programs(self, tool: Tool) -> dict[str, str]:
        """Return the digests of the files that make up a compiler's identity."""
        if tool not in self._programs:
            with self._tracker.watch() as seen:
                identify.identify(tool.argv, self._config.environment, self._tracker, is_compiler=True)
            self._programs[tool] = self._digests([self._config.roots.portable(p) for p in self._tracker.paths_of(seen)])
        return self._programs[tool]

    def _files_of(self, group: Group) -> dict[str, str]:
        """A file that __has_include found is in no depfile, and the worker must find it too."""
        met = [hit for hits in group["found"].values() for hit in hits if hit]
        met += [path for path, exists in group["probed"].items() if exists]
        read = {path: digest or "" for path, digest in group["files"].items()}
        return {**self._digests([path for path in met if path not in read and Layout.is_sent(path)]), **read}

    def _digests(self, paths: Sequence[str]) -> dict[str, str]:
        real = self._config.roots.real
        return {path: self._tracker.digest(real(path)) or "" for path in paths if os.path.isfile(real(path))}
