"""The headers that a build will write to the include folder, as well as they can be told before it has."""

from __future__ import annotations

import os

from scons_ascend.engine.plan import Plan
from scons_ascend.errors import AscendError
from scons_ascend.formats.cxx import parameter_types
from scons_ascend.formats.cxx.declarations import read_source
from scons_ascend.formats.kernel_json import JsonEntry
from scons_ascend.ide.compiles import compile_steps
from scons_ascend.rules.common.prescan import text_of
from scons_ascend.rules.common.write import Write
from scons_ascend.rules.kernel.link_action import LinkImage
from scons_ascend.rules.kernel.products import embedded_kernels, launcher_suffix


def provisional_headers(plan: Plan) -> dict[str, str]:
    """Return the text of each header of a target, by its file name."""
    if plan.target.name in embedded_kernels(plan.config):
        return _launch_headers(plan)
    return _planned_headers(plan)


def _planned_headers(plan: Plan) -> dict[str, str]:
    """Return the headers whose text is in the plan already."""
    headers = {}
    for step in plan.steps:
        if not isinstance(step.action, Write):
            continue
        for path, text in zip(step.outputs, step.action.texts, strict=True):
            if path.startswith(f"{plan.layout.include}/"):
                headers[os.path.basename(path)] = text
    return headers


def _launch_headers(plan: Plan) -> dict[str, str]:
    from scons_ascend.rules.kernel import launchers

    # If the scan failed, the text of the sources is the best guess.
    entries = _scanned_entries(plan) or _entries_in_text(plan)
    sized_entries = [_with_parameter_sizes(entry) for entry in entries]
    try:
        return launchers.headers(plan.target.name, sized_entries, launcher_suffix(plan.target))
    except AscendError:
        # The build says why there can be no launcher.
        return {}


def _scanned_entries(plan: Plan) -> list[JsonEntry]:
    entries = []
    for step in plan.steps:
        if isinstance(step.action, LinkImage):
            entries += [entry.json for entry in step.action.expected_image.entries]
    return entries


def _entries_in_text(plan: Plan) -> list[JsonEntry]:
    sources = dict.fromkeys(step.source for step in compile_steps(plan))
    entries = []
    for source in sources:
        for entry in read_source(text_of(source, plan.tracker), source).entries:
            if not entry.is_template:
                parameters = tuple(map(parameter_types.describe, entry.parameters))
                entries.append(JsonEntry(name=entry.name, function=entry.name, parameters=parameters))
    return entries


def _with_parameter_sizes(entry: JsonEntry) -> JsonEntry:
    """Describe each parameter of unknown size as an enum of 8 bytes.

    Only a compile tells a struct from an enum. What a launcher declares for an enum takes any argument.
    """
    parameters = []
    for parameter in entry.parameters or ():
        if parameter.size:
            parameters.append(parameter)
        else:
            parameters.append(parameter._replace(kind="uint", size=8))
    return entry._replace(parameters=tuple(parameters))
