"""The public files of a library or a program."""

from __future__ import annotations

from importlib.machinery import EXTENSION_SUFFIXES

from scons_ascend.model import Target
from scons_ascend.workspace.layout import OutputLayout
from scons_ascend.workspace.target_placeholders import with_names_filled

ACL_OPTIONS_SUFFIX = "_acl_options.h"


def is_python_module(target: Target) -> bool:
    return "python" in target.get("kind", ())


def output_name(target: Target) -> str:
    return with_names_filled(target.get("output_name", "{this.name}"), target)


def module_name(target: Target) -> str:
    """A dot would stand for a package."""
    return output_name(target).replace(".", "_")


def install_dir(target: Target) -> str:
    """Return the folder below the prefix that a target's files go to."""
    usual = "bin" if target.kind == "program" else "lib"
    return with_names_filled(target.get("install_dir", usual), target)


def linked_files(target: Target, layout: OutputLayout) -> dict[str, str]:
    """Return a target's file for each form that it takes: shared, static, python or program."""
    name = output_name(target)
    if target.kind == "program":
        return {"program": f"{layout.bin}/{name}"}
    files = {
        "shared": f"{layout.lib}/lib{name}.so",
        "static": f"{layout.lib}/lib{name}.a",
        "python": f"{layout.lib}/{module_name(target)}{EXTENSION_SUFFIXES[0]}",
    }
    forms = target.get("kind") or ("shared",)
    return {form: files[form] for form in forms}
