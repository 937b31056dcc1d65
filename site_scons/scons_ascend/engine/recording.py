"""Making the record of a step that has just run: what it read, what it wrote, and whether that can be trusted."""

from __future__ import annotations

import os

from scons_ascend.engine.cache import Blob, Entry
from scons_ascend.engine.deps.races import Start
from scons_ascend.engine.deps.reads import Reads
from scons_ascend.engine.job import Job
from scons_ascend.engine.records import Fingerprint, Record
from scons_ascend.engine.reuse import read_blob
from scons_ascend.files.tracker import FileTracker
from scons_ascend.formats.depfile import read_depfile, read_linker_depfile


def entry_of_finished_job(
    job: Job, known: Fingerprint, start: Start, seconds: float, reads: Reads, tracker: FileTracker
) -> Entry:
    """``known`` is the step's fingerprint from before it ran. If the entry cannot be trusted, the job gets a note."""
    step = job.step
    roots = job.config.roots
    own_reads = None
    shared_id = ""
    shared_reads = b""
    changed_read = ""
    doubt = ""
    if step.depfiles:
        listed = _listed_in_depfiles(job)
        observe = reads.observe_link if step.action.is_link else reads.observe
        own_reads, shared_id, shared_reads, changed_read = observe(step, listed, start)
        if not listed:
            doubt = "the compiler did not list the files that it read"
    if changed := _changed_input(job, known, start, tracker) or changed_read:
        doubt = f"{roots.shown(changed)} changed while it ran"

    blobs = [read_blob(job.path(path)) for path in step.outputs]
    outputs = {roots.portable(path): blob.digest for path, blob in zip(step.outputs, blobs, strict=True)}
    executable = [blob.executable for blob in blobs]
    for path in job.also_wrote:
        tracker.wrote(path)
        outputs[roots.portable(path)] = tracker.digest(path) or ""
        executable.append(tracker.is_executable(path))

    record = Record(
        fingerprint=known,
        reads=own_reads,
        shared_id=shared_id,
        outputs=outputs,
        executable=executable,
        pinned=_roots_inside(job, blobs),
        messages=roots.portable(job.messages),
        seconds=round(seconds, 3),
        peak_rss=job.peak_rss,
        trusted=not doubt,
    )
    if doubt:
        job.warn(f"{step.title} will run again: {doubt}", severity="note")
    return Entry(record, blobs, shared_reads)


def _listed_in_depfiles(job: Job) -> list[str]:
    read = read_linker_depfile if job.step.action.is_link else read_depfile
    paths: list[str] = []
    for depfile in job.step.depfiles:
        paths += read(job.path(depfile)) or ()
    return list(dict.fromkeys(paths))


def _changed_input(job: Job, known: Fingerprint, start: Start, tracker: FileTracker) -> str:
    """Return an input or a program that is no longer what the fingerprint says, or an empty text."""
    for path in job.step.inputs:
        tracker.refresh(path)
        if tracker.digest(path) != known.inputs[job.config.roots.portable(path)]:
            return path
    for command in job.step.commands:
        program = command.tool.argv[0]
        if job.config.workspace.tracker.has_changed(program):
            return program
    return start.written_since(job.step.inputs)


def _roots_inside(job: Job, blobs: list[Blob]) -> dict[str, str]:
    """Return the roots whose real place stands in an output. The result is of no use once one of them moves."""
    inside = {}
    for name, place in job.config.roots.folders.items():
        # The files of an output folder are not searched, so they count as holding every place.
        if job.also_wrote or any(os.fsencode(place) in blob.data for blob in blobs):
            inside[name] = place
    return inside
