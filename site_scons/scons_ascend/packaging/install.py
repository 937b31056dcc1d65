"""scons install: the public outputs under a prefix, with a CMake package for each library."""

from __future__ import annotations

import filecmp
import json
import os
import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from scons_ascend.errors import AscendError
from scons_ascend.files.io import digest_of, files_below, write_atomically
from scons_ascend.packaging.cmake import package_file
from scons_ascend.rules.registry import KINDS
from scons_ascend.workspace.configuration import Configuration

#: Lists what was built for which SoC. The path is relative to the prefix.
INDEX = "share/scons-ascend/socs.json"


class FileCounts(NamedTuple):
    #: The files that were missing or different.
    copied: int
    total: int


class _Contents(NamedTuple):
    """What an install consists of. The keys are paths below the prefix."""

    #: The file to copy to each path.
    copies: dict[str, str]
    #: The text to write to each path.
    texts: dict[str, str]


def install(configs: Sequence[Configuration], prefix: str) -> FileCounts:
    contents = _contents_of(configs)
    names = [*contents.copies, *contents.texts]
    copied = 0
    try:
        for name, source in contents.copies.items():
            if _copy_if_changed(source, Path(prefix, name)):
                copied += 1
        for name, text in contents.texts.items():
            if _write_if_changed(text, Path(prefix, name)):
                copied += 1
        listing = _listing_file(configs, prefix)
        _remove_stale_files(listing, prefix, names)
        _write_listing(listing, prefix, names)
    except OSError as error:
        message = f"cannot install {error.filename}: {error.strerror}"
        raise AscendError(message, fix="Choose another prefix=.") from None
    return FileCounts(copied=copied, total=len(names))


def _contents_of(configs: Sequence[Configuration]) -> _Contents:
    """Several SoCs get a folder each."""
    contents = _Contents(copies={}, texts={})
    index = []
    for config in configs:
        folder = config.soc.name if len(configs) > 1 else ""
        _add_configuration(contents, config, folder)
        index.append(_index_entry(config, folder))
    contents.texts[INDEX] = json.dumps(index, indent=2) + "\n"
    return contents


def _add_configuration(contents: _Contents, config: Configuration, folder: str) -> None:
    for target in config.workspace.project.targets():
        if not config.builds(target):
            continue
        for name, path in KINDS[target.kind].installed_files(target, config).items():
            contents.copies[os.path.join(folder, name)] = path
        if text := package_file(config, target):
            name = f"lib/cmake/{target.name}/{target.name}Config.cmake"
            contents.texts[os.path.join(folder, name)] = text
    for name, path in files_below(config.layout.include, "include").items():
        contents.copies[os.path.join(folder, name)] = path


def _index_entry(config: Configuration, folder: str) -> dict[str, Any]:
    """A build runs on every SoC of its family. The entry has each of their names."""
    catalog = config.workspace.catalog()
    family = {soc.name for soc in catalog.socs_of(config.soc.family)}
    runs_on = set(family)
    for other_name, soc_name in {**catalog.aliases, **catalog.synonyms}.items():
        if soc_name in family:
            runs_on.add(other_name)
    return {"soc": config.soc.name, "folder": folder, "runs_on": sorted(runs_on)}


def _copy_if_changed(source: str, destination: Path) -> bool:
    if destination.is_file() and filecmp.cmp(source, destination, shallow=False):
        return False
    destination.parent.mkdir(parents=True, exist_ok=True)
    # A running program may be using the old file, so the new one takes its place by renaming.
    temporary = f"{destination}.{os.getpid()}.tmp"
    shutil.copy(source, temporary)
    os.replace(temporary, destination)
    return True


def _write_if_changed(text: str, destination: Path) -> bool:
    data = text.encode()
    if destination.is_file() and destination.read_bytes() == data:
        return False
    write_atomically(str(destination), data)
    return True


def _listing_file(configs: Sequence[Configuration], prefix: str) -> str:
    """Return the file that lists the last install of these configurations to this prefix."""
    key = digest_of(prefix, [config.layout.root for config in configs])[:16]
    return configs[0].workspace.layout.install_listing(key)


def _remove_stale_files(listing: str, prefix: str, names: list[str]) -> None:
    """Remove the files of the last install that are not among ``names``, unless someone has replaced them since."""
    with suppress(OSError, ValueError):
        for name, modified_at in json.loads(Path(listing).read_bytes()).items():
            file = Path(prefix, name)
            if name not in names and file.is_file() and file.stat().st_mtime_ns == modified_at:
                file.unlink()


def _write_listing(listing: str, prefix: str, names: list[str]) -> None:
    modified_at = {name: Path(prefix, name).stat().st_mtime_ns for name in names}
    write_atomically(listing, json.dumps(modified_at).encode())
