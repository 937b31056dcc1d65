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
from scons_ascend.files import globs
from scons_ascend.files.tracker import digest_of, write_atomically
from scons_ascend.packaging.cmake import package_file
from scons_ascend.workspace.configuration import SUPPORT, Setup

#: Lists what was built for which SoC, relative to the prefix.
INDEX = "share/scons-ascend/socs.json"


def install(setups: Sequence[Setup], prefix: str) -> tuple[int, int]:
    """Return how many files were copied, and how many there are. Several SoCs get a folder each."""
    files: dict[str, Path | bytes] = {}
    index = []
    for setup in setups:
        folder = setup.soc.name if len(setups) > 1 else ""
        files.update({os.path.join(folder, name): content for name, content in _files(setup)})
        catalog = setup.workspace.catalog()
        family = {soc.name for soc in catalog.socs.values() if soc.family == setup.soc.family}
        also = {name for name, soc in {**catalog.aliases, **catalog.synonyms}.items() if soc in family}
        index.append({"soc": setup.soc.name, "folder": folder, "runs_on": sorted(family | also)})
    files[INDEX] = json.dumps(index, indent=2).encode() + b"\n"
    try:
        copied = sum(_place(content, Path(prefix, name)) for name, content in files.items())
        _take_away_earlier(setups, prefix, list(files))
        return copied, len(files)
    except OSError as error:
        raise AscendError(f"cannot install {error.filename}: {error.strerror}", fix="Choose another prefix=.") from None


def _take_away_earlier(setups: Sequence[Setup], prefix: str, names: list[str]) -> None:
    """Remove what the last such install put there and this one has not, unless someone has replaced it since."""
    key = digest_of(prefix, [setup.out for setup in setups])[:16]
    listing = Path(setups[0].workspace.variables.build_dir, ".state", f"installed-{key}.json")
    with suppress(OSError, ValueError):
        for name, stamp in json.loads(listing.read_text()).items():
            file = Path(prefix, name)
            if name not in names and file.is_file() and file.stat().st_mtime_ns == stamp:
                file.unlink()
    write_atomically(str(listing), json.dumps({n: Path(prefix, n).stat().st_mtime_ns for n in names}).encode())


def _files(setup: Setup) -> Iterator[tuple[str, Path | bytes]]:
    project = setup.workspace.project
    targets = [target for target in map(project.target, project.kinds) if setup.builds(target)]
    for target in targets:
        if target.kind in ("kernel", "library", "program"):
            yield from ((os.path.relpath(path, setup.out), Path(path)) for path in setup.products(target))
        if target.get("install"):
            yield from _tree(f"{setup.out}/gen/{target.name}", target.get("install"))
        for pattern in target.get("headers", ()):
            if not (paths := globs.expand(pattern.folder, pattern.text, setup.workspace.memory)):
                raise globs.no_match(pattern)
            yield from ((f"include/{os.path.basename(path)}", Path(path)) for path in paths)
        if text := package_file(setup, target):
            yield f"lib/cmake/{target.name}/{target.name}Config.cmake", text.encode()
    yield from _tree(f"{setup.out}/include", "include")
    if not setup.toolchain.device and any(target.kind == "library" for target in targets):
        yield from _tree(f"{SUPPORT}/cpu/include", "share/scons-ascend/host")


def _tree(folder: str, name: str) -> Iterator[tuple[str, Path]]:
    files = sorted(path for path in Path(folder).rglob("*") if path.is_file())
    return ((os.path.normpath(f"{name}/{path.relative_to(folder)}"), path) for path in files)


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
