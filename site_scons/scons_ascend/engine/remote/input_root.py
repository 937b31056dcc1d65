"""The folder that an action runs in on a worker, and the protocol's messages that describe it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from scons_ascend.engine.remote.content_store import Content
from scons_ascend.engine.remote.endpoint import PlatformProperty
from scons_ascend.engine.remote.failures import Unusable
from scons_ascend.engine.remote.protocol import Digest, api


class _InputFile(NamedTuple):
    digest: Digest
    executable: bool


@dataclass
class _InputFolder:
    files: dict[str, _InputFile] = field(default_factory=dict)
    subfolders: dict[str, _InputFolder] = field(default_factory=dict)


class InputRoot:
    def __init__(self) -> None:
        #: Every blob that the server needs for the action.
        self.contents: dict[Digest, Content] = {}
        self._top = _InputFolder()

    def add_folder(self, path: str) -> _InputFolder:
        """Add each folder that the path names. A compiler can open a/../b only if 'a' exists."""
        entered = [self._top]
        for name in path.split("/"):
            if name in ("", "."):
                continue
            if name != "..":
                entered.append(entered[-1].subfolders.setdefault(name, _InputFolder()))
            elif len(entered) > 1:
                entered.pop()
        return entered[-1]

    def add_file(self, path: str, digest: Digest, content: Content, executable: bool = False) -> None:
        folder_path, _, name = path.rpartition("/")
        folder = self.add_folder(folder_path)
        if name not in folder.files:
            folder.files[name] = _InputFile(digest=digest, executable=executable)
        elif folder.files[name].digest != digest:
            raise Unusable(f"links give two different files the path {path}")
        self.contents[digest] = content

    def add_blob(self, data: bytes) -> Digest:
        """Add something that the server needs, but that is no file in the folder."""
        digest = Digest.of(data)
        self.contents[digest] = data
        return digest

    def add_action(
        self,
        argv: Sequence[str],
        outputs: Sequence[str],
        platform: Sequence[PlatformProperty] = (),
        do_not_cache: bool = False,
    ) -> Digest:
        """Add an action that runs in this folder, and return its digest."""
        platform_message = _platform_message(platform)
        command = api.Command(
            arguments=argv,
            output_paths=sorted(outputs),
            # Older servers read these two fields, so the protocol advises to set them too.
            output_files=sorted(outputs),
            platform=platform_message,
        )
        action = api.Action(
            command_digest=self._add_message(command).message,
            input_root_digest=self._add_directory(self._top).message,
            platform=platform_message,
            do_not_cache=do_not_cache,
        )
        return self._add_message(action)

    def _add_directory(self, folder: _InputFolder) -> Digest:
        """Add the Directory message of a folder, and those of the folders in it."""
        directory = api.Directory()
        try:
            for name, file in sorted(folder.files.items()):
                directory.files.add(name=name, digest=file.digest.message, is_executable=file.executable)
            for name in sorted(folder.subfolders.keys() - folder.files.keys()):
                digest = self._add_directory(folder.subfolders[name])
                directory.directories.add(name=name, digest=digest.message)
        except ValueError:
            raise Unusable("the name of a file is not UTF-8") from None
        return self._add_message(directory)

    def _add_message(self, message: Any) -> Digest:
        return self.add_blob(message.SerializeToString(deterministic=True))


def _platform_message(platform: Sequence[PlatformProperty]) -> Any:
    if not platform:
        return None
    message = api.Platform()
    for name, value in platform:
        message.properties.add(name=name, value=value)
    return message
