"""Removing the outputs of targets and steps that the project no longer has."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterable
from contextlib import suppress
from typing import TYPE_CHECKING

from scons_ascend.run.configuration import Configuration

if TYPE_CHECKING:
    from scons_ascend.plan.plan import Plan


def remove_departed_targets(configuration: Configuration) -> None:
    out = configuration.setup.out
    names = set(os.listdir(f"{out}/obj")) if os.path.isdir(f"{out}/obj") else set()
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
    """Return the files that records vouch for. One outside the build folder counts only while it is unchanged."""
    setup, records = configuration.setup, filter(None, map(configuration.runner.records.load, record_files))
    written = {setup.roots.real(path): digest for record in records for path, digest in record.outputs.items()}
    return [p for p, digest in written.items() if p.startswith(setup.out) or configuration.memory.digest(p) == digest]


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
