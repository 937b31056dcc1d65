"""scons check"""

from __future__ import annotations

from collections.abc import Sequence

from scons_ascend.engine.build_state import BuildState
from scons_ascend.engine.console import Console
from scons_ascend.errors import diagnostic
from scons_ascend.manifest.project import Project
from scons_ascend.scons.script_graph import SocTarget


def names_to_check(project: Project, requested: list[str]) -> list[str]:
    """Return the targets that may have a check. Beside other targets, 'check' is about those alone."""
    names = []
    for name in requested or project.kinds:
        layers = project.target(name).layers_with_conditions()
        if any("check" in layer.values for layer in layers):
            names.append(name)
    return names


def report_checks(states: Sequence[BuildState], checked: set[SocTarget], console: Console) -> None:
    """Put the checks that ran into the build's result, and warn if there was none to run."""
    logs: set[str] = set()
    for state in states:
        for name, plan in state.plans.items():
            if SocTarget(state.config.soc.name, name) in checked:
                logs.update(state.config.roots.shown(check.main_output) for check in plan.checks)
    console.result.checks = [step for step in console.result.steps if step.output in logs]
    if not logs and not console.result.failures:
        fix = "Add 'check: check.py' to a kernel. The file defines check(kernel)."
        console.notify(diagnostic("warning", "no kernel of this build has a check", fix=fix))
