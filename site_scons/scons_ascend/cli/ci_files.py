"""What ``init --ci`` writes."""

from __future__ import annotations

import json
from contextlib import suppress
from importlib import metadata

from scons_ascend import __version__
from scons_ascend.cli.ci_defaults import DEFAULTS, TEMPLATES, image_for
from scons_ascend.formats.placeholders import fill_text


def matrix() -> str:
    axes = {**DEFAULTS["axes"], "soc": DEFAULTS["socs"]}
    return "\nmatrix:\n" + "".join(f"  {name}: [{', '.join(values)}]\n" for name, values in axes.items())


def files() -> dict[str, str]:
    def filled(name: str, **values: str) -> str:
        return fill_text((TEMPLATES / name).read_text("utf-8"), {"requirement": _requirement(), **values})

    found = {".github/workflows/ascend.yml": filled("workflow.yml")}
    for system in DEFAULTS["images"]:
        text = filled("devcontainer.json", system=system, image=image_for(system, DEFAULTS["socs"][0]))
        found[f".devcontainer/{system}/devcontainer.json"] = text
    return found


def _requirement() -> str:
    """Name this very package for pip: by its commit if it came from a git server, else by its version."""
    with suppress(metadata.PackageNotFoundError, ValueError, KeyError):
        origin = json.loads(metadata.distribution("scons-ascend").read_text("direct_url.json") or "")
        if origin["url"].startswith("https:"):
            return f"{origin['vcs_info']['vcs']}+{origin['url']}@{origin['vcs_info']['commit_id']}"
    return f"scons-ascend=={__version__}"
