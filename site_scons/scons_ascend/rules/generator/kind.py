"""The generator as a kind of target."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from scons_ascend.engine.target_kind import OtherInputs, TargetKind, WriterLookup
from scons_ascend.model import SettingsLayer, Target
from scons_ascend.workspace.configuration import Configuration

if TYPE_CHECKING:
    from scons_ascend.engine.plan import Plan
    from scons_ascend.manifest.schema import ValueType


class Generator(TargetKind):
    name = "generator"
    section = "generated"
    method = "AscendGenerator"
    takes_settings = False
    keys_outside_the_build = ("install",)

    def keys(self) -> Mapping[str, ValueType]:
        from scons_ascend.rules.generator.keys import GENERATOR_KEYS

        return GENERATOR_KEYS

    def plan(self, plan: Plan) -> None:
        from scons_ascend.rules.generator.planner import plan_generator

        plan_generator(plan)

    def other_inputs(self, plan: Plan, layers: Sequence[SettingsLayer], sources: Sequence[str]) -> OtherInputs:
        from scons_ascend.rules.generator.command import possibly_named_files

        return OtherInputs(files=possibly_named_files(plan))

    def files_for_scripts(self, target: Target, config: Configuration) -> tuple[str, ...]:
        """Return the outputs that are named files. For globs and folders, the listing of all outputs stands in."""
        from scons_ascend.files.globs import is_glob

        files = []
        for output in target.get("outputs", ()):
            path = os.path.normpath(f"{config.layout.gen(target.name)}/{output.text}")
            has_suffix = bool(os.path.splitext(path)[1])
            if has_suffix and not is_glob(output.text) and not os.path.isdir(path):
                files.append(path)
        if not files or len(files) < len(target.get("outputs")):
            files.append(config.layout.generator_listing(target.name))
        return tuple(files)

    def installed_files(self, target: Target, config: Configuration) -> list[tuple[str, str]]:
        from scons_ascend.engine.output_folders import written_files

        if not target.get("install"):
            return []
        files = written_files(config, target.name, config.layout.gen(target.name), target.get("install"))
        return list(files.items())

    def writer_lookup(self, config: Configuration) -> WriterLookup:
        project = config.workspace.project

        def writers(path: str) -> list[str]:
            name = config.layout.private_owner(path)
            if project.kinds.get(name) != self.name:
                return []
            from scons_ascend.rules.generator.outputs import covers

            file = os.path.relpath(path, config.layout.gen(name))
            for output in project.target(name).get("outputs", ()):
                if covers(output.text, file):
                    return [name]
            return []

        return writers


KINDS = [Generator()]
