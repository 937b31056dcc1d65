"""Where 'install' puts the data files of a library or a program."""

from __future__ import annotations

import os

from scons_ascend.engine.plan import Plan, PlanContext
from scons_ascend.model import Target
from scons_ascend.rules.common.patterns import start_folders
from scons_ascend.rules.common.sources import find_sources
from scons_ascend.rules.library.products import install_dir
from scons_ascend.workspace.configuration import Configuration


def installed_data(target: Target, config: Configuration) -> list[tuple[str, str]]:
    """Return each file's path below the prefix, and the file.

    A file keeps its path from the folder that its pattern starts in. One outside that folder keeps only its name.
    """
    plan = Plan(target, PlanContext(config, config.workspace.tracker, external={}))
    files = []
    for path, pattern in find_sources(plan, target.get("data", ())).items():
        (start,) = start_folders(plan, pattern, generated=())
        name = os.path.relpath(path, start or os.curdir)
        if name.startswith(f"{os.pardir}/"):
            name = os.path.basename(name)
        files.append((os.path.join(install_dir(target), name), os.path.abspath(path)))
    return files
