"""From a target's layers to the values that apply to it. Only this file knows their order."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple, TypeVar

from scons_ascend.errors import Position
from scons_ascend.model import NOTHING, Located, Pattern, SettingsLayer, Target
from scons_ascend.workspace.conditions import Verdict, decide, evaluate
from scons_ascend.workspace.configuration import Configuration
from scons_ascend.workspace.target_placeholders import with_defines_filled

#: The keys that hold the settings of one kind of core.
CORE_KEYS = ("cube", "vec")
#: The keys whose values are macros. 'tensors' is a short form of 'defines'.
DEFINE_KEYS = ("defines", "tensors")


class Settings(NamedTuple):
    defines: Mapping[str, str | None] = NOTHING
    include_dirs: tuple[str, ...] = ()
    flags: tuple[str, ...] = ()
    host_flags: tuple[str, ...] = ()
    device_flags: tuple[str, ...] = ()
    link_flags: tuple[str, ...] = ()
    #: From AICORELINKFLAGS. A manifest has no such key.
    device_link_flags: tuple[str, ...] = ()
    opt_level: str = "2"
    debug: bool = False
    dump: bool = False
    sanitize: bool = False
    auto_sync: bool = False
    auto_sync_log: str = ""
    padded_reads: bool = False
    hazards: str = "warn"


class TargetKeys(NamedTuple):
    """What a target is made of."""

    sources: tuple[Pattern, ...] = ()
    needs: tuple[Located, ...] = ()
    type: Located | None = None
    #: The type of the entries that declare none.
    default_type: Located | None = None
    #: The type of a CceObject for which neither its call nor its source gives one.
    implied_type: Located | None = None
    tiling_keys: Located | tuple[int, ...] = ()
    wrapper: bool | None = None
    check: Pattern | None = None
    host_sources: tuple[Pattern, ...] = ()
    kernels: tuple[Located, ...] = ()
    libraries: tuple[Located, ...] = ()
    uses: tuple[Located, ...] = ()
    flow: Located | None = None
    separable: bool = False
    precompiled_header: Pattern | None = None
    acl_options: Mapping[str, str] | None = None
    rpath: tuple[str, ...] = ()


class PossibleLayer(NamedTuple):
    layer: SettingsLayer
    #: Whether it applies to every step of the target, with every toolkit.
    is_certain: bool


Record = TypeVar("Record", bound=NamedTuple)


def declared_layers(target: Target, config: Configuration) -> list[SettingsLayer]:
    """Return the layers of a target without their ``when`` items, the most general first."""
    kind = config.workspace.kinds[target.kind]
    if not kind.takes_settings:
        return list(target.layers)
    layers = []
    if kind.takes_toolchain_settings:
        layers.append(config.toolchain.settings)
    if environment := config.workspace.environment_of(target.name).settings:
        layers.append(environment)
    return [*layers, *target.defaults, *config.profile_layers, *target.layers]


def active_layers(target: Target, config: Configuration, source: str = "") -> list[SettingsLayer]:
    """Return the declared layers, each followed by its ``when`` items that hold."""
    layers = []
    for layer in declared_layers(target, config):
        layers.append(layer)
        for item in layer.values.get("when", ()):
            if decide(item, config, source) is Verdict.YES:
                layers.append(item)
    return [with_defines_filled(layer, target, config) for layer in layers]


def possible_layers(target: Target, config: Configuration) -> list[PossibleLayer]:
    """Return every layer that may apply, for any source, core and toolkit version."""
    possible = []
    for layer in declared_layers(target, config):
        possible.append(PossibleLayer(with_defines_filled(layer, target, config), is_certain=True))
        for item in layer.values.get("when", ()):
            verdict = evaluate(item, config, source=None)
            if verdict is not Verdict.NO:
                filled = with_defines_filled(item, target, config)
                possible.append(PossibleLayer(filled, is_certain=verdict is Verdict.YES))
    of_cores = []
    for each in possible:
        for layer in _core_layers([each.layer], CORE_KEYS):
            of_cores.append(PossibleLayer(layer, is_certain=False))
    return [*possible, *of_cores]


def with_core(layers: list[SettingsLayer], cores: Iterable[str]) -> list[SettingsLayer]:
    """Add the ``cube`` or ``vec`` settings, which come after all others."""
    return [*layers, *_core_layers(layers, cores)]


def merge(record_type: type[Record], layers: Iterable[SettingsLayer]) -> Record:
    """Fill a NamedTuple from the keys that have the names of its fields.

    Lists are appended, and mappings are merged key by key. Any other value replaces an earlier one.
    """
    merged: dict[str, Any] = {}
    for layer in layers:
        for key, value in layer.values.items():
            if key in DEFINE_KEYS:
                # A layer's own defines win over what its short form stands for.
                key, value = "defines", {**value, **layer.values.get("defines", {})}
            if key in merged:
                merged[key] = _combined(key, merged[key], value)
            elif key in record_type._fields:
                merged[key] = value
    make_record: Any = record_type
    record: Record = make_record(**merged)
    return record


def place_of(layers: list[SettingsLayer], key: str, item: str = "") -> Position:
    """Find the last layer that sets ``key``, or that has ``item`` in it."""
    setting_layers = [layer for layer in layers if key in layer.values]
    if item:
        setting_layers = [layer for layer in setting_layers if item in layer.values[key]]
    if setting_layers:
        return setting_layers[-1].at
    return layers[-1].at


def _core_layers(layers: list[SettingsLayer], cores: Iterable[str]) -> list[SettingsLayer]:
    found = []
    for core in cores:
        found += [layer.values[core] for layer in layers if core in layer.values]
    return found


def _combined(key: str, earlier: Any, later: Any) -> Any:
    if key == "include_dirs":
        # The folders of the more specific layer are searched first.
        return (*later, *earlier)
    if key == "tiling_keys":
        return later
    if isinstance(later, dict):
        return {**earlier, **later}
    # A list of the manifest is a plain tuple. A NamedTuple, such as a Pattern, is one value.
    if type(later) is tuple:
        return (*earlier, *later)
    return later
