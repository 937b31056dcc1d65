"""What ``init --ci`` writes."""

from __future__ import annotations

import json
import shlex
import sys

from scons_ascend.cli import ci_defaults, own_origin
from scons_ascend.errors import diagnostic
from scons_ascend.formats.placeholders import fill_text

#: pip takes this for a file and stops, so that nothing unknown is installed.
_PLACEHOLDER = "./put-the-URL-of-scons-ascend-here"


def matrix_text() -> str:
    """Return the lines to add to the manifest."""
    axes = {**ci_defaults.AXES, "soc": ci_defaults.SOCS}
    text = "\nmatrix:\n"
    for name, values in axes.items():
        text += f"  {name}: [{', '.join(values)}]\n"
    return text


def workflow_and_containers(install_from: str) -> dict[str, str]:
    """Return the text of each file, by its path in the project. ``install_from`` is for pip, and may be empty."""
    requirement = install_from or own_origin.requirement() or _placeholder_with_warning()
    # A JSON string is a YAML string too.
    files = {".github/workflows/ascend.yml": _fill_template("workflow.yml", requirement=json.dumps(requirement))}
    command = f"python3 -m pip install {shlex.quote(requirement)} && python3 -m SCons ide"
    first_soc = ci_defaults.SOCS[0]
    for system in ci_defaults.IMAGES:
        image = ci_defaults.image_for(system, first_soc)
        text = _fill_template("devcontainer.json", system=system, image=image, command=json.dumps(command))
        files[f".devcontainer/{system}/devcontainer.json"] = text
    return files


def _fill_template(name: str, **values: str) -> str:
    return fill_text((ci_defaults.TEMPLATES / name).read_text("utf-8"), values)


def _placeholder_with_warning() -> str:
    message = "CI cannot install scons-ascend yet, because this copy came from no URL that CI could reach"
    fix = (
        f"Replace {_PLACEHOLDER} in the workflow and the containers with a git+https URL or a wheel.\n"
        "'init --ci --install-from URL' writes them complete."
    )
    print(diagnostic("warning", message, fix=fix), file=sys.stderr)
    return _PLACEHOLDER
