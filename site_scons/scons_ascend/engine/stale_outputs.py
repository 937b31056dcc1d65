"""Removing the outputs of targets and steps that the project no longer has."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterable
from contextlib import suppress
from typing import TYPE_CHECKING

from scons_ascend.engine.build_state import BuildState

if TYPE_CHECKING:
    from scons_ascend.engine.plan import Plan


def remove_departed_targets(state: BuildState) -> None:
    out = state.config.out
    names = _names(f"{out}/obj")
    if not names.issuperset(state.project.kinds) or ".state" not in names:
        names |= _kernels_without_records(state)
    if ".scratch" in names:
        shutil.rmtree(f"{out}/obj/.scratch", ignore_errors=True)
    for name in names.difference(state.project.kinds):
        if not name.startswith("."):
            _remove_target(state, name)


def remove_departed_steps(state: BuildState, plan: Plan) -> None:
    records = state.runner.records
    if plan.steps:
        planned = {records.path(step) for step in (*plan.steps, *plan.checks)}
        _remove(state, set(records.of_target(plan.target.name)) - planned)
    elif os.path.isdir(plan.obj):
        _remove_target(state, plan.target.name)


def recorded_outputs(state: BuildState, record_files: Iterable[str]) -> list[str]:
    """Return the files in the build folder that records vouch for. Those elsewhere are the user's to remove."""
    config, records = state.config, filter(None, map(state.runner.records.load, record_files))
    written = (config.roots.real(path) for record in records for path in record.outputs)
    return [path for path in written if path.startswith(f"{config.out}/")]


def _names(folder: str) -> set[str]:
    return set(os.listdir(folder)) if os.path.isdir(folder) else set()


def _kernels_without_records(state: BuildState) -> set[str]:
    """With obj/ deleted, only its description shows that a kernel was ours and not a file of the user's."""
    config, project = state.config, state.project
    names = {name.removesuffix(".json") for name in _names(f"{config.out}/kernels") if name.endswith(".json")}
    found = set()
    for name in names.difference(project.kinds):
        path = f"{config.out}/kernels/{name}.json"
        text = state.tracker.read(path) or b""
        if b'"scons_ascend"' in text and os.fsencode(f'"binFileName": "{name}"') in text:
            images = (project.target(other) for other, kind in project.kinds.items() if kind == "image")
            taken = [*state.external, *(file for image in images for file in config.products(image))]
            if path not in map(os.path.abspath, taken):
                found.add(name)
    return found


def _remove_target(state: BuildState, name: str) -> None:
    config = state.config
    _remove(state, state.runner.records.of_target(name))
    state.runner.remove(f"{config.out}/kernels/{name}{end}" for end in (config.toolchain.image_suffix, ".json"))
    for private in ("gen", "obj"):
        shutil.rmtree(f"{config.out}/{private}/{name}", ignore_errors=True)
    state.tracker.forget(f"target {name}")


def _remove(state: BuildState, record_files: Iterable[str]) -> None:
    record_files = list(record_files)
    outputs = recorded_outputs(state, record_files)
    state.runner.remove(path for path in outputs if path not in state.producers)
    for file in record_files:
        with suppress(OSError):
            os.unlink(file)
