"""The parts of plan.json for one SoC, kept between runs. A target is described again only after it has changed."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from scons_ascend.engine.build_state import BuildState
from scons_ascend.files.io import digest_of
from scons_ascend.files.tracker import FileTracker
from scons_ascend.query.plan_file import PlanFile, TargetPart
from scons_ascend.query.scons_facts import SConsFacts

if TYPE_CHECKING:
    from scons_ascend.query.plan_parts import PlanParts

T = TypeVar("T")

_OVERVIEW = "overview"
_SHARED_READS = "shared reads"


class _Overview(NamedTuple):
    #: The entry of the SoC itself.
    configuration: str
    #: A hash of what surrounds each target. Most changes to a manifest leave it as it is, so other parts survive them.
    surroundings: str


def _tracker_key(name: str) -> str:
    return f"part {name}"


class SavedPlan:
    """The saved parts of one SoC, and the overview that they all rest on.

    They are in a tracker of their own, so that builds need not look at the files which only the plan rests on.
    """

    def __init__(self, state: BuildState, facts: SConsFacts, new_parts: Callable[[BuildState], PlanParts]) -> None:
        self._state = state
        self._workspace = state.config.workspace
        self._new_parts = new_parts
        self._tracker = FileTracker(state.config.layout.saved_plan, self._workspace.version)
        self._configuration, self._surroundings = self._overview(facts)
        self._shared_reads: dict[str, str] = {}
        if self._tracker.is_valid(_SHARED_READS, self._surroundings):
            self._shared_reads = self._tracker.value(_SHARED_READS)

    def undescribed_targets(self) -> list[str]:
        """Return the targets that need a plan, because no saved part holds for them."""
        names = []
        for name in self._state.project.kinds:
            extra_key = self._extra_key(name)
            if extra_key is None or not self._tracker.is_valid(_tracker_key(name), extra_key):
                names.append(name)
        return names

    def add_to(self, file: PlanFile) -> None:
        """Add the SoC to a plan, and save the new parts. The undescribed targets must have plans by now."""
        parts = [self._part(name) for name in self._state.project.kinds]
        shared_reads = {}
        for part in parts:
            for name in part.shared_reads:
                shared_reads[name] = self._shared_reads.get(name) or self._parts.shared_reads[name]
        file.add(self._configuration, parts, shared_reads)
        if shared_reads != self._shared_reads:
            self._tracker.keep(_SHARED_READS, self._surroundings, uses={}, value=shared_reads)
        self._tracker.save()

    @cached_property
    def _parts(self) -> PlanParts:
        return self._new_parts(self._state)

    def _overview(self, facts: SConsFacts) -> _Overview:
        manifests = {path: self._workspace.tracker.digest(path) for path in self._workspace.project.listed_by}
        extra_key = digest_of(facts, manifests, self._state.plan_keys.of_all(), self._state.config.roots.folders)
        if self._tracker.is_valid(_OVERVIEW, extra_key):
            overview: _Overview = self._tracker.value(_OVERVIEW)
            return overview
        return self._make(
            _OVERVIEW, extra_key, lambda: _Overview(self._parts.configuration(), self._parts.surroundings())
        )

    def _extra_key(self, name: str) -> str | None:
        """Return what a target's part rests on besides files. A target that is not up to date has no such key."""
        since = self._state.up_to_date_since(name)
        if since is None:
            return None
        return f"{self._surroundings[:24]} {since}"

    def _part(self, name: str) -> TargetPart:
        plan = self._state.plans.get(name)
        if plan is None:
            saved: TargetPart = self._tracker.value(_tracker_key(name))
            return saved
        return self._make(_tracker_key(name), self._extra_key(name), lambda: self._parts.target(name, plan))

    def _make(self, key: str, extra_key: str | None, compute: Callable[[], T]) -> T:
        """Work out a value, which reads files through the workspace's tracker. Keep it in ours if it has a key."""
        reader = self._workspace.tracker
        with reader.watch() as read:
            value = compute()
        self._tracker.forget(key)
        if extra_key is None or reader.have_changed(read):
            return value
        with self._tracker.watch() as uses:
            for path in reader.paths_of(read):
                has_changed_since_it_was_read = self._tracker.digest(path) != reader.digest(path)
                if has_changed_since_it_was_read:
                    return value
        self._tracker.keep(key, extra_key, uses, value)
        return value
