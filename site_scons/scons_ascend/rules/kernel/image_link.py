"""Planning the link that makes the objects of a kernel into an image."""

import os
import re
from collections.abc import Sequence
from typing import NamedTuple

from scons_ascend.engine.plan import Plan
from scons_ascend.engine.step import Step
from scons_ascend.model import Command, KernelType, Tool
from scons_ascend.rules.backends.choice import backend_for
from scons_ascend.rules.common import command_lines
from scons_ascend.rules.common.machine_model import machine_model_objects
from scons_ascend.rules.kernel.expected_image import expected_image
from scons_ascend.rules.kernel.kernel_pass import Pass
from scons_ascend.rules.kernel.link_action import LinkImage
from scons_ascend.rules.kernel.products import ImageFiles, image_files
from scons_ascend.workspace.settings import Settings

_CLANG_HEADERS = re.compile(r"/clang/[\d.]+/include$")


class _Merges:
    """The commands that join several objects into one before the link, and the files that they write."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self.commands: list[Command] = []
        self.outputs: list[str] = []

    def add(self, template: str, objects: list[str]) -> str:
        output = f"{self._plan.obj}/merged{len(self.outputs)}.o"
        self.outputs.append(output)
        values = {"objects": objects, "output": output}
        self.commands += command_lines.commands(self._plan, template, values)
        return output


class _SymbolScope(NamedTuple):
    """The objects of one scope are merged, and may then use each other's symbols."""

    core: str
    tiling_key: int | None = None
    type_name: str = ""


def link_image(
    plan: Plan,
    settings: Settings,
    passes: Sequence[Pass],
    other_objects: Sequence[str] = (),
    image_type: KernelType | None = None,
    files: ImageFiles | None = None,
) -> None:
    """Add the link step.

    By default the image has the type of the pass whose type uses the most cores, and is the target's product.
    """
    files = files or image_files(plan.target, plan.config)
    other_objects = [*other_objects, *machine_model_objects(plan)]
    merges = _Merges(plan)
    objects = [*_merge_by_scope(plan, passes, merges), *other_objects]
    if settings.sanitize:
        objects = _with_sanitizer(plan, objects, merges)

    flags = _link_flags(plan, settings)
    values = {"objects": objects, "output": files.image, "flags": flags}
    commands = (*merges.commands, *command_lines.commands(plan, "link", values))
    named_files = command_lines.named_files(plan, [*flags, *_archives_in(commands)])

    action = LinkImage(
        expected_image=expected_image(plan, settings, passes, image_type or _widest_type(passes)),
        may_be_linked=any(each.may_be_linked for each in passes),
    )
    own_objects = [each.output for each in passes]
    step = Step(
        action,
        owner=plan.target.name,
        label=plan.config.roots.shown(files.image),
        outputs=tuple(files),
        inputs=(*own_objects, *other_objects, *named_files),
        commands=commands,
        temps=tuple(merges.outputs),
    )
    plan.add(step)


def _widest_type(passes: Sequence[Pass]) -> KernelType:
    types = [each.group.type for each in passes]
    return max(types, key=lambda kernel_type: len(kernel_type.cores))


def _merge_by_scope(plan: Plan, passes: Sequence[Pass], merges: _Merges) -> list[str]:
    """Return one object for each scope of symbols."""
    isolates = backend_for(plan.config).isolates_entry_groups
    can_merge = "merge" in plan.toolchain.commands
    merged = []
    for objects in _objects_by_scope(passes, isolates).values():
        if can_merge and (isolates or len(objects) > 1):
            merged.append(merges.add("merge", objects))
        else:
            merged.append(objects[0])
    return merged


def _objects_by_scope(passes: Sequence[Pass], isolates: bool) -> dict[_SymbolScope, list[str]]:
    objects: dict[_SymbolScope, list[str]] = {}
    helpers = []
    for kernel_pass in passes:
        group = kernel_pass.group
        if not group.entries:
            helpers.append(kernel_pass)
            continue
        scope = _SymbolScope(kernel_pass.core)
        if isolates:
            scope = _SymbolScope(kernel_pass.core, group.tiling_key, group.type.name)
        objects.setdefault(scope, []).append(kernel_pass.output)

    # An object without entries serves every scope of its core.
    for helper in helpers:
        scopes = [scope for scope in objects if scope.core == helper.core]
        for scope in scopes or [_SymbolScope(helper.core)]:
            objects.setdefault(scope, []).append(helper.output)
    return objects


def _with_sanitizer(plan: Plan, objects: list[str], merges: _Merges) -> list[str]:
    """Return the objects to link in a sanitized build."""
    if "sanitize_merge" in plan.toolchain.commands:
        return [merges.add("sanitize_merge", objects)]
    if "sanitize" not in plan.toolchain.options:
        soc = plan.config.soc.spelling
        plan.warn(f"this toolkit has no sanitizer for {soc}, so this is a plain build", None)
    return objects


def _link_flags(plan: Plan, settings: Settings) -> list[str]:
    linker = command_lines.tool_for(plan, "link")
    if settings.sanitize:
        flags = sanitizer_link_flags(plan, linker)
    else:
        flags = command_lines.option(plan, linker, "plain_link")
    return [*flags, *settings.device_link_flags, *settings.link_flags]


def sanitizer_link_flags(plan: Plan, linker: Tool) -> list[str]:
    return command_lines.option(plan, linker, "sanitize_link") + _clang_sanitizer_flags(plan, linker)


def _clang_sanitizer_flags(plan: Plan, linker: Tool) -> list[str]:
    """Unlike GCC, clang leaves its sanitizer out of a shared object, and keeps it off the loader's path."""
    library_folders = []
    for header_folder in linker.system_dirs:
        if _CLANG_HEADERS.search(header_folder):
            lib = f"{os.path.dirname(header_folder)}/lib"
            for name in sorted(plan.tracker.listing(lib)):
                library_folders.append(f"{lib}/{name}")
    if not library_folders:
        return []
    values = {"folders": ":".join(library_folders)}
    return command_lines.option(plan, linker, "clang_sanitize_link", values)


def _archives_in(commands: Sequence[Command]) -> list[str]:
    archives = []
    for command in commands:
        archives += [argument for argument in command.args if argument.endswith(".a")]
    return archives
