"""The frozen records that the layers pass to each other."""

from __future__ import annotations

from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, NamedTuple

from scons_ascend.errors import Position

NOTHING: Mapping[str, Any] = MappingProxyType({})

KERNEL_TYPES = (
    *("aiv_only", "aic_only", "mix_aiv_1_0", "mix_aic_1_0", "mix_aiv_hard_sync", "mix_aic_hard_sync"),
    *("mix_aic_1_1", "mix_aic_1_2", "aicore", "mix_vector_core"),
)


class Located(NamedTuple):
    """Text from a user's file, with its place, for values that can only be checked later."""

    text: str
    at: Position


class Pattern(NamedTuple):
    """A file name or glob, and the folder of the file that it stands in."""

    folder: str
    text: str
    at: Position


class SettingsLayer(NamedTuple):
    """The keys of one mapping in a manifest: defaults, a profile, a target, a ``when`` item or a variant."""

    origin: str
    at: Position
    values: Mapping[str, Any]


class Target(NamedTuple):
    """Something that has a name and can be built. Each variant of a kernel is one."""

    kind: str
    name: str
    at: Position
    folder: str
    defaults: tuple[SettingsLayer, ...]
    layers: tuple[SettingsLayer, ...]

    def get(self, key: str, default: Any = None) -> Any:
        """Return a key of the target's own mapping, for the keys that no condition can change."""
        return self.layers[0].values.get(key, default)


class Core(NamedTuple):
    """One kind of core: what one compiler pass builds for."""

    arch: str = ""
    flags: tuple[str, ...] = ()
    macros: tuple[str, ...] = ()


class KernelType(NamedTuple):
    """How a family builds and describes one kernel type."""

    name: str
    cores: tuple[str, ...]
    ratio: tuple[int, ...]
    magic: str
    core_type: str
    meta: int
    suffixes: Mapping[str, str]
    suffix_flag: str
    defines: Mapping[str, str | None]
    cross_core: bool


class Toolchain(NamedTuple):
    """A toolchain file, merged over the files that it extends. docs/toolchains.md explains the keys."""

    family: str
    needs_toolkit: bool
    image_suffix: str
    entry_prefix: str
    cores: Mapping[str, Core]
    types: Mapping[str, KernelType]
    commands: Mapping[str, tuple[tuple[str, ...], ...]]
    flags: tuple[str, ...]
    defines: Mapping[str, str | None]
    options: Mapping[str, tuple[str, ...]]
    probed: tuple[str, ...]
    arch_flags: tuple[str, ...]
    wrapper: Mapping[str, tuple[str, ...]]
    values: Mapping[str, str]
    acl_options: Mapping[str, str]
    settings: SettingsLayer
    profiles: Mapping[str, SettingsLayer]


class Soc(NamedTuple):
    """A chip. ``name`` is lower case; ``spelling`` is the vendor's."""

    name: str
    spelling: str
    line: str
    family: str


class Tool(NamedTuple):
    """A program that steps run. ``identity`` changes with its content and not with its place."""

    argv: tuple[str, ...]
    identity: str
    version: str = ""
    rejects: tuple[str, ...] = ()
    system_dirs: tuple[str, ...] = ()
    missed_dirs: tuple[str, ...] = ()


class Command(NamedTuple):
    tool: Tool
    args: tuple[str, ...]

    @property
    def argv(self) -> tuple[str, ...]:
        return (*self.tool.argv, *self.args)


class Step(NamedTuple):
    """One node of the graph. Paths are absolute, or relative to the folder of the SConstruct."""

    #: Names the action that runs it: compile, link, scan, write and so on.
    kind: str
    owner: str
    label: str
    outputs: tuple[str, ...]
    #: Files whose content always counts.
    inputs: tuple[str, ...] = ()
    #: Files that must be built first, and count only if the compiler reads them.
    after: tuple[str, ...] = ()
    commands: tuple[Command, ...] = ()
    #: Files that the commands write and nobody keeps. Those that end in .d are depfiles.
    temps: tuple[str, ...] = ()
    #: The include path, in the compiler's order.
    search: tuple[str, ...] = ()
    #: Whatever else the action needs, as JSON data. It counts like an argument.
    detail: Mapping[str, Any] = NOTHING
    cacheable: bool = True
    #: For a compile: the source as the user knows it, and the core, or the flow (host, asc, cce, cpu), that it is for.
    source: str = ""
    view: str = ""
