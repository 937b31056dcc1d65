"""What ``init --ci`` writes."""

from __future__ import annotations

import json
from contextlib import suppress
from importlib import metadata

from scons_ascend import __version__
from scons_ascend.cli import ci_defaults
from scons_ascend.formats.placeholders import fill_text


def matrix_text() -> str:
    """Return the lines to add to the manifest."""
    axes = {**ci_defaults.AXES, "soc": ci_defaults.SOCS}
    text = "\nmatrix:\n"
    for name, values in axes.items():
        text += f"  {name}: [{', '.join(values)}]\n"
    return text


def workflow_and_containers() -> dict[str, str]:
    """Return the text of each file, by its path in the project."""
    files = {".github/workflows/ascend.yml": _fill_template("workflow.yml")}
    first_soc = ci_defaults.SOCS[0]
    for system in ci_defaults.IMAGES:
        image = ci_defaults.image_for(system, first_soc)
        text = _fill_template("devcontainer.json", system=system, image=image)
        files[f".devcontainer/{system}/devcontainer.json"] = text
    return files


def _fill_template(name: str, **values: str) -> str:
    template = (ci_defaults.TEMPLATES / name).read_text("utf-8")
    return fill_text(template, {"requirement": _requirement(), **values})


def _requirement() -> str:
    """Name this package for pip: by its commit if it came from a git server, else by its version."""
    with suppress(metadata.PackageNotFoundError, ValueError, KeyError):
        # pip writes this file when it installs a package from a URL.
        text = metadata.distribution("scons-ascend").read_text("direct_url.json")
        origin = json.loads(text or "")
        if origin["url"].startswith("https:"):
            checkout = origin["vcs_info"]
            return f"{checkout['vcs']}+{origin['url']}@{checkout['commit_id']}"
    return f"scons-ascend=={__version__}"
