"""The builds of one run of pytest. Each target is built once, by whichever worker asks first."""

from __future__ import annotations

import fcntl
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from scons_ascend.cli.target_build import BuildFailed, build_target
from scons_ascend.files.io import digest_of, write_atomically
from scons_ascend.formats import run_file
from scons_ascend.formats.run_file import RunFile


class Build(NamedTuple):
    #: None if the build has failed.
    target: RunFile | None
    #: What SCons printed.
    log: str


class Builds:
    def __init__(self, shared_folder: Path, words: Mapping[str, str]) -> None:
        """All workers of the run have one ``shared_folder``, and no other run has it."""
        self._folder = shared_folder
        self._words = words
        self._folder.mkdir(exist_ok=True)

    def of(self, root: str, kind: str, name: str) -> Build:
        stem = self._folder / digest_of(root, kind, name)[:24]
        log_file = stem.with_suffix(".log")
        # It is written when the build has ended, and is empty if that failed.
        outcome_file = stem.with_suffix(".json")
        with open(stem.with_suffix(".lock"), "wb") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not outcome_file.exists():
                write_atomically(str(outcome_file), self._build(root, kind, name, log_file))
        outcome = outcome_file.read_bytes()
        return Build(run_file.decode(outcome) if outcome else None, log_file.read_text("utf-8", "replace"))

    def _build(self, root: str, kind: str, name: str, log_file: Path) -> bytes:
        with open(log_file, "wb") as log:
            try:
                return build_target(root, kind, name, self._words, log).encode()
            except BuildFailed:
                return b""
