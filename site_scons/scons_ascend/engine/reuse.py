"""Finding an earlier result of a step: in this build, in the local cache, or on the server."""

from __future__ import annotations

from functools import partial

from scons_ascend.engine.cache import Blob, Entry, Lookup
from scons_ascend.engine.rebuild_reasons import RebuildReasons
from scons_ascend.engine.services import Services
from scons_ascend.engine.step import Step
from scons_ascend.files.io import is_executable, read_bytes


def find_earlier_result(step: Step, key: str, reasons: RebuildReasons, services: Services) -> Lookup:
    """``key`` is that of the step's fingerprint."""
    if entry := _from_equal_step(step, key, reasons, services):
        return Lookup(entry)
    cache = services.cache_for(step)
    if not cache or services.variables.cache == "force":
        return Lookup(None, f"cache={services.variables.cache}")

    mismatches = partial(reasons.mismatches, step)
    local = cache.find(key, mismatches)
    if local.entry or not step.commands:
        return local
    remote = services.remote()
    if remote and (entry := remote.find(step, key, mismatches)):
        cache.store(entry)
        return Lookup(entry)
    return local


def _from_equal_step(step: Step, key: str, reasons: RebuildReasons, services: Services) -> Entry | None:
    """Take the outputs of a step with the same key that this build has run, as one for another SoC may have."""
    if key not in services.finished:
        return None
    records, equal_step = services.finished[key]
    record = records.get(equal_step)
    try:
        if not record or reasons.mismatches(step, record, records.shared_reads):
            return None
        blobs = [read_blob(path) for path in equal_step.outputs]
        if [blob.digest for blob in blobs] != list(record.outputs.values()):
            return None
        if [blob.executable for blob in blobs] != record.executable:
            return None
        if not record.shared_id:
            return Entry(record, blobs, b"")
        return Entry(record, blobs, records.shared_reads(record.shared_id))
    except (OSError, ValueError):
        return None


def read_blob(path: str) -> Blob:
    return Blob(read_bytes(path), is_executable(path))
