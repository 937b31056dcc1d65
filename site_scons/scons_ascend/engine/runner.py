"""The one way to run a step: take an earlier result or carry out its action, then put the outputs in place."""

from __future__ import annotations

import errno
import os
import shlex
import shutil
import time
from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager, nullcontext
from functools import cached_property, partial
from typing import TYPE_CHECKING, NamedTuple

from scons_ascend.engine.build_result import StepResult
from scons_ascend.engine.cache import Entry, Lookup
from scons_ascend.engine.deps.races import Start
from scons_ascend.engine.fingerprint import fingerprint
from scons_ascend.engine.job import Job
from scons_ascend.engine.rebuild_reasons import RebuildReasons
from scons_ascend.engine.recording import entry_of_finished_job
from scons_ascend.engine.records import Fingerprint, Records
from scons_ascend.engine.removal import Remover
from scons_ascend.engine.reuse import find_earlier_result
from scons_ascend.engine.scratch import ScratchFolders
from scons_ascend.engine.services import Services
from scons_ascend.engine.step import Step
from scons_ascend.errors import AscendError
from scons_ascend.files.io import make_folder_for
from scons_ascend.files.tracker import FileTracker
from scons_ascend.model import NOTHING
from scons_ascend.workspace.configuration import Configuration

if TYPE_CHECKING:
    from scons_ascend.engine.remote.inputs import Scanner

_SHOWN_REASONS = 6


class ScriptChanges(NamedTuple):
    """What a SConscript has done to a step."""

    #: The signature of each node that Depends has added.
    added_inputs: Mapping[str, str] = NOTHING
    #: Why the step is to be carried out even if it is up to date, or the cache has its result.
    forced_because: str = ""
    #: What to print in place of the step's usual line.
    line: str = ""


