"""Warning of the words on scons' command line that neither the tool nor the project's scripts make use of."""

from __future__ import annotations

import os
import sys
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path

from SCons.Script import ARGUMENTS, COMMAND_LINE_TARGETS, GetOption

from scons_ascend.errors import diagnostic
from scons_ascend.manifest.variables import FULL_PREFIX, HELP, SOC_VERSION, Variables, words_for_the_tool
from scons_ascend.scons import node_access
from scons_ascend.workspace.workspace import Workspace

#: The variables that only one goal reads.
_GOAL_OF_VARIABLE = {"prefix": "install", "plan_file": "plan"}


def check_words(workspace: Workspace, prefix: str) -> list[str]:
    """Refuse a wrong option, and return the warnings. Call this once all SConscripts have been read."""
    options = workspace.option_values()
    unknown = []
    needs = {}
    for typed, value in ARGUMENTS.items():
        names = words_for_the_tool({typed: value}, prefix).keys() & HELP.keys()
        if typed in options:
            continue
        if not names:
            unknown.append(typed)
        elif need := _missing_for(names.pop(), prefix, workspace.variables):
            needs[typed] = need
    warnings = _overruled_soc_version(ARGUMENTS, prefix)
    if unknown or needs:
        warnings += _explain(unknown, needs, workspace, prefix)
    return warnings


def _missing_for(name: str, prefix: str, variables: Variables) -> str:
    """Name what the command line lacks for a variable to have an effect."""
    if name.startswith("remote_") and not variables.remote:
        return f"{prefix}remote=URL"
    goal = _GOAL_OF_VARIABLE.get(name)
    if goal and not COMMAND_LINE_TARGETS and not GetOption("interactive") and not GetOption("clean"):
        # Any target that is named might be an alias for the goal.
        return f"the target '{goal}'"
    return ""


def _overruled_soc_version(words: Mapping[str, str], prefix: str) -> list[str]:
    soc = words.get(f"{prefix}soc")
    version = words.get(f"{prefix}{SOC_VERSION}")
    if not soc or not version or soc.lower() == version.lower() or f"{FULL_PREFIX}soc" in words:
        return []
    message = f"{prefix}soc={soc} overrules {prefix}{SOC_VERSION}={version}"
    return [diagnostic("warning", message, fix="Give one of them. Either takes several names, as in a2,a5.")]


def _explain(unknown: Collection[str], needs: Mapping[str, str], workspace: Workspace, prefix: str) -> list[str]:
    from scons_ascend.manifest.unused_words import idle_words, refuse_unknown_options, unknown_words

    scripts = ""
    for path in _project_code(workspace.root):
        with suppress(OSError):
            scripts += Path(path).read_text("utf-8", "replace")
    if workspace.project.options:
        refuse_unknown_options(unknown, workspace.project.options, prefix, scripts)
    unused = [*unknown_words(unknown, prefix, scripts), *idle_words(needs, scripts)]
    return [diagnostic("warning", word.message, fix=word.fix) for word in unused]


def _project_code(root: str) -> list[str]:
    """Return the SConscripts, and the loaded modules that are the project's or that have imported ARGUMENTS."""
    paths = [script.abspath for script in node_access.sconscripts()]
    paths.append(os.path.join(root, "site_scons/site_init.py"))
    for name, module in list(sys.modules.items()):
        members = getattr(module, "__dict__", {})
        path = members.get("__file__")
        if not path or name.partition(".")[0] in ("SCons", "scons_ascend", "__main__"):
            continue
        is_in_project = os.path.abspath(path).startswith(f"{root}/") and "/site-packages/" not in path
        if is_in_project or members.get("ARGUMENTS") is ARGUMENTS:
            paths.append(path)
    return paths
