"""Getting a project's plan from SCons, so that what its scripts declare counts."""

from __future__ import annotations

import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from typing import Any

from scons_ascend import PACKAGE
from scons_ascend.cli import options
from scons_ascend.errors import AscendError, diagnostic

Plan = dict[str, Any]


class PlanningError(AscendError):
    """SCons has failed, and the message is what it printed."""

    def __str__(self) -> str:
        return self.message

    @property
    def reason(self) -> str:
        match = re.search(r"error: (.*)", self.message)
        return match[1] if match else self.message.partition("\n")[0]


def project_root() -> str:
    if not (root := options.find_root()):
        fix = "Run this inside a project. 'scons-ascend init' writes one."
        raise AscendError(f"there is no SConstruct in {os.getcwd()} or above it", fix=fix)
    return root


def run_plan(root: str, variables: Mapping[str, str]) -> tuple[Plan, str]:
    """Return the plan, and the warnings that came with it."""
    path = os.pathsep.join(filter(None, (os.environ.get("PYTHONPATH"), _package_path())))
    # Options such as -n or -c are meant for builds.
    environment = {**os.environ, "SCONSFLAGS": "", **({"PYTHONPATH": path} if path else {})}
    with tempfile.TemporaryDirectory(prefix="scons-ascend-") as folder:
        words = (f"{name}={value}" for name, value in {**variables, "plan_file": f"{folder}/plan.json"}.items())
        done = subprocess.run(
            [sys.executable, "-m", "SCons", "-Q", *words, "plan"],
            cwd=root,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
            errors="replace",
        )
        if not os.path.exists(f"{folder}/plan.json"):
            fix = "Check that the SConstruct calls AscendProject, AscendKernel or their like."
            silent = not done.stderr.strip() or "Do not know how to make" in done.stderr or not done.returncode
            raise PlanningError(diagnostic("error", "SCons wrote no plan", fix=fix) if silent else done.stderr.strip())
        with open(f"{folder}/plan.json", "rb") as file:
            return json.load(file), done.stderr


def load_plan(variables: Mapping[str, str]) -> tuple[Plan, list[str]]:
    """Return the plan and notes about it. With no toolkit, or a file missing, it is the one on paper.

    Where the manifest's fallback was taken, ``instead_of`` names the SoCs that it stands in for.
    """
    root, notes = project_root(), []
    try:
        plan, warnings = run_plan(root, variables)
    except PlanningError as error:
        plan, warnings = run_plan(root, {**variables, "paper": "1"})
        notes.append(f"this answer rests on the declarations alone, because {error.reason}")
    fallback = re.search(r"^ascend: note: no CANN toolkit .* instead of (.*)$", warnings, re.MULTILINE)
    plan["instead_of"] = fallback[1].replace(" ", "") if fallback else ""
    sys.stderr.write(warnings)
    return plan, notes


def tell(notes: list[str]) -> None:
    for note in notes:
        print(diagnostic("note", note), file=sys.stderr)


def _package_path() -> str:
    """Return where SCons must look for this package, unless it is installed."""
    folder = os.path.dirname(PACKAGE)
    return "" if os.path.basename(folder) in ("site-packages", "dist-packages") else folder
