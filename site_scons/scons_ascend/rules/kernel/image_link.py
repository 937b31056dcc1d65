"""The link that makes passes into an image, and what that image must then hold."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from typing import Any

from scons_ascend.engine.plan import Plan
from scons_ascend.engine.step import Step
from scons_ascend.model import Command, KernelType, Tool
from scons_ascend.rules.backends.choice import backend_for
from scons_ascend.rules.common import command_lines
from scons_ascend.rules.kernel import wrapper_source
from scons_ascend.rules.kernel.kernel_types import Pass, WrapperFeatures
from scons_ascend.rules.kernel.link_action import LinkImage
from scons_ascend.workspace.settings import Settings


def link_image(
    plan: Plan,
    settings: Settings,
    passes: Sequence[Pass],
    others: Sequence[str],
    kind: KernelType | None = None,
) -> None:
    toolchain = plan.toolchain
    isolates = backend_for(plan.config).isolates_entry_groups
    image, description = plan.config.products(plan.target)
    linker = command_lines.tool_for(plan, "link")
    steps: list[Command] = []
    temps: list[str] = []

    def merged(job: str, objects: list[str]) -> str:
        temps.append(f"{plan.obj}/merged{len(temps)}.o")
        steps.extend(command_lines.commands(plan, job, {"objects": objects, "output": temps[-1]}))
        return temps[-1]

    objects = [
        merged("merge", group) if "merge" in toolchain.commands and (len(group) > 1 or isolates) else group[0]
        for group in _groups(passes, not isolates)
    ]
    objects += others
    if settings.sanitize and "sanitize_merge" in toolchain.commands:
        objects = [merged("sanitize_merge", objects)]
    elif settings.sanitize and "sanitize" not in toolchain.options:
        plan.warn(f"the vendor has no sanitizer for {plan.config.soc.spelling}, so this is a plain build", None)
    flags = [
        *command_lines.option(plan, linker, "sanitize_link" if settings.sanitize else "plain_link"),
        *(_clang_sanitizer(plan, linker) if settings.sanitize else ()),
        *settings.device_link_flags,
        *settings.link_flags,
    ]
    steps += command_lines.commands(plan, "link", {"objects": objects, "output": image, "flags": flags})
    named = command_lines.named_files(plan, [*flags, *(a for step in steps for a in step.args if a.endswith(".a"))])
    kind = kind or max((one.part.type for one in passes), key=lambda kind: len(kind.cores))
    step = Step(
        LinkImage(_expectation(plan, settings, passes, kind)),
        plan.target.name,
        plan.config.roots.shown(image),
        (image, description),
        inputs=(*(one.output for one in passes), *others, *named),
        commands=tuple(steps),
        temps=tuple(temps),
    )
    plan.add(step)


def _clang_sanitizer(plan: Plan, linker: Tool) -> list[str]:
    """Unlike GCC, clang leaves its sanitizer out of a shared object, and keeps it off the loader's path."""
    homes = [os.path.dirname(folder) for folder in linker.system_dirs if re.search(r"/clang/[\d.]+/include$", folder)]
    folders = [f"{home}/lib/{name}" for home in homes for name in sorted(plan.tracker.listing(f"{home}/lib"))]
    return command_lines.option(plan, linker, "clang_sanitize_link", {"folders": ":".join(folders)}) if folders else []


def _groups(passes: Sequence[Pass], device: bool) -> list[list[str]]:
    """Group the objects that may share symbols: a core's on a device; on the CPU, those of one key and type too."""
    groups: dict[tuple[object, ...], list[str]] = {}
    for one in sorted(passes, key=lambda one: not one.part.entries):
        if device or one.part.entries:
            own = (one.core,) if device else (one.core, one.part.key, one.part.type.name)
            groups.setdefault(own, []).append(one.output)
        else:
            for name in [name for name in groups if name[0] == one.core] or [(one.core,)]:
                groups.setdefault(name, []).append(one.output)
    return list(groups.values())


def _expectation(plan: Plan, settings: Settings, passes: Sequence[Pass], kind: KernelType) -> dict[str, Any]:
    """Say what the image should hold. The link step checks it, and writes the JSON from both."""
    entries: dict[str, Any] = {}
    for one in passes:
        part = one.part
        for entry in part.entries:
            function = wrapper_source.function_name(entry, part.key)
            entries[function] = {
                "name": entry.name,
                "function": function,
                "tiling_key": part.key,
                "type": part.type._asdict(),
                "type_from": entry.type_from,
                "parameters": wrapper_source.parameters(entry, one.needs or WrapperFeatures()),
            }
    soc, catalog = plan.config.soc, plan.config.workspace.catalog()
    return {
        "entries": list(entries.values()),
        "exact": bool(passes) and all(one.exact for one in passes),
        "may_be_linked": any(one.may_be_linked for one in passes),
        "type": kind._asdict(),
        "prefix": plan.toolchain.entry_prefix,
        "facts": {
            "soc": soc.name,
            "device": backend_for(plan.config).makes_device_images,
            "runs_on": sorted(other.name for other in catalog.socs.values() if other.family == soc.family),
            "defines": dict(settings.defines),
            "sanitize": settings.sanitize,
        },
    }
