"""One hash of everything in a project that can reach a SoC's targets. It holds nothing of the machine or the path."""

from __future__ import annotations

import json
import os
import re
import sys
from collections.abc import Iterable
from typing import Any

from scons_ascend import __version__
from scons_ascend.files.io import digest_of
from scons_ascend.model import SettingsLayer
from scons_ascend.query.origins import plain, toolchain_files
from scons_ascend.query.possible_inputs import InputFinder, SConsFacts
from scons_ascend.rules.kernel.products import embedded_kernels
from scons_ascend.workspace.configuration import Configuration

#: Conditions that are settled by now, keys that stand as layers of their own, and keys that change no output.
_LEFT_OUT = ("socs", "soc", "profiles", "extends", "when", "cube", "vec", "check", "headers", "install")


def digests(config: Configuration, reaches: InputFinder, around: SConsFacts) -> dict[str, str]:
    """``build`` covers what the outputs are made from, and ``extras`` what only 'check' and 'install' read."""
    workspace = config.workspace
    tracker, top = workspace.tracker, _repository(workspace.root)
    build_dir = workspace.variables.build_dir

    def contents(paths: Iterable[str]) -> list[tuple[str, str | None]]:
        """A file outside the repository belongs to the image, unless it is named from the project's folder."""
        kept = (path for path in paths if path not in reaches.made and (path[0] != "/" or path.startswith(f"{top}/")))
        near = {os.path.relpath(path) for path in kept if not os.path.abspath(path).startswith(f"{build_dir}/")}
        return [(path, tracker.digest(path)) for path in sorted(near)]

    def declared(layer: SettingsLayer) -> dict[str, Any]:
        values = {key: plain(value) for key, value in sorted(layer.values.items()) if key not in _LEFT_OUT}
        values |= {key: reaches.built(values[key]) for key in ("kernels", "libraries") if key in values}
        return {**values, "core": layer.origin} if layer.origin in ("cube", "vec") else values

    names = sorted(reaches.targets)
    targets = [
        [name, target.kind, target.folder, name in embedded_kernels(config)]
        + [values for layer in reaches.of(name).layers if (values := declared(layer))]
        for name, target in sorted(reaches.targets.items())
    ]
    text = json.dumps(targets, ensure_ascii=False)
    places = {os.path.expanduser("~"): "~", top: os.path.relpath(top), workspace.root: ".", build_dir: "<build>"}
    places.pop("/", None)
    for place, name in sorted({**places, sys.executable: "{python}"}.items(), key=lambda pair: -len(pair[0])):
        text = re.sub(rf"{re.escape(json.dumps(place, ensure_ascii=False)[1:-1])}(?![\w.+-])", name, text)

    files = {path for name in names for path in reaches.of(name).files}
    # What another builder does stands only in the scripts.
    files.update(() if files.isdisjoint(around.others) else around.scripts)
    toolchain = [(os.path.basename(path), tracker.digest(path)) for path in toolchain_files(config)[0]]
    wanted = sorted(word.text for word in workspace.project.cann)
    return {
        "build": digest_of(__version__, config.soc.name, config.profile, wanted, toolchain, text, contents(files)),
        "extras": digest_of([(name, contents(reaches.of(name).extras)) for name in names]),
    }


def _repository(root: str) -> str:
    folder = root
    while folder != "/" and not os.path.exists(f"{folder}/.git"):
        folder = os.path.dirname(folder)
    return root if folder == "/" else folder
