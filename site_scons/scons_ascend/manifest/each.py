"""The key 'each': one declaration becomes a target for each of some files."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Sequence

from scons_ascend.errors import AscendError
from scons_ascend.files import globs
from scons_ascend.files.tracker import FileTracker
from scons_ascend.manifest.project import EACH_FILE_KEY
from scons_ascend.model import Pattern, SettingsLayer


def layers_of_files(patterns: Sequence[Pattern], tracker: FileTracker, build_dir: str) -> dict[str, SettingsLayer]:
    """Return what each file adds to the declaration, by the word that it adds to the name.

    The result is empty if a pattern finds nothing. That is an error only where the target is built.
    """
    layers: dict[str, SettingsLayer] = {}
    for path, pattern in _files(patterns, tracker, build_dir).items():
        stem, _ = os.path.splitext(os.path.basename(path))
        word = re.sub(r"[^\w+-]", "_", stem)
        if word in layers:
            message = f"{layers[word].values[EACH_FILE_KEY]} and {path} would both give a target the name '{word}'"
            raise AscendError(message, pattern.at, "Rename one, or list them in two declarations.")
        source = Pattern(folder="", text=glob.escape(os.path.join(os.curdir, path)), at=pattern.at)
        layers[word] = SettingsLayer(f"each {path}", pattern.at, {EACH_FILE_KEY: path, "sources": (source,)})
    return layers


def _files(patterns: Sequence[Pattern], tracker: FileTracker, build_dir: str) -> dict[str, Pattern]:
    found: dict[str, Pattern] = {}
    for pattern in patterns:
        text = pattern.text.removeprefix("!")
        if text.startswith("{"):
            fix = "Targets are named before anything is built, so list the project's own files."
            raise AscendError(f"'each' cannot take '{pattern.text}'", pattern.at, fix)
        paths = globs.expand(pattern.folder, text, tracker, build_dir)
        if pattern.text.startswith("!"):
            found = {path: its_pattern for path, its_pattern in found.items() if path not in paths}
        elif paths:
            found.update(dict.fromkeys(paths, pattern))
        else:
            return {}
    return found
