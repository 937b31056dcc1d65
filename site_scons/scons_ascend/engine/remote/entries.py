"""The server's action cache as a team cache, with the same entries as the local cache.

A step's key becomes an action that is never executed. Its result has a folder for each set of headers that the step
was built with, newest first, so a lookup needs neither a compiler nor a scan:

    00/record   00/shared   00/output0   00/output1 ...
"""

from __future__ import annotations

from typing import Any

from scons_ascend.engine.cache import Blob, Entry, Mismatches
from scons_ascend.engine.records import decode, encode
from scons_ascend.engine.remote.blobs import Blobs
from scons_ascend.engine.remote.protocol import Digest, api
from scons_ascend.engine.remote.server import Refused, Server, Unusable
from scons_ascend.engine.remote.tree import Tree
from scons_ascend.engine.step import Step
from scons_ascend.files.io import digest_of

_VARIANTS = [f"{number:02}" for number in range(8)]


class Entries:
    def __init__(self, server: Server, blobs: Blobs) -> None:
        self._server = server
        self._blobs = blobs
        self._shared: dict[Digest, bytes] = {}
        self._may_write = True

    def find(self, step: Step, key: str, mismatches: Mismatches) -> Entry | None:
        for files in self._variants(_action(Tree(), key)):
            try:
                if found := self._load(step, key, files, mismatches):
                    return found
            except Refused:
                continue
            except (ValueError, TypeError, LookupError, AttributeError):
                raise Unusable("an entry in the server's cache is damaged") from None
        return None

    def store(self, entry: Entry) -> None:
        if not self._may_write:
            return
        server, tree = self._server, Tree()
        action = _action(tree, entry.record.fingerprint.key)
        parts = {"record": Blob(encode(entry.record), False), "shared": Blob(entry.shared_reads, False)}
        parts |= {f"output{number}": blob for number, blob in enumerate(entry.blobs)}
        new = {}
        for name, blob in parts.items():
            digest = Digest.of(blob.data)
            tree.contents[digest] = blob.data
            new[name] = api.OutputFile(digest=digest.message, is_executable=blob.executable)
        variants = [new, *(old for old in self._variants(action) if old["record"].digest != new["record"].digest)]
        files = [
            api.OutputFile(path=f"{folder}/{name}", digest=file.digest, is_executable=file.is_executable)
            for folder, variant in zip(_VARIANTS, variants, strict=False)
            for name, file in sorted(variant.items())
        ]
        request = api.UpdateActionResultRequest(
            instance_name=server.instance,
            action_digest=action.message,
            action_result=api.ActionResult(output_files=files),
        )

        def write() -> None:
            # The protocol wants the action and its command in the store before their result.
            self._blobs.put(tree.contents)
            server.results.UpdateActionResult(request, **server.short)

        try:
            server.call(write, ("PERMISSION_DENIED", "UNIMPLEMENTED", "INVALID_ARGUMENT"))
        except Refused as error:
            self._may_write = False
            fix = "The build goes on, and still reads from it. With remote_mode=read-only it does not try to write."
            server.warn("write", f"cannot write to the cache of {server.url}: {error}", fix)

    def _variants(self, action: Digest) -> list[dict[str, Any]]:
        result = self._server.result_of(action)
        variants: dict[str, dict[str, Any]] = {folder: {} for folder in _VARIANTS}
        for file in result.output_files if result else ():
            folder, _, name = file.path.partition("/")
            variants.get(folder, {})[name] = file
        return [files for files in variants.values() if {"record", "shared"} <= files.keys()]

    def _load(self, step: Step, key: str, files: dict[str, Any], mismatches: Mismatches) -> Entry | None:
        def fetch(*names: str) -> list[bytes]:
            digests = [Digest.read(files[name].digest) for name in names]
            found = self._server.call(lambda: self._blobs.get(digests), ("NOT_FOUND",))
            return [found[digest] for digest in digests]

        record = decode(fetch("record")[0])
        if (group := Digest.read(files["shared"].digest)) not in self._shared:
            self._shared[group] = fetch("shared")[0]
        shared = self._shared[group]
        # The id becomes the name of a file.
        if record.fingerprint.key != key or record.shared_id != (digest_of(shared.decode()) if shared else ""):
            raise ValueError(key)
        if mismatches(record, lambda _: shared):
            return None
        names = [f"output{number}" for number in range(len(step.outputs))]
        if [files[name].digest.hash for name in names] != list(record.outputs.values()):
            raise ValueError(key)
        blobs = [Blob(data, files[name].is_executable) for name, data in zip(names, fetch(*names), strict=True)]
        messages = self._server.scrubbed(str(record.messages))
        return Entry(
            record._replace(messages=messages, seconds=float(record.seconds), peak_rss=int(record.peak_rss)),
            blobs,
            shared,
        )


def _action(tree: Tree, key: str) -> Digest:
    return tree.action(["scons-ascend-entry", key], [f"{folder}/record" for folder in _VARIANTS], ())
