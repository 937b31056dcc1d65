"""The server's action cache as a team cache. It holds the same entries as the local cache.

A step's key becomes an action that is never executed. The result of that action has one folder for each variant,
which is a set of headers that the step was built with. The newest comes first. A lookup runs no compiler.

    00/record   00/shared   00/output0   00/output1 ...
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from scons_ascend.engine.cache import Blob, Entry, Mismatches
from scons_ascend.engine.records import Record, decode, encode
from scons_ascend.engine.remote.content_store import ContentStore
from scons_ascend.engine.remote.failures import Refused, Unusable
from scons_ascend.engine.remote.input_root import InputRoot
from scons_ascend.engine.remote.protocol import Digest, api
from scons_ascend.engine.remote.server import Server
from scons_ascend.engine.step import Step
from scons_ascend.files.io import digest_of

_VARIANT_FOLDERS = ("00", "01", "02", "03", "04", "05", "06", "07")
#: The codes with which a server says that we may not write to its cache.
_WRITE_REFUSALS = ("PERMISSION_DENIED", "UNIMPLEMENTED", "INVALID_ARGUMENT")
_DAMAGED = "an entry in the server's cache is damaged"


class _VariantFile(NamedTuple):
    digest: Digest
    executable: bool = False


#: The files of one variant, by their names in its folder.
_Variant = dict[str, _VariantFile]


class TeamCache:
    def __init__(self, server: Server, store: ContentStore) -> None:
        self._server = server
        self._store = store
        self._shared_reads: dict[Digest, bytes] = {}
        self._may_write = True

    def find(self, step: Step, key: str, mismatches: Mismatches) -> Entry | None:
        action = _add_action_for(key, len(step.outputs), InputRoot())
        for variant in self._variants(action):
            try:
                entry = self._try_variant(step, key, variant, mismatches)
            except Refused:
                # The server has dropped one of its files.
                continue
            except (ValueError, TypeError, LookupError, AttributeError):
                raise Unusable(_DAMAGED) from None
            if entry:
                return entry
        return None

    def store(self, entry: Entry) -> None:
        if not self._may_write:
            return
        server = self._server
        root = InputRoot()
        action = _add_action_for(entry.record.fingerprint.key, len(entry.blobs), root)
        new_variant = _add_variant(entry, root)
        variants = [new_variant]
        for old_variant in self._variants(action):
            if old_variant["record"].digest != new_variant["record"].digest:
                variants.append(old_variant)
        request = api.UpdateActionResultRequest(
            instance_name=server.instance,
            action_digest=action.message,
            action_result=_action_result(variants),
        )

        def write() -> None:
            # The protocol wants the action and its command in the store before their result.
            self._store.upload(root.contents)
            server.action_cache.UpdateActionResult(request, **server.quick_options)

        try:
            server.call(write, expected=_WRITE_REFUSALS)
        except Refused as error:
            self._may_write = False
            fix = "The build goes on, and still reads from it. With remote_mode=read-only it does not try to write."
            server.warn("write", f"cannot write to the cache of {server.url}: {error}", fix)

    def _variants(self, action: Digest) -> list[_Variant]:
        result = self._server.cached_result(action)
        if result is None:
            return []
        by_folder: dict[str, _Variant] = {folder: {} for folder in _VARIANT_FOLDERS}
        for file in result.output_files:
            folder, _, name = file.path.partition("/")
            if folder in by_folder:
                digest = Digest.from_message(file.digest)
                by_folder[folder][name] = _VariantFile(digest=digest, executable=file.is_executable)
        return [variant for variant in by_folder.values() if "record" in variant and "shared" in variant]

    def _try_variant(self, step: Step, key: str, variant: _Variant, mismatches: Mismatches) -> Entry | None:
        """Download a variant's record. Download its outputs too if the record holds here."""
        record = decode(self._download(variant["record"].digest))
        shared_reads = self._download_shared_reads(variant["shared"].digest)
        shared_id = ""
        if shared_reads:
            shared_id = digest_of(shared_reads.decode())
        # The id becomes the name of a local file, so the server must not be able to choose it.
        if record.fingerprint.key != key or record.shared_id != shared_id:
            raise Unusable(_DAMAGED)
        if mismatches(record, lambda _: shared_reads):
            return None

        blobs = self._download_outputs(step, record, variant)
        # The conversions fail if a field has a type that the rest of the build cannot use.
        record = record._replace(
            messages=self._server.without_token(str(record.messages)),
            seconds=float(record.seconds),
            peak_rss=int(record.peak_rss),
        )
        return Entry(record=record, blobs=blobs, shared_reads=shared_reads)

    def _download_outputs(self, step: Step, record: Record, variant: _Variant) -> list[Blob]:
        files = [variant[f"output{number}"] for number in range(len(step.outputs))]
        digests = [file.digest for file in files]
        if [digest.hash for digest in digests] != list(record.outputs.values()):
            raise Unusable(_DAMAGED)
        contents = self._store.download(digests)
        return [Blob(data=contents[file.digest], executable=file.executable) for file in files]

    def _download_shared_reads(self, digest: Digest) -> bytes:
        if digest not in self._shared_reads:
            self._shared_reads[digest] = self._download(digest)
        return self._shared_reads[digest]

    def _download(self, digest: Digest) -> bytes:
        return self._store.download([digest])[digest]


def _add_action_for(key: str, output_count: int, root: InputRoot) -> Digest:
    """The protocol lets a result hold only files that its command lists."""
    names = ["record", "shared", *(f"output{number}" for number in range(output_count))]
    outputs = []
    for folder in _VARIANT_FOLDERS:
        outputs += [f"{folder}/{name}" for name in names]
    return root.add_action(argv=["scons-ascend-entry", key], outputs=outputs)


def _add_variant(entry: Entry, root: InputRoot) -> _Variant:
    variant = {
        "record": _VariantFile(root.add_blob(encode(entry.record))),
        "shared": _VariantFile(root.add_blob(entry.shared_reads)),
    }
    for number, blob in enumerate(entry.blobs):
        variant[f"output{number}"] = _VariantFile(root.add_blob(blob.data), executable=blob.executable)
    return variant


def _action_result(variants: Sequence[_Variant]) -> Any:
    """If there are more variants than folders, the oldest are left out."""
    result = api.ActionResult()
    for folder, variant in zip(_VARIANT_FOLDERS, variants, strict=False):
        for name, file in sorted(variant.items()):
            path = f"{folder}/{name}"
            result.output_files.add(path=path, digest=file.digest.message, is_executable=file.executable)
    return result
