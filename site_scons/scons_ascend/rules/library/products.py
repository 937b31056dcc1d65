"""The public files of a library or a program."""

from __future__ import annotations

from importlib.machinery import EXTENSION_SUFFIXES

from scons_ascend.model import Target
from scons_ascend.workspace.layout import OutputLayout

ACL_OPTIONS_SUFFIX = "_acl_options.h"


def is_python_module(target: Target) -> bool:
    return "python" in target.get("kind", ())


def linked_files(target: Target, layout: OutputLayout) -> dict[str, str]:
    """Return a target's file for each form that it takes: shared, static, python or program."""
    if target.kind == "program":
        return {"program": f"{layout.bin}/{target.name}"}
    files = {
        "shared": f"{layout.lib}/lib{target.name}.so",
        "static": f"{layout.lib}/lib{target.name}.a",
        "python": f"{layout.lib}/{target.name}{EXTENSION_SUFFIXES[0]}",
    }
    forms = target.get("kind") or ("shared",)
    return {form: files[form] for form in forms}
