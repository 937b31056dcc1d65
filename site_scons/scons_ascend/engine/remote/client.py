"""What the runner asks of a server. No failure of the server's gets past here: the step then runs locally."""

from __future__ import annotations

import signal
import threading
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from scons_ascend.engine.cache import Entry, Mismatches
from scons_ascend.engine.console import Console
from scons_ascend.engine.deps.races import Start
from scons_ascend.engine.job import Job, Result
from scons_ascend.engine.remote.blobs import Blobs
from scons_ascend.engine.remote.compiles import Compile, Reply, can_be_sent
from scons_ascend.engine.remote.entries import Entries
from scons_ascend.engine.remote.inputs import Scanner
from scons_ascend.engine.remote.protocol import Digest
from scons_ascend.engine.remote.script import SCRIPT
from scons_ascend.engine.remote.server import Refused, Server, Unusable
from scons_ascend.engine.step import Step
from scons_ascend.manifest.variables import Variables
from scons_ascend.model import Tool

_OUTCOMES = ("executed", "from its cache", "compiled here instead")


class Client:
    def __init__(self, variables: Variables, console: Console) -> None:
        self._variables = variables
        self._console = console
        self._server = server = Server(variables, console.notify)
        self._slots = threading.Semaphore(variables.remote_jobs)
        self._counts: Counter[str] = Counter()
        self._lock = threading.Lock()
        self._is_interrupted = False
        self._executes = variables.remote_mode == "execute"
        with self._tolerant(None):
            self._blobs = Blobs(server)
            self._entries = Entries(server, self._blobs)
            if self._executes and not server.capabilities.execution_capabilities.exec_enabled:
                self._executes = False
                server.warn(
                    "execute", f"{server.url} executes nothing", "It serves as a cache. Pass remote_mode=cache."
                )

    def find(self, step: Step, key: str, mismatches: Mismatches) -> Entry | None:
        if not self._server.is_lost:
            with self._tolerant(step):
                if found := self._entries.find(step, key, mismatches):
                    self._count("from its cache")
                return found
        return None

    def store(self, step: Step, entry: Entry) -> None:
        writes = self._variables.remote_mode != "read-only" and self._variables.cache != "disable"
        if writes and not self._server.is_lost:
            with self._tolerant(step):
                self._entries.store(entry)

    def takes(self, step: Step) -> bool:
        return self._executes and can_be_sent(step)

    def attempt(self, scanner: Scanner, start: Start, job: Job, tool: Tool, argv: Sequence[str]) -> Result | None:
        """Return a compile's exit status and messages, or None if it has to run here."""
        if not self._server.is_lost:
            with self._tolerant(job.step):
                work = Compile(job, tool, argv, scanner.scan(job, argv, start), scanner.programs(tool))
                with self._slots:
                    status, text, outcome = self._carry_out(work)
                self._count(outcome)
                return Result(tuple(argv), status, self._server.scrubbed(text))
        if self._is_interrupted:
            return Result(tuple(argv), -signal.SIGINT, "")
        self._count("compiled here instead")
        return None

    def interrupt(self) -> None:
        self._is_interrupted = True
        self._server.close()

    def close(self) -> None:
        self._server.close()
        self._console.say(f"ascend: remote: {', '.join(f'{self._counts[name]} {name}' for name in _OUTCOMES)}")

    def _carry_out(self, work: Compile) -> tuple[int, str, str]:
        server, cache = self._server, self._variables.cache
        action = work.tree.action(["/bin/sh", SCRIPT], work.outputs, server.properties, do_not_cache=cache == "disable")
        # Some servers keep failures too, and those may have been one worker's fault.
        if cache == "enable" and (result := server.result_of(action)) and result.exit_code == 0:
            try:
                return 0, work.take(self._fetch(work, result)), "from its cache"
            except (Unusable, Refused):
                pass

        def execute() -> Any:
            self._blobs.put(work.tree.contents)
            try:
                return server.execute(action)
            except Exception:
                self._blobs.forget()
                raise

        result = server.call(execute)
        return result.exit_code, work.take(self._fetch(work, result)), "executed"

    def _fetch(self, work: Compile, result: Any) -> Reply:
        """Download the outputs into memory. A path from the server never names a local file."""
        digests = {file.path: Digest.read(file.digest) for file in result.output_files}
        if strays := sorted(digests.keys() - work.outputs):
            raise Unusable(f"the server sent {strays[0]}, which is no output of the step")
        errors = [Digest.read(result.stderr_digest)] if result.stderr_digest.size_bytes else []
        found = self._server.call(lambda: self._blobs.get([*digests.values(), *errors]), ("NOT_FOUND",))
        executable = frozenset(file.path for file in result.output_files if file.is_executable)
        files = {path: found[digest] for path, digest in digests.items()}
        return Reply(result.exit_code, files, executable, found[errors[0]] if errors else result.stderr_raw)

    def _count(self, outcome: str) -> None:
        with self._lock:
            self._counts[outcome] += 1

    @contextmanager
    def _tolerant(self, step: Step | None) -> Iterator[None]:
        try:
            yield
        except (Unusable, Refused) as error:
            if step and str(error):
                fix = "It is built without that result, as is any other step that this happens to."
                self._server.warn("step", f"no use of the server for {step.title}: {error}", fix)
