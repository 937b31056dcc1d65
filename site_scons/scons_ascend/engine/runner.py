"""The one way to run a step: decide, fetch or execute, then publish."""

from __future__ import annotations

import errno
import hashlib
import json
import os
import re
import shlex
import shutil
import tempfile
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

from scons_ascend.engine.cache import Blob, Cache, Entry
from scons_ascend.engine.deps.races import Start
from scons_ascend.engine.deps.reads import Group, Reads
from scons_ascend.engine.job import Job
from scons_ascend.engine.records import Fingerprint, Record, Records, differences, fingerprint
from scons_ascend.engine.services import Services
from scons_ascend.errors import AscendError, diagnostic
from scons_ascend.files.tracker import FileTracker
from scons_ascend.formats.depfile import read_depfile
from scons_ascend.model import NOTHING, Step
from scons_ascend.rules.actions import ACTIONS
from scons_ascend.workspace.configuration import Configuration

if TYPE_CHECKING:
    from scons_ascend.engine.remote.inputs import Scanner

_SHOWN_REASONS = 6


class Runner:
    def __init__(self, config: Configuration, tracker: FileTracker, services: Services) -> None:
        self.config = config
        self.tracker = tracker
        self.services = services
        self.records = Records(config.out)
        self.reads = Reads(tracker, config.roots)
        self._renewed: set[str] = set()
        self.scratch = f"{config.out}/obj/.scratch"

    def reasons(self, step: Step, extra: Mapping[str, str] = NOTHING) -> list[str]:
        """Say why a step must run. Nothing is said of one that is up to date."""
        if step.kind == "check":
            return ["checks always run"]
        if self.config.workspace.variables.cache == "force" and step.cacheable and step.outputs[0] not in self._renewed:
            return ["cache=force"]
        record = self.records.get(step)
        if record is None:
            return ["its record is damaged" if os.path.exists(self.records.path(step)) else "it has not been built yet"]
        roots = self.config.roots
        found = list(differences(record.fingerprint, fingerprint(step, self.config, self.tracker, extra), self.config))
        try:
            found += self._mismatches(step, record, self.records.shared)
        except (OSError, ValueError):
            found.append("its record is damaged")
        for path in dict.fromkeys((*record.outputs, *map(roots.portable, step.outputs))):
            if (now := self.tracker.digest(roots.real(path))) is None or now != record.outputs.get(path):
                found.append(f"{roots.shown(path)} {'was altered' if now else 'is missing'}")
        return list(dict.fromkeys(found))

    def announce(self, step: Step, reasons: list[str], origin: str = "", miss: str = "") -> None:
        variables = self.services.variables
        soc = f" for {self.config.soc.name}" if self.services.several_socs and step.kind != "link" else ""
        notes = []
        if variables.explain:
            more = len(reasons) - _SHOWN_REASONS
            notes += [f"  because {reason}" for reason in reasons[:_SHOWN_REASONS]]
            notes += [f"  and for {more} more reasons"] * (more > 0) + [f"  not from the cache: {miss}"] * bool(miss)
        if variables.verbose and not origin:
            notes += [shlex.join(command.argv) for command in step.commands]
        # The name of a CceObject's target ends in a hash, which only keeps its folder apart.
        label = re.sub(r"@[0-9a-f]{8} ", " ", step.label, count=1)
        self.services.console.step(f"{step.kind} {label}{soc}{f' ({origin})' if origin else ''}", notes)

    def run(self, step: Step, extra: Mapping[str, str] = NOTHING, forced: bool = False) -> None:
        """Bring a step's outputs up to date, or remove them and raise the error."""
        for path in step.inputs:
            self.tracker.refresh(path)
        reasons = self.reasons(step, extra) + ["it is marked AlwaysBuild"] * forced
        known = fingerprint(step, self.config, self.tracker, extra)
        with self.services.turns.setdefault(known.key, threading.Lock()) if step.cacheable else nullcontext():
            self._run(step, known, reasons, forced)
        self._renewed.add(step.outputs[0])

    def remove(self, paths: Iterable[str]) -> None:
        for path in paths:
            with suppress(OSError):
                os.unlink(path)
                self.tracker.wrote(path)

    def _run(self, step: Step, known: Fingerprint, reasons: list[str], forced: bool) -> None:
        old = self.records.get(step)
        self.remove({*step.outputs, *map(self.config.roots.real, old.outputs if old else ())})
        started = time.time()
        found = self._find(step, known) if step.cacheable and not forced else ""
        self.announce(step, reasons, *(("", found) if isinstance(found, str) else ("from cache", "")))
        outcome = "failed"
        try:
            with self._scratch_folder(step) as folder:
                job = Job(step, self.config, folder, self.services.console.colour)
                if isinstance(found, str):
                    start, peak = Start(os.stat(folder).st_ctime_ns, self.config.out), old.peak_rss if old else 0
                    remote = self.services.remote() if step.cacheable and step.commands else None
                    if remote and remote.takes(step):
                        job.elsewhere = partial(remote.attempt, self._scanner, start)
                        job.admit = lambda size: self.services.admit(size or peak)
                    with nullcontext() if job.elsewhere else self.services.admit(peak):
                        started = time.time()
                        made = self._execute(job, known, start)
                    if remote and made:
                        remote.store(step, *made)
                else:
                    self._restore(job, *found)
            outcome = "compiled" if isinstance(found, str) else "from cache"
            self.services.console.diagnose(job.messages)
        except AscendError as error:
            self.services.console.fail(f"{job.messages}{error}")
            raise
        except OSError as error:
            failure = AscendError(f"cannot write {error.filename or step.outputs[0]}: {error.strerror}")
            self.services.console.fail(str(failure))
            raise failure from None
        finally:
            record = self.records.get(step)
            event = {"soc": self.config.soc.name, "target": step.owner, "kind": step.kind, "label": step.label}
            event |= {"output": self.config.roots.shown(step.outputs[0]), "outcome": outcome}
            times = {"start": started, "end": time.time(), "thread": threading.get_ident()}
            self.services.events.append({**event, **times, "memory": record.peak_rss if record else 0})
        if step.kind in ("compile", "lower"):
            self.services.console.tally(outcome)

    @cached_property
    def _scanner(self) -> Scanner:
        from scons_ascend.engine.remote.inputs import Scanner

        return Scanner(self.config, self.tracker, self.reads)

    def _mismatches(self, step: Step, record: Record, shared: Callable[[str], bytes]) -> list[str]:
        """Say why a record would not hold here and now, apart from its fingerprint."""
        folders = self.config.roots.folders
        found = [f"the {name} folder moved" for name, place in record.pinned.items() if folders.get(name) != place]
        if record.reads is not None:
            found += self.reads.changes(record.reads, step.search)

            def load() -> Group:
                group: Group = json.loads(shared(record.shared_id))
                return group

            found += self.reads.shared_changes(record.shared_id, load, step.search)
        return found

    def _find(self, step: Step, known: Fingerprint) -> tuple[Entry, bytes] | str:
        """Return an earlier result with its shared reads, or why there is none."""
        cache, mode = self.services.cache, self.services.variables.cache
        if twin := self.services.finished.get(known.key):
            records, other = twin
            with suppress(OSError, ValueError):
                record = records.get(other)
                if record and not self._mismatches(step, record, records.shared):
                    entry = Entry(record, [_blob(path) for path in other.outputs])
                    if [_sha256(blob.data) for blob in entry.blobs] == list(record.outputs.values()):
                        return entry, records.shared(record.shared_id) if record.shared_id else b""
        if not cache or mode == "force":
            return f"cache={mode}"
        found = self._find_here(cache, step, known)
        remote = self.services.remote() if isinstance(found, str) and step.commands else None
        if remote and (theirs := remote.find(step, known.key, partial(self._mismatches, step))):
            cache.store(*theirs)
            return theirs
        return found

    def _find_here(self, cache: Cache, step: Step, known: Fingerprint) -> tuple[Entry, bytes] | str:
        found = cache.find(known.key, lambda record: self._mismatches(step, record, cache.shared))
        if isinstance(found, str):
            return found
        try:
            return found, cache.shared(found.record.shared_id) if found.record.shared_id else b""
        except (OSError, ValueError):
            return "its entry is damaged"

    def _restore(self, job: Job, entry: Entry, shared: bytes) -> None:
        roots = self.config.roots
        for path, blob in zip(job.step.outputs, entry.blobs, strict=True):
            with open(
                os.open(job.path(path), os.O_WRONLY | os.O_CREAT, 0o777 if blob.executable else 0o666), "wb"
            ) as file:
                file.write(blob.data)
        job.messages = roots.real(entry.record.messages)
        outputs = dict(zip(map(roots.portable, job.step.outputs), entry.record.outputs.values(), strict=True))
        self._publish(job, entry.record._replace(outputs=outputs), shared)

    def _execute(self, job: Job, known: Fingerprint, start: Start) -> tuple[Entry, bytes] | None:
        """Run a step. Return its entry and shared reads, if others may use them."""
        step, roots = job.step, self.config.roots
        clock = time.monotonic()
        ACTIONS[step.kind](job)
        seconds = round(time.monotonic() - clock, 3)
        if step.kind == "compile":
            self.services.budget.learn(job.peak_rss)

        own, shared_id, shared, unstable, doubt = None, "", b"", "", ""
        if depfiles := [read_depfile(job.path(path)) for path in step.temps if path.endswith(".d")]:
            paths = list(dict.fromkeys(path for listed in depfiles for path in listed or ()))
            own, shared_id, shared, unstable = self.reads.observe(step, paths, start)
            doubt = "" if paths else "the compiler did not list the files that it read"
        if unstable := self._outdated_part(step, known, start) or unstable:
            doubt = f"{roots.shown(unstable)} changed while it ran"

        blobs = [_blob(job.path(path)) for path in step.outputs]
        outputs = {roots.portable(path): _sha256(blob.data) for path, blob in zip(step.outputs, blobs, strict=True)}
        for path in job.also_wrote:
            self.tracker.wrote(path)
            outputs[roots.portable(path)] = self.tracker.digest(path) or ""
        # A generator's files are not read for this, so they count as holding every place.
        pinned = {
            name: place
            for name, place in roots.folders.items()
            if job.also_wrote or any(os.fsencode(place) in blob.data for blob in blobs)
        }
        record = Record(known, own, shared_id, outputs, pinned, roots.portable(job.messages), seconds, job.peak_rss)
        if doubt:
            job.messages += diagnostic("note", f"{step.kind} {step.label} will run again: {doubt}") + "\n"
            # A record that no fingerprint can match still says which files are the step's.
            record = record._replace(
                fingerprint=known._replace(detail={**known.detail, "inputs, during the last run,": ""})
            )
        self._publish(job, record, shared)
        if doubt or not step.cacheable:
            return None
        self.services.finished[known.key] = (self.records, step)
        if self.services.cache:
            self.services.cache.store(Entry(record, blobs), shared)
        return Entry(record, blobs), shared

    def _outdated_part(self, step: Step, known: Fingerprint, start: Start) -> str:
        """Return an input or a program that is no longer what the fingerprint says."""
        for path in step.inputs:
            self.tracker.refresh(path)
            if self.tracker.digest(path) != known.inputs[self.config.roots.portable(path)]:
                return path
        programs = {command.tool.argv[0] for command in step.commands}
        return next(filter(self.config.workspace.tracker.has_changed, programs), "") or start.written_since(step.inputs)

    def _publish(self, job: Job, record: Record, shared: bytes) -> None:
        """Write the record first. A kill can then leave a record with no output, but never an output with no owner."""
        if record.shared_id:
            self.records.put_shared(record.shared_id, shared)
        self.records.put(job.step, record)
        for path in job.step.outputs:
            _move(job.path(path), path)
            self.tracker.wrote(path)

    @contextmanager
    def _scratch_folder(self, step: Step) -> Iterator[str]:
        # The folders of the real paths are made first, so that a failed command can be pasted and run.
        for folder in {self.scratch, *(os.path.dirname(path) or "." for path in (*step.outputs, *step.temps))}:
            if not os.path.isdir(folder):
                os.makedirs(folder, exist_ok=True)
        folder = tempfile.mkdtemp(dir=self.scratch)
        try:
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)


def _move(source: str, target: str) -> None:
    try:
        os.replace(source, target)
    except OSError as error:
        if error.errno != errno.EXDEV or os.path.isdir(target):
            raise OSError(error.errno, error.strerror, target) from None
        shutil.move(source, target)


def _blob(path: str) -> Blob:
    return Blob(Path(path).read_bytes(), os.access(path, os.X_OK))


def _sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
