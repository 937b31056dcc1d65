"""The kernel as a kind of target, and the two primitives that a SConscript can declare: CceObject and AicoreLink."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from scons_ascend.engine.target_kind import CHECK_KEYS, OtherInputs, TargetKind, WriterLookup
from scons_ascend.model import SettingsLayer, Target, Toolchain
from scons_ascend.rules.kernel.products import LAUNCH_HEADER_PREFIX, ImageFiles, embedded_kernels
from scons_ascend.workspace.configuration import Configuration
from scons_ascend.workspace.layout import OutputLayout

if TYPE_CHECKING:
    from scons_ascend.engine.plan import Plan
    from scons_ascend.manifest.schema import ValueType


class _CompiledKind(TargetKind):
    """What a kernel and a CceObject have in common."""

    keys_outside_the_build = CHECK_KEYS

    def other_inputs(self, plan: Plan, layers: Sequence[SettingsLayer], sources: Sequence[str]) -> OtherInputs:
        from scons_ascend.rules.kernel.other_inputs import front_end_inputs

        return front_end_inputs(layers, sources)


class Kernel(_CompiledKind):
    name = "kernel"
    section = "kernels"
    method = "AscendKernel"
    plans_alone = True

    def keys(self) -> Mapping[str, ValueType]:
        from scons_ascend.rules.kernel.keys import KERNEL_KEYS

        return KERNEL_KEYS

    def plan(self, plan: Plan) -> None:
        from scons_ascend.rules.kernel.planner import plan_kernel

        plan_kernel(plan)

    def products(self, target: Target, layout: OutputLayout, toolchain: Toolchain) -> ImageFiles:
        stem = f"{layout.kernels}/{target.name}"
        return ImageFiles(image=stem + toolchain.image_suffix, json=f"{stem}.json")

    def runnable(self, target: Target, layout: OutputLayout, toolchain: Toolchain) -> str:
        return self.products(target, layout, toolchain).json

    def is_embedded(self, target: Target, config: Configuration) -> bool:
        return target.name in embedded_kernels(config)

    def writer_lookup(self, config: Configuration) -> WriterLookup:
        """Go by the file's name, as there may be thousands of kernels."""
        kinds = config.workspace.project.kinds

        def writers(path: str) -> list[str]:
            folder, _, file = path.rpartition("/")
            names = []
            if folder == config.layout.kernels:
                stem, _ = os.path.splitext(file)
                names = [stem]
            elif folder == config.layout.include and file.startswith(LAUNCH_HEADER_PREFIX):
                # A launch header is named for an entry, and only a scan tells which kernel has that entry.
                names = sorted(embedded_kernels(config))
            return [name for name in names if kinds.get(name) == self.name]

        return writers

    def orphaned_products(self, config: Configuration) -> list[str]:
        """Only its JSON shows that a kernel was ours, and not a file of the user's."""
        folder = config.layout.kernels
        if not os.path.isdir(folder):
            return []
        orphans = []
        for file in os.listdir(folder):
            name, suffix = os.path.splitext(file)
            if suffix != ".json" or name in config.workspace.project.kinds:
                continue
            text = config.workspace.tracker.read(f"{folder}/{file}") or b""
            if b'"scons_ascend"' in text and os.fsencode(f'"binFileName": "{name}"') in text:
                orphans += [f"{folder}/{name}{config.toolchain.image_suffix}", f"{folder}/{file}"]
        return orphans


class _Primitive(TargetKind):
    has_chosen_output = True

    def installed_files(self, target: Target, config: Configuration) -> list[tuple[str, str]]:
        return []


class CceObject(_Primitive, _CompiledKind):
    name = "object"

    def keys(self) -> Mapping[str, ValueType]:
        from scons_ascend.rules.kernel.keys import OBJECT_KEYS

        return OBJECT_KEYS

    def plan(self, plan: Plan) -> None:
        from scons_ascend.rules.kernel.primitives import plan_object

        plan_object(plan)

    def products(self, target: Target, layout: OutputLayout, toolchain: Toolchain) -> tuple[str, ...]:
        return (target.get("output"),)


class AicoreLink(_Primitive):
    name = "image"

    def keys(self) -> Mapping[str, ValueType]:
        from scons_ascend.rules.kernel.keys import IMAGE_KEYS

        return IMAGE_KEYS

    def plan(self, plan: Plan) -> None:
        from scons_ascend.rules.kernel.primitives import plan_image

        plan_image(plan)

    def other_inputs(self, plan: Plan, layers: Sequence[SettingsLayer], sources: Sequence[str]) -> OtherInputs:
        from scons_ascend.rules.kernel.other_inputs import linked_objects

        return linked_objects(plan.target)

    def products(self, target: Target, layout: OutputLayout, toolchain: Toolchain) -> ImageFiles:
        image = target.get("output")
        stem, _ = os.path.splitext(image)
        return ImageFiles(image=image, json=f"{stem}.json")


KINDS = [Kernel(), CceObject(), AicoreLink()]
