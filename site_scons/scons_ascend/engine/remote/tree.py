"""An action's input root, as the protocol's tree of Directory messages."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from scons_ascend.engine.remote.blobs import Content
from scons_ascend.engine.remote.protocol import Digest, api
from scons_ascend.engine.remote.server import Unusable


class Tree:
    def __init__(self) -> None:
        #: Every blob that the action needs.
        self.contents: dict[Digest, Content] = {}
        self._folders: dict[tuple[str, ...], set[str]] = {(): set()}
        self._files: dict[tuple[str, ...], dict[str, tuple[Digest, bool]]] = {}

    def add_folder(self, path: str) -> tuple[str, ...]:
        """Add each folder on the way too, so that a/../b can be walked."""
        here: tuple[str, ...] = ()
        for part in path.split("/"):
            if part == "..":
                here = here[:-1]
            elif part not in ("", "."):
                self._folders[here].add(part)
                here = (*here, part)
                self._folders.setdefault(here, set())
        return here

    def add_file(self, path: str, digest: Digest, content: Content, executable: bool = False) -> None:
        folder, _, name = path.rpartition("/")
        files = self._files.setdefault(self.add_folder(folder), {})
        if files.setdefault(name, (digest, executable))[0] != digest:
            raise Unusable(f"links give two different files the path {path}")
        self.contents[digest] = content

    def action(self, arguments: Sequence[str], outputs: Sequence[str], properties: Any, **fields: Any) -> Digest:
        """Add an action on this tree. The fields of older versions of the protocol are set too, as it advises."""
        listed = [api.Platform.Property(name=name, value=value) for name, value in properties]
        platform = api.Platform(properties=listed) if listed else None
        paths = sorted(outputs)
        command = api.Command(arguments=arguments, output_paths=paths, output_files=paths, platform=platform)
        parts = {"command_digest": self._keep(command).message, "input_root_digest": self._directory(()).message}
        return self._keep(api.Action(**parts, platform=platform, **fields))

    def _directory(self, here: tuple[str, ...]) -> Digest:
        files, folders = self._files.get(here, {}), self._folders[here] - self._files.get(here, {}).keys()
        try:
            message = api.Directory(
                files=[
                    api.FileNode(name=name, digest=digest.message, is_executable=executable)
                    for name, (digest, executable) in sorted(files.items())
                ],
                directories=[
                    api.DirectoryNode(name=n, digest=self._directory((*here, n)).message) for n in sorted(folders)
                ],
            )
        except ValueError:
            raise Unusable("the name of a file is not UTF-8") from None
        return self._keep(message)

    def _keep(self, message: Any) -> Digest:
        data = message.SerializeToString(deterministic=True)
        digest = Digest.of(data)
        self.contents[digest] = data
        return digest
