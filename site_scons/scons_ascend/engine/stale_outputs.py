"""Removing the outputs of targets and steps that the project no longer has."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterator
from contextlib import contextmanager

from scons_ascend.engine.build_state import BuildState
from scons_ascend.engine.plan import Plan
from scons_ascend.errors import AscendError


@contextmanager
def _failure_as_error() -> Iterator[None]:
    """A stale output that stayed would be installed, or read by a compiler."""
    try:
        yield
    except OSError as error:
        message = f"cannot remove {error.filename}, which is out of date: {error.strerror}"
        raise AscendError(message, fix="Make its folder writable, or remove it yourself.") from None


@_failure_as_error()
def remove_departed_targets(state: BuildState) -> None:
    layout = state.config.layout
    built: set[str] = set()
    if os.path.isdir(layout.all_obj):
        built = set(os.listdir(layout.all_obj))
    # A killed build leaves its scratch folders behind.
    if os.path.basename(layout.scratch) in built and os.listdir(layout.scratch):
        state.remover.private(layout.scratch)
    departed = [name for name in built.difference(state.project.kinds) if not name.startswith(".")]
    for name in departed:
        _remove_target(state, name)
    may_have_lost_records = not built.issuperset(state.project.kinds) or not os.path.exists(layout.state)
    if departed or may_have_lost_records:
        _remove_orphaned_products(state)


@_failure_as_error()
def remove_departed_steps(state: BuildState, plan: Plan) -> None:
    """``plan`` must be final. It has no steps if its target is skipped on this SoC."""
    name = plan.target.name
    if plan.steps:
        planned = {state.records.path(step) for step in plan.steps}
        _remove_recorded(state, set(state.records.files_of_target(name)) - planned)
    elif os.path.isdir(plan.obj):
        _remove_target(state, name)


def _remove_orphaned_products(state: BuildState) -> None:
    """Remove what departed targets left, where their records have been deleted or damaged."""
    config = state.config
    orphans = []
    for kind in state.kinds.values():
        orphans += kind.orphaned_products(config)
    if not orphans:
        return
    # A SConscript may have put a file of its own in the same place.
    claimed = list(state.external)
    for kind in state.kinds.values():
        if kind.has_chosen_output:
            for target in state.project.targets_of_kind(kind.name):
                claimed += config.products(target)
    claimed_stems = {os.path.splitext(os.path.abspath(path))[0] for path in claimed}
    for path in orphans:
        stem = os.path.splitext(path)[0]
        if stem not in claimed_stems:
            state.remover.ours(path)
            _remove_target(state, os.path.basename(stem))


def _remove_target(state: BuildState, name: str) -> None:
    _remove_recorded(state, state.records.files_of_target(name))
    state.remover.private(state.config.layout.gen(name))
    state.remover.private(state.config.layout.obj(name))
    state.forget_target(name)


def _remove_recorded(state: BuildState, record_files: Collection[str]) -> None:
    if not record_files:
        return
    layout = state.config.layout
    stale = {}
    for path, digest in state.records.outputs_of(record_files, state.config.roots).items():
        # Another step may have taken a file over, and one outside the build folder is the user's to remove.
        heir = state.producers.get(path)
        is_taken_over = heir is not None and state.records.get(heir) is not None
        if layout.holds(path) and not is_taken_over:
            stale[path] = digest
    state.remover.recorded(stale)
    for record_file in record_files:
        state.remover.private(record_file)