class Runner:
    """Runs the steps of one SoC and profile. Several threads use it at once."""

    def __init__(self, config: Configuration, tracker: FileTracker, records: Records, services: Services) -> None:
        self._config = config
        self._tracker = tracker
        self._records = records
        self._services = services
        self._remover = Remover(config, tracker, records)
        self._scratch = ScratchFolders(config.layout.scratch, self._remover.folder)
        self.reasons = RebuildReasons(config, tracker, records)

    def reasons_with(self, step: Step, changes: ScriptChanges) -> list[str]:
        """Say why a step must run. Nothing is said of one that is up to date."""
        reasons = self.reasons.of(step, changes.added_inputs)
        if changes.forced_because:
            reasons.append(changes.forced_because)
        return reasons

    def run(self, step: Step, changes: ScriptChanges) -> None:
        """Bring a step's outputs up to date, or remove them and raise the error."""
        for path in step.inputs:
            self._tracker.refresh(path)
        reasons = self.reasons_with(step, changes)
        known = fingerprint(step, self._config, self._tracker, changes.added_inputs)
        key = known.key
        turn = self._services.turn_of(key) if step.cacheable else nullcontext()
        with turn:
            earlier = Lookup(None)
            if step.cacheable and not changes.forced_because:
                earlier = find_earlier_result(step, key, self.reasons, self._services)
            result = self._announce(step, reasons, changes.line, earlier)
            self._produce(step, known, earlier.entry, result)
        self.reasons.renewed.add(step.main_output)

    def show_without_running(self, step: Step, reasons: list[str], changes: ScriptChanges) -> None:
        self._announce(step, reasons, changes.line, Lookup(None))

    def close(self) -> None:
        self._scratch.close()

    def _remove_old_outputs(self, step: Step) -> int:
        """Remove what the step wrote last time. Return the memory that it needed then, or 0."""
        for path in _one_for_each_folder([*step.written, step.output_folder]):
            self._remover.folder.require_inside(path)
        record_files = [self._records.path(step)]
        self._remover.planned(step.outputs, step.output_folder, record_files)
        self._remover.recorded(self._records.outputs_of(record_files, self._config.roots))
        record = self._records.get(step)
        return record.peak_rss if record else 0

    def _produce(self, step: Step, known: Fingerprint, earlier: Entry | None, result: StepResult) -> None:
        """Restore the outputs from an ``earlier`` result, or else carry the step out. Fill in its ``result``."""
        result.outcome = "failed"
        messages = ""
        try:
            old_peak_rss = self._remove_old_outputs(step)
            # The folders of temporary files are made too, so that a failed command can be pasted and run.
            for path in _one_for_each_folder(step.written):
                make_folder_for(path)
            with self._scratch.lend() as folder:
                job = Job(step, self._config.for_target(step.owner), folder, self._services.console.colour)
                try:
                    if earlier:
                        entry = self._restore(job, earlier)
                    else:
                        start = Start(os.stat(folder).st_ctime_ns, self._config.layout.root)
                        entry = self._carry_out(job, known, start, old_peak_rss, result)
                finally:
                    messages = job.messages
                    result.end = time.time()
        except OSError as error:
            # When a rename fails, the second name is its destination.
            path = error.filename2 or error.filename or step.main_output
            failure = AscendError(f"cannot write {path}: {error.strerror}")
            self._services.console.fail(failure, step=result)
            raise failure from error
        except AscendError as error:
            self._services.console.fail(error, messages, step=result)
            raise

        result.outcome = "from cache" if earlier else "compiled"
        result.peak_rss = entry.record.peak_rss
        self._services.console.diagnose(messages)
        if step.action.is_compile:
            self._services.console.count_compiles(result.outcome)

    def _announce(self, step: Step, reasons: list[str], own_line: str, earlier: Lookup) -> StepResult:
        """Print a step's line, and add the step to the build's result."""
        variables = self._services.variables
        soc = self._config.soc.name
        line = step.title
        # The label of a link is a path, which shows the SoC already.
        if self._services.several_socs and not step.action.is_link:
            line += f" for {soc}"
        line = own_line or line
        if earlier.entry:
            line += " (from cache)"

        notes = []
        if variables.explain:
            notes += [f"  because {reason}" for reason in reasons[:_SHOWN_REASONS]]
            if len(reasons) > _SHOWN_REASONS:
                notes.append(f"  and for {len(reasons) - _SHOWN_REASONS} more reasons")
            if earlier.miss_reason:
                notes.append(f"  not from the cache: {earlier.miss_reason}")
        if variables.verbose and not earlier.entry:
            notes += [shlex.join(command.argv) for command in step.commands]

        output = self._config.roots.shown(step.main_output)
        result = StepResult(soc, step.owner, step.action.name, step.label, output, reasons)
        self._services.console.step(result, line, notes)
        return result

    def _restore(self, job: Job, entry: Entry) -> Entry:
        roots = self._config.roots
        outputs = {}
        for path, blob in zip(job.step.outputs, entry.blobs, strict=True):
            mode = 0o777 if blob.executable else 0o666
            with open(os.open(job.path(path), os.O_WRONLY | os.O_CREAT, mode), "wb") as file:
                file.write(blob.data)
            outputs[roots.portable(path)] = blob.digest
        job.messages = roots.real(entry.record.messages)
        # The step that made the entry may have had other names for its outputs.
        entry = entry._replace(record=entry.record._replace(outputs=outputs))
        self._put_in_place(job, entry)
        return entry

    def _carry_out(self, job: Job, known: Fingerprint, start: Start, old_peak_rss: int, result: StepResult) -> Entry:
        step = job.step
        services = self._services
        remote = None
        if step.cacheable and step.commands:
            remote = services.remote()

        admission: AbstractContextManager[None] = services.admit(old_peak_rss)
        if remote and remote.takes(step):
            # Most of the work then runs elsewhere, so each local process asks for room by itself.
            job.run_elsewhere = partial(remote.attempt, self._remote_scanner, start)
            job.admit = lambda size: services.admit(size or old_peak_rss)
            admission = nullcontext()
        with admission:
            result.start = time.time()
            step.action.run(job)
            seconds = max(time.time() - result.start, 0)
            if step.action.is_compile:
                services.budget.learn(job.peak_rss)
            entry = entry_of_finished_job(job, known, start, seconds, self.reasons.reads, self._tracker)
            self._put_in_place(job, entry)

        if step.cacheable and entry.record.trusted:
            services.finished[known.key] = (self._records, step)
            if cache := services.cache_for(step):
                cache.store(entry)
            if remote:
                remote.store(step, entry)
        return entry

    def _put_in_place(self, job: Job, entry: Entry) -> None:
        """Write the record first. A kill can then leave a record with no output, but never an output with no owner."""
        if entry.record.shared_id:
            self._records.put_shared_reads(entry.record.shared_id, entry.shared_reads)
        self._records.put(job.step, entry.record)
        for path in job.step.outputs:
            _move(job.path(path), path)
            self._tracker.wrote(path)

    @cached_property
    def _remote_scanner(self) -> Scanner:
        from scons_ascend.engine.remote.inputs import Scanner

        return Scanner(self._config, self._tracker, self.reasons.reads)


def _one_for_each_folder(paths: Iterable[str]) -> Iterable[str]:
    """Return the first path in each folder. Empty paths are left out."""
    first_paths: dict[str, str] = {}
    for path in filter(None, paths):
        first_paths.setdefault(os.path.dirname(path), path)
    return first_paths.values()


def _move(source: str, destination: str) -> None:
    try:
        os.replace(source, destination)
    except OSError as error:
        is_on_other_file_system = error.errno == errno.EXDEV
        if not is_on_other_file_system or os.path.isdir(destination):
            raise OSError(error.errno, error.strerror, destination) from None
        shutil.move(source, destination)
