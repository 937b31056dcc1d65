"""What the runner asks of a server. If the server fails in any way, the step runs on this machine."""

from __future__ import annotations

import signal
import threading
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from scons_ascend.engine.cache import Entry, Mismatches
from scons_ascend.engine.console import Console
from scons_ascend.engine.deps.races import Start
from scons_ascend.engine.job import Job, Result
from scons_ascend.engine.remote.compile_action import RemoteCompile, can_run_remotely
from scons_ascend.engine.remote.content_store import ContentStore
from scons_ascend.engine.remote.failures import Refused, Unusable
from scons_ascend.engine.remote.inputs import Scanner
from scons_ascend.engine.remote.protocol import Digest
from scons_ascend.engine.remote.script import SCRIPT_FILE
from scons_ascend.engine.remote.server import Server
from scons_ascend.engine.remote.team_cache import TeamCache
from scons_ascend.engine.remote.worker_reply import accept_reply, download_reply
from scons_ascend.engine.step import Step
from scons_ascend.manifest.variables import Variables
from scons_ascend.model import Tool

_EXECUTED = "executed"
_FROM_CACHE = "from its cache"
_COMPILED_HERE = "compiled here instead"


class Client:
    def __init__(self, variables: Variables, console: Console) -> None:
        self._variables = variables
        self._console = console
        self._slots = threading.Semaphore(variables.remote_jobs)
        self._counts = {_EXECUTED: 0, _FROM_CACHE: 0, _COMPILED_HERE: 0}
        self._counts_lock = threading.Lock()
        self._is_interrupted = False
        self._executes = variables.remote_mode == "execute"

        self._server = Server(variables, console.notify)
        # If this fails, the server object has warned and is closed.
        with suppress(Unusable):
            self._connect()
        self._store = ContentStore(self._server)
        self._team_cache = TeamCache(self._server, self._store)

    def find(self, step: Step, key: str, mismatches: Mismatches) -> Entry | None:
        """Look for a step's result in the team cache."""
        if self._server.is_closed:
            return None
        try:
            entry = self._team_cache.find(step, key, mismatches)
        except (Unusable, Refused) as error:
            self._warn(step, error)
            return None
        if entry:
            self._count(_FROM_CACHE)
        return entry

    def store(self, step: Step, entry: Entry) -> None:
        """Put a step's result into the team cache."""
        is_read_only = self._variables.remote_mode == "read-only"
        if is_read_only or self._variables.cache == "disable" or self._server.is_closed:
            return
        try:
            self._team_cache.store(entry)
        except (Unusable, Refused) as error:
            self._warn(step, error)

    def takes(self, step: Step) -> bool:
        """Tell whether a step's command should go to a worker."""
        return self._executes and can_run_remotely(step)

    def attempt(self, scanner: Scanner, start: Start, job: Job, tool: Tool, argv: Sequence[str]) -> Result | None:
        """Run a compile on a worker. Return None if it has to run here."""
        if not self._server.is_closed:
            try:
                work = RemoteCompile(job, tool, argv, scanner.scan(job, tool, argv, start))
                with self._slots:
                    status, messages = self._compile(work)
                return Result(argv=tuple(argv), status=status, text=self._server.without_token(messages))
            except (Unusable, Refused) as error:
                self._warn(job.step, error)
        if self._is_interrupted:
            return Result(argv=tuple(argv), status=-signal.SIGINT, text="")
        self._count(_COMPILED_HERE)
        return None

    def interrupt(self) -> None:
        self._is_interrupted = True
        self._server.close()

    def close(self) -> None:
        self._server.close()
        counts = [f"{count} {outcome}" for outcome, count in self._counts.items()]
        self._console.say(f"ascend: remote: {', '.join(counts)}")

    def _connect(self) -> None:
        server = self._server
        server.connect()
        if self._executes and not server.capabilities.execution_capabilities.exec_enabled:
            self._executes = False
            fix = "It serves as a cache. Pass remote_mode=cache."
            server.warn("execute", f"{server.url} executes nothing", fix)

    def _compile(self, work: RemoteCompile) -> tuple[int, str]:
        """Return the compiler's exit status and its messages."""
        action = work.input_root.add_action(
            argv=["/bin/sh", SCRIPT_FILE],
            outputs=work.outputs,
            platform=self._server.platform,
            do_not_cache=self._variables.cache == "disable",
        )
        if self._variables.cache == "enable":
            messages = self._take_cached_result(work, action)
            if messages is not None:
                self._count(_FROM_CACHE)
                return 0, messages

        result = self._server.call(lambda: self._upload_and_execute(work, action), expected=["INVALID_ARGUMENT"])
        messages = accept_reply(download_reply(result, work, self._store), work)
        self._count(_EXECUTED)
        return result.exit_code, messages

    def _take_cached_result(self, work: RemoteCompile, action: Digest) -> str | None:
        """If a worker has run this action before, write its object and return the compiler's messages."""
        result = self._server.cached_result(action)
        # Some servers keep failures too, and those may have been the fault of one worker.
        if result is None or result.exit_code != 0:
            return None
        try:
            return accept_reply(download_reply(result, work, self._store), work)
        except (Unusable, Refused):
            return None

    def _upload_and_execute(self, work: RemoteCompile, action: Digest) -> Any:
        self._store.upload(work.input_root.contents)
        try:
            return self._server.execute(action)
        except Exception:
            # The server may have dropped an input, which the next try must then send again.
            self._store.forget_uploads()
            raise

    def _count(self, outcome: str) -> None:
        with self._counts_lock:
            self._counts[outcome] += 1

    def _warn(self, step: Step, error: Exception) -> None:
        """An error with no text needs no warning, because something else reports the cause."""
        if str(error):
            fix = "It is built without that result, as is any other step that this happens to."
            self._server.warn("step", f"no use of the server for {step.title}: {error}", fix)
