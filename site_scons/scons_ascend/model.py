"""The frozen records that the layers pass to each other."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, NamedTuple

from scons_ascend.errors import Position

NOTHING: Mapping[str, Any] = MappingProxyType({})

KERNEL_TYPES = (
    "aiv_only",
    "aic_only",
    "mix_aiv_1_0",
    "mix_aic_1_0",
    "mix_aiv_hard_sync",
    "mix_aic_hard_sync",
    "mix_aic_1_1",
    "mix_aic_1_2",
    "aicore",
    "vectorcore",
    "mix_vector_core",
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

    @property
    def display_name(self) -> str:
        """The name without the hash that keeps apart two targets whose outputs have one base name."""
        name, at_sign, _ = self.name.rpartition("@")
        return name if at_sign else self.name

    def layers_with_conditions(self) -> list[SettingsLayer]:
        """Return the target's own layers and all their ``when`` items, whether they hold or not."""
        layers = []
        for layer in self.layers:
            layers += [layer, *layer.values.get("when", ())]
        return layers


class EnvironmentSettings(NamedTuple):
    """What a SCons environment adds to the targets that are declared through it."""

    #: Its ENV.
    variables: Mapping[str, str] = NOTHING
    #: Its construction variables, such as CCEFLAGS, as the settings of a manifest.
    settings: SettingsLayer | None = None
    #: The include folders among them that need not exist.
    spare_folders: tuple[str, ...] = ()


class Core(NamedTuple):
    """One kind of core: what one compiler pass builds for."""

    arch: str = ""
    flags: tuple[str, ...] = ()
    macros: tuple[str, ...] = ()
    #: Flags that are only right for a pass whose wrapper has the toolchain's closing lines.
    ending_flags: tuple[str, ...] = ()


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


class PackageLine(NamedTuple):
    """How operator packages know one product line."""

    #: Its name in definitions and in a package's tree.
    soc: str = ""
    #: The chip that stands for the line when its binaries are compiled.
    chip: str = ""
    #: The folders under op_host, such as arch22, whose code is for this line.
    folders: tuple[str, ...] = ()
    #: On the CPU: the names in definitions that it answers to, and what tiling code learns of the chip.
    like: tuple[str, ...] = ()
    platform: Mapping[str, int] | None = None


class Remedy(NamedTuple):
    """What helps against one error of the device compiler."""

    #: Words of which the compiler's message has at least one.
    errors: tuple[str, ...] = ()
    #: The flags to try again with.
    flags: tuple[str, ...] = ()
    #: What to tell the user if the compile still fails.
    advice: str = ""


class LoaderRules(NamedTuple):
    """What the loader of a release demands of an image, beyond what all releases do."""

    #: Metadata counts only if each visible function has some, and it must fit the chip and its own kernel type.
    strict_metadata: bool = False
    #: An image must not have metadata for more functions than it holds.
    refuses_spare_metadata: bool = False
    #: No two functions may end in the same number.
    distinct_numbers: bool = False


class Toolchain(NamedTuple):
    """A toolchain file, merged over the files that it extends. docs/toolchains.md explains the keys."""

    family: str
    needs_toolkit: bool
    #: Whether this is a family's toolchain for run_mode=emu. It needs the toolkit, and builds for the CPU.
    is_emulation: bool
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
    remedies: tuple[Remedy, ...]
    #: The bit patterns of the instructions that show 'cube' work, 'vec' work, and 'sync' between cores.
    instructions: Mapping[str, tuple[str, ...]]
    wrapper: Mapping[str, tuple[str, ...]]
    loader: LoaderRules
    #: The releases whose ACL has the calls that a launcher makes, or None for all.
    launchers: Located | None
    #: Whether the toolkit has a way to bring what a kernel prints to the terminal.
    prints: bool
    values: Mapping[str, str]
    acl_options: Mapping[str, str]
    packages: Mapping[str, PackageLine]
    settings: SettingsLayer
    profiles: Mapping[str, SettingsLayer]

    @property
    def key(self) -> str:
        """Tells this toolchain from all others, where answers about it are stored."""
        return f"{self.family}-emu" if self.is_emulation else self.family

    @property
    def builds_for_npu(self) -> bool:
        return self.needs_toolkit and not self.is_emulation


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
    #: The places of toolchain/header_order.py.
    header_order: tuple[str, ...] = ()


class Command(NamedTuple):
    tool: Tool
    args: tuple[str, ...]

    @property
    def argv(self) -> tuple[str, ...]:
        return (*self.tool.argv, *self.args)
