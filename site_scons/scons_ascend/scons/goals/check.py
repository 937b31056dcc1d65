"""scons check"""

from __future__ import annotations

from collections.abc import Collection, Sequence

from scons_ascend.engine.build_result import StepResult
from scons_ascend.engine.build_state import BuildState
from scons_ascend.engine.console import Console
from scons_ascend.errors import diagnostic
from scons_ascend.manifest.project import Project
from scons_ascend.rules.check.kind import Check, check_of, subject_name
from scons_ascend.rules.registry import load_kinds


def add_checks(project: Project, requested: Collection[str]) -> dict[str, str]:
    """Bring checks into the project. Beside other targets, 'check' is about those alone.

    Return the name of each check by that of its subject.
    """
    load_kinds("check")
    checks = {}
    for name in requested or project.kinds:
        if check := check_of(project.target(name)):
            project.add_for_goal(check, like=name)
            checks[name] = check.name
    return checks


def report_checks(states: Sequence[BuildState], console: Console, is_dry: bool) -> None:
    """Put the checks that ran into the build's result, and list how each has ended."""
    result = console.result
    result.checks = [step for step in result.steps if step.kind == Check.name]
    started = {(step.target, step.soc): step for step in result.checks}

    rows: dict[str, list[str]] = {"passed": [], "failed": [], "not run": []}
    for name, soc in _planned_checks(states):
        label = f"{name} for {soc}" if len(states) > 1 else name
        step = started.get((name, soc))
        if step:
            label += f" ({step.end - step.start:.1f} s)"
        rows[_outcome(step)].append(label)

    has_skipped_check = any(_has_skipped_check(state) for state in states)
    if not any(rows.values()) and has_skipped_check:
        console.notify(diagnostic("warning", "no check ran, as the targets that have one are skipped in this build"))
    elif not any(rows.values()) and not result.failures:
        fix = "Add 'check: check.py' to a kernel, a program or a package. docs/testing.md says what the file holds."
        console.notify(diagnostic("warning", "no target of this build has a check", fix=fix))
    elif any(rows.values()) and not is_dry:
        console.say(_summary(rows))


def _has_skipped_check(state: BuildState) -> bool:
    checks = [plan.target for plan in state.plans.values() if plan.target.kind == Check.name]
    return not all(map(state.config.builds, checks))


def _planned_checks(states: Sequence[BuildState]) -> list[tuple[str, str]]:
    """Return the subject and the SoC of each."""
    planned = []
    for state in states:
        for name, plan in state.plans.items():
            if plan.target.kind == Check.name and plan.steps:
                planned.append((subject_name(name), state.config.soc.name))
    return sorted(planned)


def _outcome(step: StepResult | None) -> str:
    if step is None:
        return "not run"
    return "passed" if step.outcome == "compiled" else "failed"


def _summary(rows: dict[str, list[str]]) -> str:
    lines = []
    counts = []
    for outcome, labels in rows.items():
        lines += [f"  {outcome:<8} {label}" for label in labels]
        if labels:
            counts.append(f"{len(labels)} {outcome}")
    return "\n".join([*lines, f"ascend: checks: {', '.join(counts)}"])
