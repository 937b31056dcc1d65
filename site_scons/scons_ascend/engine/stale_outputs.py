"""Removing the outputs of targets and steps that the project no longer has."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterable
from contextlib import suppress
from typing import TYPE_CHECKING

from scons_ascend.engine.build_state import Configuration

if TYPE_CHECKING:
    from scons_ascend.engine.plan import Plan


def remove_departed_targets(configuration: Configuration) -> None:
    out = configuration.setup.out
    names = _names(f"{out}/obj")
    if not names.issuperset(configuration.project.kinds) or ".state" not in names:
        names |= _kernels_without_records(configuration)
    if ".scratch" in names:
        shutil.rmtree(f"{out}/obj/.scratch", ignore_errors=True)
    for name in names.difference(configuration.project.kinds):
        if not name.startswith("."):
            _remove_target(configuration, name)


def remove_departed_steps(configuration: Configuration, plan: Plan) -> None:
    records = configuration.runner.records
    if plan.steps:
        planned = {records.path(step) for step in (*plan.steps, *plan.checks)}
        _remove(configuration, set(records.of_target(plan.target.name)) - planned)
    elif os.path.isdir(plan.obj):
        _remove_target(configuration, plan.target.name)


def recorded_outputs(configuration: Configuration, record_files: Iterable[str]) -> list[str]:
    """Return the files in the build folder that records vouch for. Those elsewhere are the user's to remove."""
    setup, records = configuration.setup, filter(None, map(configuration.runner.records.load, record_files))
    written = (setup.roots.real(path) for record in records for path in record.outputs)
    return [path for path in written if path.startswith(f"{setup.out}/")]


def _names(folder: str) -> set[str]:
    return set(os.listdir(folder)) if os.path.isdir(folder) else set()


def _kernels_without_records(configuration: Configuration) -> set[str]:
    """With obj/ deleted, only its description shows that a kernel was ours and not a file of the user's."""
    setup, project = configuration.setup, configuration.project
    names = {name.removesuffix(".json") for name in _names(f"{setup.out}/kernels") if name.endswith(".json")}
    found = set()
    for name in names.difference(project.kinds):
        path = f"{setup.out}/kernels/{name}.json"
        text = configuration.memory.read(path) or b""
        if b'"scons_ascend"' in text and os.fsencode(f'"binFileName": "{name}"') in text:
            images = (project.target(other) for other, kind in project.kinds.items() if kind == "image")
            taken = [*configuration.foreign, *(file for image in images for file in setup.products(image))]
            if path not in map(os.path.abspath, taken):
                found.add(name)
    return found


def _remove_target(configuration: Configuration, name: str) -> None:
    setup = configuration.setup
    _remove(configuration, configuration.runner.records.of_target(name))
    configuration.runner.remove(f"{setup.out}/kernels/{name}{end}" for end in (setup.toolchain.image_suffix, ".json"))
    for private in ("gen", "obj"):
        shutil.rmtree(f"{setup.out}/{private}/{name}", ignore_errors=True)
    configuration.memory.forget(f"target {name}")


def _remove(configuration: Configuration, record_files: Iterable[str]) -> None:
    record_files = list(record_files)
    outputs = recorded_outputs(configuration, record_files)
    configuration.runner.remove(path for path in outputs if path not in configuration.producers)
    for file in record_files:
        with suppress(OSError):
            os.unlink(file)
