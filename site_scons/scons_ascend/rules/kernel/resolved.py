"""What the manifest says of one kernel, with its conditions decided and its sources found."""

from __future__ import annotations

import os
from typing import Any

from scons_ascend.engine.plan import Plan
from scons_ascend.errors import AscendError
from scons_ascend.model import SettingsLayer
from scons_ascend.rules.common import command_lines, sources
from scons_ascend.rules.kernel import kernel_types
from scons_ascend.workspace.settings import Settings, TargetKeys, active_layers, merge, with_core

#: The front end for each suffix. Any other file is Ascend C.
_FRONT_ENDS = {".py": "pyasc", ".mlir": "mlir", ".ll": "llvm"}


def front_end_of(source: str) -> str:
    return _FRONT_ENDS.get(os.path.splitext(source)[1].lower(), "")


class ResolvedKernel:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.keys = merge(TargetKeys, active_layers(plan.target, plan.config))
        #: The manifest's type, if it has one.
        self.manifest_type = kernel_types.kernel_type(plan, *self.keys.type) if self.keys.type else None
        generated = tuple(sources.needed_folders(plan, self.keys.needs, self.keys.sources))
        self._needs = [SettingsLayer("needs", plan.target.at, {"include_dirs": generated})] if generated else []
        #: Each source, and the pattern that found it.
        self.sources = sources.find_sources(plan, self.keys.sources, generated)
        if not self.sources:
            raise AscendError(f"'{plan.target.name}' has no sources", plan.target.at, "Add 'sources: [file.cpp]'.")
        #: For Ascend C that a front end writes, the source that it comes from.
        self.origins: dict[str, str] = {}

    def origin(self, source: str) -> str:
        return self.origins.get(source, source)

    def layers(self, source: str = "", core: str = "") -> list[SettingsLayer]:
        """Return the layers of one pass. With no ``core``, those of both cores count."""
        units: tuple[str, ...] = (core,) if core else ("cube", "vec")
        if core not in ("", "cube", "vec"):
            # A core that has both units takes the settings of the one that the kernel was written for.
            written_for = self.keys.type.text if self.keys.type else ""
            units = {"aiv_only": ("vec",), "aic_only": ("cube",)}.get(written_for, ())
        return with_core([*active_layers(self.plan.target, self.plan.config, self.origin(source)), *self._needs], units)

    def settings(self, source: str = "", core: str = "") -> Settings:
        return merge(Settings, self.layers(source, core))

    def macros(self, source: str = "") -> set[str]:
        """Return the names that 'defines' and 'flags' define."""
        settings = self.settings(source)
        return {
            *settings.defines,
            *(text.partition("=")[0] for text in command_lines.values_after(settings.flags, "-D")),
        }

    def front_end_layers(self, source: str) -> list[SettingsLayer]:
        """Return the 'pyasc' or 'mlir' mappings that apply to a source, the most specific last."""
        key = front_end_of(source)
        return [layer.values[key] for layer in self.layers(source) if key in layer.values]

    def front_end_options(self, source: str) -> dict[str, Any]:
        """Merge those mappings. As with settings, later values win, and flags are appended."""
        options: dict[str, Any] = {"arguments": {}, "flags": ()}
        for values in (layer.values for layer in self.front_end_layers(source)):
            arguments = {**options["arguments"], **values.get("arguments", {})}
            options |= {**values, "arguments": arguments, "flags": (*options["flags"], *values.get("flags", ()))}
        return options

    def require_front_end(self, source: str, is_usable: bool, fix: str) -> None:
        """Refuse a source whose front end the SoC's family lacks."""
        if not is_usable:
            what = f"{os.path.splitext(source)[1]} sources cannot be built for {self.plan.config.soc.spelling}"
            raise AscendError(f"'{self.plan.target.name}': {what}", self.sources[source].at, fix)
