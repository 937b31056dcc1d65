"""The code that conditions keep out of a library, to explain a symbol that it lacks."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from scons_ascend.engine.plan import Plan
from scons_ascend.manifest.project import mentions
from scons_ascend.model import Pattern, Target
from scons_ascend.rules.common.patterns import expand_patterns
from scons_ascend.rules.library.dependencies import Dependency
from scons_ascend.rules.library.missing_symbols import LeftOutCode
from scons_ascend.workspace.conditions import Verdict, evaluate

_SOURCE_KEYS = ("sources", "host_sources")


def left_out_code(plan: Plan, libraries: Sequence[Dependency]) -> list[LeftOutCode]:
    found = []
    for user in (plan.target, *(library.target for library in libraries)):
        found += _skipped_targets(plan, user)
        found += _unmet_items(plan, user)
    return found


def _skipped_targets(plan: Plan, user: Target) -> list[LeftOutCode]:
    found = []
    for name in plan.project.referenced_by(user):
        target = plan.project.target(name)
        if key := plan.config.key_that_skips(target):
            reason = f"belongs to '{name}'. Its '{key}' leaves that out of this build"
            patterns = [pattern for source_key in _SOURCE_KEYS for pattern in mentions(target, source_key)]
            found.append(LeftOutCode(reason, _files(plan, patterns)))
    return found


def _unmet_items(plan: Plan, user: Target) -> list[LeftOutCode]:
    found = []
    for item in mentions(user, "when"):
        patterns = [pattern for key in _SOURCE_KEYS for pattern in item.values.get(key, ())]
        if patterns and evaluate(item, plan.config, source="") is Verdict.NO:
            found.append(LeftOutCode(f"is under a 'when' of '{user.name}' that does not hold", _files(plan, patterns)))
    return found


def _files(plan: Plan, patterns: Iterable[Pattern]) -> tuple[str, ...]:
    """The sources of code that is left out need not exist."""
    return tuple(expand_patterns(plan, patterns, generated=(), if_unmatched=lambda pattern: []))
