"""What the manifest says of one kernel, with its conditions decided and its sources found."""

from __future__ import annotations

import os
from typing import Any

from scons_ascend.engine.plan import Plan
from scons_ascend.errors import AscendError
from scons_ascend.model import KernelType, SettingsLayer
from scons_ascend.rules.common import command_lines, sources
from scons_ascend.rules.kernel.kernel_types import kernel_type
from scons_ascend.workspace.settings import Settings, TargetKeys, active_layers, merge, with_core

#: The front end for each suffix. Any other file is Ascend C.
_FRONT_ENDS = {".py": "pyasc", ".mlir": "mlir", ".ll": "llvm"}
#: The front ends that make objects directly, and not through Ascend C.
_IR_LANGUAGES = ("mlir", "llvm")
#: The section of settings, 'cube' or 'vec', that a kernel of a type with one core was written for.
_SECTIONS_OF_TYPE = {"aiv_only": ("vec",), "aic_only": ("cube",)}


def front_end_of(source: str) -> str:
    _, suffix = os.path.splitext(source)
    return _FRONT_ENDS.get(suffix.lower(), "")


def _warn_of_needless_default(plan: Plan, layers: list[SettingsLayer]) -> None:
    for layer in layers:
        if "type" in layer.values and "default_type" in layer.values:
            message = "'default_type' has no effect beside 'type', which holds for every entry"
            plan.warn(message, layer.values["default_type"].at, "Keep one of them.")


class ResolvedKernel:
    #: What tells this kernel from the others of its target, if that has several, as an operator does.
    part = ""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        layers = active_layers(plan.target, plan.config)
        _warn_of_needless_default(plan, layers)
        self.keys = merge(TargetKeys, layers)
        #: The type that the manifest states, if it states one.
        self.manifest_type: KernelType | None = None
        if self.keys.type:
            self.manifest_type = kernel_type(plan, self.keys.type.text, self.keys.type.at)

        # The folders of the generators under 'needs' are searched for sources and for headers.
        generated = tuple(sources.needed_folders(plan, self.keys.needs, self.keys.sources))
        #: Settings that follow from the kernel's generators and sources.
        self.implied_layers = []
        if generated:
            self.implied_layers.append(SettingsLayer("needs", plan.target.at, {"include_dirs": generated}))

        #: Each source, and the pattern that found it.
        self.sources = sources.find_code(plan, self.keys.sources, generated)
        if not self.sources:
            fix = "Add 'sources: [file.cpp]'."
            raise AscendError(f"'{plan.target.name}' has no sources", plan.target.at, fix)
        #: For Ascend C that a front end writes, the source that it comes from.
        self.origins: dict[str, str] = {}
        #: For a source, the headers that each compile reads ahead of it.
        self.forced_headers: dict[str, tuple[str, ...]] = {}

    def origin(self, source: str) -> str:
        return self.origins.get(source, source)

    def stem(self, source: str) -> str:
        """Name a source's intermediates."""
        stem = self.plan.stem(self.origin(source))
        if self.part:
            stem += f".{self.part}"
        return stem

    @property
    def display_name(self) -> str:
        return f"{self.plan.target.display_name} {self.part}".rstrip()

    def layers(self, source: str = "", core: str = "") -> list[SettingsLayer]:
        """Return the layers of one pass. With no ``core``, those of both cores count."""
        layers = active_layers(self.plan.target, self.plan.config, self.origin(source))
        return with_core([*layers, *self.implied_layers], self._sections_for(core))

    def _sections_for(self, core: str) -> tuple[str, ...]:
        """Tell which of the manifest's sections 'cube' and 'vec' apply to a core."""
        if not core:
            return ("cube", "vec")
        if core in ("cube", "vec"):
            return (core,)
        # This core is both in one. It takes the settings of the core that the kernel was written for.
        if written := self.keys.type or self.keys.default_type:
            return _SECTIONS_OF_TYPE.get(written.text, ())
        return ()

    def settings(self, source: str = "", core: str = "") -> Settings:
        return merge(Settings, self.layers(source, core))

    def macros(self, source: str = "") -> set[str]:
        return command_lines.defined_macros(self.settings(source))

    def ir_language(self) -> str:
        """Return 'mlir' or 'llvm' for a kernel in one of those, and refuse what they cannot be combined with."""
        languages = [name for name in map(front_end_of, self.sources) if name in _IR_LANGUAGES]
        if not languages:
            return ""
        language = languages[0]
        target = self.plan.target
        for source, pattern in self.sources.items():
            if front_end_of(source) != language:
                raise AscendError(f"'{target.name}' mixes IR with {source}", pattern.at, "Make it two kernels.")
        if self.keys.tiling_keys or self.keys.wrapper:
            message = f"'{target.name}' is built from IR, which takes neither 'tiling_keys' nor 'wrapper'"
            raise AscendError(message, target.at, "Remove the key.")
        return language

    def front_end_layers(self, source: str) -> list[SettingsLayer]:
        """Return the 'pyasc' or 'mlir' mappings that apply to a source, the most specific last."""
        key = front_end_of(source)
        return [layer.values[key] for layer in self.layers(source) if key in layer.values]

    def front_end_options(self, source: str) -> dict[str, Any]:
        """Merge those mappings. As with settings, later values win, and flags are appended."""
        options: dict[str, Any] = {"arguments": {}, "flags": ()}
        for layer in self.front_end_layers(source):
            for key, value in layer.values.items():
                if key == "arguments":
                    options[key].update(value)
                elif key == "flags":
                    options[key] += tuple(value)
                else:
                    options[key] = value
        return options

    def require_front_end(self, source: str, is_usable: bool, fix: str) -> None:
        """Refuse a source whose front end the SoC's family lacks."""
        if is_usable:
            return
        _, suffix = os.path.splitext(source)
        soc = self.plan.config.soc.spelling
        message = f"'{self.plan.target.name}': {suffix} sources cannot be built for {soc}"
        raise AscendError(message, self.sources[source].at, fix)
