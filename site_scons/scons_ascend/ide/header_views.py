"""Headers in the editor: the project's own, and those that only a build would write."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

from scons_ascend.engine.plan import Plan
from scons_ascend.errors import AscendError
from scons_ascend.files.tracker import FileTracker
from scons_ascend.formats.cxx import parameter_types
from scons_ascend.formats.cxx.declarations import read_source
from scons_ascend.formats.kernel_json import JsonEntry, JsonParameter
from scons_ascend.rules.common import command_lines
from scons_ascend.rules.common.compile import Compile
from scons_ascend.rules.common.prescan import text_of
from scons_ascend.rules.common.write import Write
from scons_ascend.rules.kernel.link_action import LinkImage
from scons_ascend.rules.kernel.products import embedded_kernels, launcher_suffix

_DIRECTIVE = re.compile(
    r'/\*.*?\*/|//[^\n]*|^[ \t]*#[ \t]*(?:(if|endif)|include[ \t]*(?:"([^"\n]+)"|<([^>\n]+)>))', re.M | re.S
)
_GUARD = re.compile(r"(?:\s|//[^\n]*\n|/\*(?:[^*]|\*(?!/))*\*/)*#\s*ifndef\s+(\w+)\s*#\s*define\s+\1\b")
_MAX_DEPTH = 200


class _Include(NamedTuple):
    name: str
    is_quoted: bool
    is_conditional: bool


def included(plan: Plan, source: str, arguments: Sequence[str]) -> dict[str, list[str]]:
    """Return the project headers that a source might include, each with the headers that always come before it.

    Many a kernel's header includes nothing, and counts on its user to have included the Ascend C headers.
    """
    workspace, tracker = plan.config.workspace, plan.tracker
    folders = [*command_lines.values_after(arguments, "-iquote"), *command_lines.values_after(arguments, "-I")]
    unbuilt = (plan.layout.include, f"{workspace.variables.build_dir}/ide/")
    search = [plan.config.roots.shown(folder) or "." for folder in folders if not folder.startswith(unbuilt)]
    found: dict[str, list[str]] = {source: []}

    def visit(path: str, before: list[str], depth: int) -> None:
        for name, is_quoted, is_conditional in tracker.memoize(
            f"includes {path}", "", partial(_includes, path, tracker)
        ):
            places = (os.path.normpath(os.path.join(f, name)) for f in [os.path.dirname(path)] * is_quoted + search)
            header = next(filter(tracker.is_file, places), None)
            if header and header not in found and depth < _MAX_DEPTH:
                found[header] = before
                visit(header, before, depth + 1)
            # A header that is still open includes this one, and would include it a second time.
            if not is_conditional and (not header or header in closed):
                before = list(dict.fromkeys((*before, os.path.join(workspace.root, header) if header else name)))
        closed.add(path)

    closed: set[str] = set()
    visit(source, [], 0)
    del found[source]
    return found


def _includes(path: str, tracker: FileTracker) -> list[_Include]:
    text = text_of(path, tracker)
    depth = -1 if _GUARD.match(text) else 0
    found = []
    for condition, quoted, angled in _DIRECTIVE.findall(text):
        depth += (condition == "if") - (condition == "endif")
        if quoted or angled:
            found.append(_Include(quoted or angled, bool(quoted), depth > 0))
    return found


def provisional(plan: Plan) -> dict[str, str]:
    """Return the headers that a build of this target puts in the include folder, as well as they can be told now."""
    if plan.target.name in embedded_kernels(plan.config):
        from scons_ascend.rules.kernel import launchers

        entries = [entry._replace(parameters=tuple(map(_sized, entry.parameters or ()))) for entry in _entries(plan)]
        try:
            return launchers.headers(plan.target.name, entries, launcher_suffix(plan.target))
        except AscendError:
            # The build says why there can be no launcher.
            return {}
    texts = (
        pair for s in plan.steps if isinstance(s.action, Write) for pair in zip(s.outputs, s.action.texts, strict=True)
    )
    return {os.path.basename(path): text for path, text in texts if path.startswith(f"{plan.layout.include}/")}


def _entries(plan: Plan) -> Iterator[JsonEntry]:
    scanned = [
        entry.json
        for step in plan.steps
        if isinstance(step.action, LinkImage)
        for entry in step.action.expected.entries
    ]
    yield from scanned
    # If the scan failed, the text as it stands is the best guess.
    for source in (
        () if scanned else dict.fromkeys(step.action.source for step in plan.steps if isinstance(step.action, Compile))
    ):
        for entry in read_source(text_of(source, plan.tracker), source).entries:
            if not entry.is_template:
                parameters = tuple(map(parameter_types.describe, entry.parameters))
                yield JsonEntry(name=entry.name, function=entry.name, parameters=parameters)


def _sized(parameter: JsonParameter) -> JsonParameter:
    """Only a compile tells a struct from an enum. What a launcher declares for an enum takes any argument."""
    return parameter if parameter.size else parameter._replace(kind="uint", size=8)
