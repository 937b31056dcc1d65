"""A build with run_file=, whose one target is about to be run."""

from __future__ import annotations

import os
from collections.abc import Sequence

from SCons.Script import COMMAND_LINE_TARGETS

from scons_ascend.errors import AscendError, diagnostic, suggest
from scons_ascend.files.io import write_atomically
from scons_ascend.formats.run_file import RunFile
from scons_ascend.model import Target
from scons_ascend.rules.check import running
from scons_ascend.scons.session import Session
from scons_ascend.workspace.configuration import Configuration


def target_to_run(session: Session, configs: Sequence[Configuration]) -> Target:
    """Return the target that the command line names. Refuse it before the build if it could mean several files."""
    project = session.workspace.project
    if len(COMMAND_LINE_TARGETS) != 1:
        raise AscendError("run_file= is about one target", fix="Name exactly one.")
    (name,) = COMMAND_LINE_TARGETS
    if name in project.variants:
        raise AscendError(f"'{name}' has variants", fix=f"Name one of: {', '.join(project.variants[name])}")
    if name not in project.kinds:
        raise AscendError(f"there is no target '{name}'", fix=suggest(name, project.kinds))
    if len(configs) > 1:
        socs = ", ".join(config.soc.name for config in configs)
        raise AscendError(f"'{name}' can run on one SoC at a time, and this build is for {socs}", fix="Pass soc=.")
    return project.target(name)


def write_run_file(target: Target, config: Configuration, session: Session) -> None:
    content = RunFile(
        target.kind, config.soc.name, skipped=not config.builds(target), why_skipped=config.why_skipped(target)
    )
    if not content.skipped and config.runnable(target):
        content = content._replace(
            path=config.runnable(target),
            uses_device=running.uses_device(target, config),
            tolerates_hazards=running.tolerates_hazards(target, config),
            variables=_changed_variables(target, config.for_target(target.name)),
        )
        if warning := running.warning_of_run_mode(target, config):
            session.console.notify(diagnostic("warning", f"'{target.name}' {warning.message}", fix=warning.fix))
    path = session.variables.run_file
    try:
        write_atomically(path, content.encode())
    except OSError as error:
        raise AscendError(f"cannot write {path}: {error.strerror}", fix="Choose another run_file=.") from None


def _changed_variables(target: Target, config: Configuration) -> dict[str, str]:
    variables = running.variables_to_run(target, config)
    # Whoever runs the target chooses the folder.
    del variables["PWD"]
    return {name: value for name, value in variables.items() if value != os.environ.get(name)}
