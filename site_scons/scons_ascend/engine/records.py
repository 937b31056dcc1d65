"""What is known of a finished step. The same record vouches for a file in the build folder and one in the cache."""

from __future__ import annotations

import hashlib
import json
import os
import shlex
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from scons_ascend.engine.deps.reads import Group
from scons_ascend.files.io import digest_of, write_atomically
from scons_ascend.files.tracker import FileTracker
from scons_ascend.model import Step
from scons_ascend.workspace.configuration import Configuration

#: Raise this when the meaning of a record or a cache entry changes. Those of another format are then ignored.
FORMAT = 1
_MARK = b"scons-ascend %d " % FORMAT
_LINK_VARIABLES = ("LIBRARY_PATH", "LD_RUN_PATH")
_SHARED_VARIABLES = ("COMPILER_PATH", "GCC_EXEC_PREFIX", "CCC_OVERRIDE_OPTIONS")


class Fingerprint(NamedTuple):
    """Everything that is known to matter before a step runs, with portable paths."""

    tools: dict[str, str]
    arguments: list[str]
    variables: dict[str, str]
    inputs: dict[str, str | None]
    detail: dict[str, str]

    @property
    def key(self) -> str:
        return digest_of(FORMAT, self)


class Record(NamedTuple):
    fingerprint: Fingerprint
    reads: Group | None
    shared_id: str
    #: Each file that the step wrote, and its digest.
    outputs: dict[str, str]
    #: The roots whose real place ended up inside an output.
    pinned: dict[str, str]
    messages: str
    seconds: float
    peak_rss: int


def fingerprint(step: Step, config: Configuration, tracker: FileTracker, extra: Mapping[str, str]) -> Fingerprint:
    """``extra`` has the signatures of what a SConscript made the step depend on."""
    portable = config.roots.portable
    written = {path: f"<output {index}>" for index, path in enumerate((*step.outputs, *step.temps))}
    words = [word for command in step.commands for word in (os.path.basename(command.tool.argv[0]), *command.args)]
    tools = {os.path.basename(command.tool.argv[0]): command.tool.identity for command in step.commands}
    detail = {name: digest_of(value)[:16] for name, value in step.detail.items()}
    # This package's own code has a hand in what these steps write.
    if step.kind in ("scan", "link", "embed") or "launches" in step.detail:
        tools["scons-ascend"] = config.workspace.code
    if step.kind in ("scan", "link"):
        detail["file names"] = " ".join(map(os.path.basename, step.outputs))
    compiles, links = bool(step.search), not step.search and any(command.tool.version for command in step.commands)
    variables = {
        name: portable(value)
        for name, value in config.compiler_variables.items()
        if (compiles and name not in _LINK_VARIABLES) or (links and name in (*_LINK_VARIABLES, *_SHARED_VARIABLES))
    }
    return Fingerprint(
        tools,
        # A define is the user's text, even where it looks like a path.
        [written.get(word) or (word if word[:2] == "-D" else portable(word)) for word in words],
        variables,
        {**{portable(path): tracker.digest(path) for path in step.inputs}, **extra},
        detail,
    )


def differences(old: Fingerprint, new: Fingerprint, config: Configuration) -> Iterator[str]:
    """Yield a reason for each way in which two fingerprints differ. A step is stale if there is any."""
    yield from (f"the tool {name} changed" for name in _changed(old.tools, new.tools))
    if old.arguments != new.arguments:
        import difflib

        for _, a, b, c, d in difflib.SequenceMatcher(None, old.arguments, new.arguments, autojunk=False).get_opcodes():
            before, after = (shlex.join(map(config.roots.shown, w)) for w in (old.arguments[a:b], new.arguments[c:d]))
            if old.arguments[a:b] != new.arguments[c:d]:
                yield (
                    f"{before} became {after}"
                    if before and after
                    else f"{before or after} was {'added' if after else 'removed'}"
                )
    yield from (f"the variable {name} changed" for name in _changed(old.variables, new.variables))
    for path in _changed(old.inputs, new.inputs):
        how = (
            "is a new input" if path not in old.inputs else "changed" if path in new.inputs else "is no longer an input"
        )
        yield f"{config.roots.shown(path)} {how}"
    yield from (f"its {name} changed" for name in _changed(old.detail, new.detail))


def _changed(old: Mapping[str, Any], new: Mapping[str, Any]) -> list[str]:
    return [name for name in {**old, **new} if name not in old or name not in new or old[name] != new[name]]


def with_checksum(body: bytes) -> bytes:
    return b"%s%s\n%s" % (_MARK, hashlib.sha256(body).hexdigest().encode(), body)


def read_checksummed(path: str) -> bytes:
    """Return what was sealed. Raises OSError if there is no file, and ValueError if it is damaged or foreign."""
    with open(path, "rb") as file:
        head, body = file.readline(200), file.read()
    if head != b"%s%s\n" % (_MARK, hashlib.sha256(body).hexdigest().encode()):
        raise ValueError(path)
    return body


def encode(record: Record) -> bytes:
    return json.dumps(record).encode()


def decode(data: bytes) -> Record:
    first, *rest = json.loads(data)
    return Record(Fingerprint(*first), *rest)


class Records:
    """The records of one SoC and profile: a file for each step, written as it ends, in its target's folder."""

    def __init__(self, out: str) -> None:
        self._out = out
        self._loaded: dict[str, Record | None] = {}

    def path(self, step: Step) -> str:
        name = digest_of(step.outputs[0].removeprefix(self._out))[:16]
        return f"{self._out}/obj/{step.owner}/{name}.record"

    def get(self, step: Step) -> Record | None:
        return self.load(self.path(step))

    def load(self, path: str) -> Record | None:
        if path not in self._loaded:
            try:
                self._loaded[path] = decode(read_checksummed(path))
            except (OSError, ValueError):
                self._loaded[path] = None
        return self._loaded[path]

    def of_target(self, name: str) -> list[str]:
        folder = f"{self._out}/obj/{name}"
        names = os.listdir(folder) if os.path.isdir(folder) else []
        return [f"{folder}/{file}" for file in sorted(names) if file.endswith(".record")]

    def put(self, step: Step, record: Record) -> None:
        write_atomically(self.path(step), with_checksum(encode(record)))
        self._loaded[self.path(step)] = record

    def shared(self, shared_id: str) -> bytes:
        return read_checksummed(f"{self._out}/obj/.shared/{shared_id}")

    def put_shared(self, shared_id: str, data: bytes) -> None:
        try:
            self.shared(shared_id)
        except (OSError, ValueError):
            write_atomically(f"{self._out}/obj/.shared/{shared_id}", with_checksum(data))
