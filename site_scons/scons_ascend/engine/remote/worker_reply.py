"""Downloading what a worker made of a compile, and checking it before anything is written."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import Any, NamedTuple

from scons_ascend.engine.cache import Blob
from scons_ascend.engine.job import CHILD_KILLED
from scons_ascend.engine.remote.compile_action import RemoteCompile
from scons_ascend.engine.remote.content_store import ContentStore
from scons_ascend.engine.remote.failures import Unusable
from scons_ascend.engine.remote.protocol import Digest
from scons_ascend.engine.remote.script import DIFFERENCE_FILE, LOG_FILE, ROOTS_FILE, parse_roots
from scons_ascend.engine.remote.worker_layout import TOP
from scons_ascend.files.portable_paths import PortablePaths
from scons_ascend.formats.depfile import read_depfile

#: Our preprocessor found every header. So these errors are the worker's, or are about a file that only the
#: assembler reads.
_WORKER_ERROR = re.compile(r"No such file or directory|file not found|Could not find incbin|No space left on device")
#: From this status on, a shell reports that a program could not start or was killed.
_FIRST_SHELL_STATUS = 126


class WorkerReply(NamedTuple):
    status: int
    #: The output files, by their paths in the input root.
    files: dict[str, Blob]
    #: What the shell or the sandbox printed.
    stderr: bytes


def download_reply(result: Any, work: RemoteCompile, store: ContentStore) -> WorkerReply:
    """Download an ActionResult's files into memory. A path from the server never names a local file."""
    digests = {}
    for file in result.output_files:
        if file.path not in work.outputs:
            raise Unusable(f"the server sent {file.path}, which is no output of the step")
        digests[file.path] = Digest.from_message(file.digest)
    wanted = list(digests.values())
    stderr_digest = Digest.from_message(result.stderr_digest)
    if stderr_digest.size:
        wanted.append(stderr_digest)
    contents = store.download(wanted)

    files = {}
    for file in result.output_files:
        files[file.path] = Blob(data=contents[digests[file.path]], executable=file.is_executable)
    stderr = result.stderr_raw
    if stderr_digest.size:
        stderr = contents[stderr_digest]
    return WorkerReply(status=result.exit_code, files=files, stderr=stderr)


def accept_reply(reply: WorkerReply, work: RemoteCompile) -> str:
    """Check a reply and write its object. Return what the compiler printed, with our paths in it."""
    if DIFFERENCE_FILE in reply.files:
        difference = _text_of(reply.files[DIFFERENCE_FILE].data)
        raise Unusable(f"a worker is not like this machine: {difference}")
    if LOG_FILE not in reply.files or ROOTS_FILE not in reply.files:
        raise Unusable(f"a worker ended with status {reply.status} before it compiled: {_text_of(reply.stderr)}")

    worker_roots = _worker_roots(reply, work)
    messages = worker_roots.portable(_text_of(reply.files[LOG_FILE].data))
    for path, renamed in work.renamed_outputs.items():
        messages = messages.replace(renamed, path)

    if reply.status == 0:
        _write_object(reply, work, worker_roots)
    elif not _is_error_in_source(reply.status, messages):
        raise Unusable(f"the compiler failed on a worker with status {reply.status}: {messages}")
    return work.job.config.roots.real(messages)


def _worker_roots(reply: WorkerReply, work: RemoteCompile) -> PortablePaths:
    reported = parse_roots(reply.files[ROOTS_FILE].data)
    folders = {}
    for name in work.layout.root_names:
        if name in reported:
            folders[name] = reported[name]
    return PortablePaths(folders)


def _is_error_in_source(status: int, messages: str) -> bool:
    """Tell whether a failed compile would fail on this machine too."""
    if not 0 < status < _FIRST_SHELL_STATUS:
        return False
    return not CHILD_KILLED.search(messages) and not _WORKER_ERROR.search(messages)


def _write_object(reply: WorkerReply, work: RemoteCompile, worker_roots: PortablePaths) -> None:
    job = work.job
    blob = reply.files.get(work.output_in_input_root(job.step.main_output))
    if blob is None or not blob.data:
        raise Unusable("a worker sent no object")
    _check_paths_in_object(blob.data, worker_roots, job.config.roots)
    _check_reads(reply, work, worker_roots)

    mode = 0o777 if blob.executable else 0o666
    descriptor = os.open(job.path(job.step.main_output), os.O_WRONLY | os.O_CREAT, mode)
    with open(descriptor, "wb") as file:
        file.write(blob.data)


def _check_paths_in_object(data: bytes, worker_roots: PortablePaths, our_roots: PortablePaths) -> None:
    forbidden = [TOP]
    worker_toolkit = worker_roots.folders.get("cann")
    if worker_toolkit and worker_toolkit != our_roots.folders.get("cann"):
        forbidden.append(worker_toolkit)
    for path in forbidden:
        if os.fsencode(path) in data:
            raise Unusable("the compiler writes a worker's paths into the object")


def _check_reads(reply: WorkerReply, work: RemoteCompile, worker_roots: PortablePaths) -> None:
    """The script has checked only the files that our preprocessor read. So the worker may read no others."""
    portable_paths = map(worker_roots.portable, _paths_in_depfile(reply, work))
    unexpected = [path for path in portable_paths if path not in work.needed_files]
    if not unexpected:
        return
    # GCC shortens the path of a system header where it can, so one file may have two spellings.
    roots = work.job.config.roots
    read_here = {os.path.realpath(path) for path in work.inputs.depfile_paths}
    for path in unexpected:
        if os.path.realpath(roots.real(path)) not in read_here:
            raise Unusable(f"a worker read {roots.shown(path)}, which the preprocessor here did not")


def _paths_in_depfile(reply: WorkerReply, work: RemoteCompile) -> list[str]:
    depfile = work.job.step.depfiles[0]
    blob = reply.files.get(work.output_in_input_root(depfile))
    if blob:
        copy = f"{work.job.path(depfile)}.worker"
        Path(copy).write_bytes(blob.data)
        if paths := read_depfile(copy):
            return paths
    raise Unusable("a worker did not list the files that it read")


def _text_of(data: bytes) -> str:
    return data.decode("utf-8", "backslashreplace")
