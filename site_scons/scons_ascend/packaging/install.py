"""scons install: the public outputs under a prefix, with a CMake package for each library."""

from __future__ import annotations

import filecmp
import json
import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from scons_ascend.errors import AscendError
from scons_ascend.files.io import digest_of, files_below, write_atomically
from scons_ascend.packaging.cmake import package_file
from scons_ascend.rules.registry import KINDS
from scons_ascend.workspace.configuration import Configuration

#: Lists what was built for which SoC, relative to the prefix.
INDEX = "share/scons-ascend/socs.json"


def install(configs: Sequence[Configuration], prefix: str) -> tuple[int, int]:
    """Return how many files were copied, and how many there are. Several SoCs get a folder each."""
    files: dict[str, Path | bytes] = {}
    index = []
    for config in configs:
        folder = config.soc.name if len(configs) > 1 else ""
        files.update({os.path.join(folder, name): content for name, content in _files(config)})
        catalog = config.workspace.catalog()
        family = {soc.name for soc in catalog.socs.values() if soc.family == config.soc.family}
        also = {name for name, soc in {**catalog.aliases, **catalog.synonyms}.items() if soc in family}
        index.append({"soc": config.soc.name, "folder": folder, "runs_on": sorted(family | also)})
    files[INDEX] = json.dumps(index, indent=2).encode() + b"\n"
    try:
        copied = sum(_place(content, Path(prefix, name)) for name, content in files.items())
        _take_away_earlier(configs, prefix, list(files))
        return copied, len(files)
    except OSError as error:
        raise AscendError(f"cannot install {error.filename}: {error.strerror}", fix="Choose another prefix=.") from None


def _take_away_earlier(configs: Sequence[Configuration], prefix: str, names: list[str]) -> None:
    """Remove what the last such install put there and this one has not, unless someone has replaced it since."""
    key = digest_of(prefix, [config.layout.root for config in configs])[:16]
    listing = Path(configs[0].workspace.layout.install_listing(key))
    with suppress(OSError, ValueError):
        for name, stamp in json.loads(listing.read_text()).items():
            file = Path(prefix, name)
            if name not in names and file.is_file() and file.stat().st_mtime_ns == stamp:
                file.unlink()
    write_atomically(str(listing), json.dumps({n: Path(prefix, n).stat().st_mtime_ns for n in names}).encode())


def _files(config: Configuration) -> Iterator[tuple[str, Path | bytes]]:
    project = config.workspace.project
    targets = [target for target in map(project.target, project.kinds) if config.builds(target)]
    for target in targets:
        for name, path in KINDS[target.kind].installed_files(target, config).items():
            yield name, Path(path)
        if text := package_file(config, target):
            yield f"lib/cmake/{target.name}/{target.name}Config.cmake", text.encode()
    for name, path in files_below(config.layout.include, "include").items():
        yield name, Path(path)


def _place(content: Path | bytes, destination: Path) -> bool:
    """Replace a file by renaming, as a running program may have the old one mapped. Leave an equal one alone."""
    if isinstance(content, bytes):
        if destination.is_file() and destination.read_bytes() == content:
            return False
        write_atomically(str(destination), content)
        return True
    if destination.is_file() and filecmp.cmp(content, destination, shallow=False):
        return False
    destination.parent.mkdir(parents=True, exist_ok=True)
    os.replace(shutil.copy(content, f"{destination}.{os.getpid()}.tmp"), destination)
    return True
