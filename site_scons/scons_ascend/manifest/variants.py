"""Variants: one declaration with axes becomes a target for each combination of their values."""

from __future__ import annotations

import itertools
import math

from scons_ascend.errors import AscendError, suggest
from scons_ascend.manifest import keys
from scons_ascend.manifest.schema import WORD, ValueType, either, layer, list_of, map_of, matching
from scons_ascend.manifest.yaml_tree import YamlNode
from scons_ascend.model import Located, SettingsLayer, Target

MAX_VARIANTS = 10_000
MAX_COMBINATIONS = 1_000_000
_MAX_NAME_BYTES = 200
_VARIANT_KEYS = ("variants", "exclude", "only")

#: For each axis, the settings of each of its values.
_Axes = dict[str, dict[str, SettingsLayer]]
#: One value for each axis, in their order.
_Combination = tuple[str, ...]
#: An item of 'exclude' or 'only': for the index of an axis, the values that it names.
_Filter = dict[int, set[str]]


def variant_keys(keys_of_a_variant: dict[str, ValueType]) -> dict[str, ValueType]:
    """Return the keys that give a kind of target its variants."""
    value_name = matching(r"[\w+-]+", "a value of letters, digits, '_' and '-'")
    axis = either(map_of(layer("variant", keys_of_a_variant), value_name), list_of(value_name))
    combinations = list_of(map_of(list_of(WORD), WORD))
    return {
        "variants": map_of(axis, WORD).about("Axes. Each combination of values is a target."),
        "exclude": combinations.about("Combinations to leave out."),
        "only": combinations.about("Combinations to keep; all others are left out."),
    }


def targets_of(
    kind: str, name: Located, own: SettingsLayer, defaults: tuple[SettingsLayer, ...], folder: str
) -> list[Target]:
    """Return the target itself, or one target for each of its variants."""
    axes = {axis.text: _values_of(axis, values) for axis, values in own.values.get("variants", {}).items()}
    exclude = [_filter_of(item, axes) for item in own.values.get("exclude", ())]
    only = [_filter_of(item, axes) for item in own.values.get("only", ())]
    own = own._replace(values={key: value for key, value in own.values.items() if key not in _VARIANT_KEYS})

    targets = []
    for combination in _kept_combinations(name, axes, exclude, only):
        full_name = ".".join((name.text, *combination))
        if combination and len(full_name.encode()) > _MAX_NAME_BYTES:
            raise AscendError(f"the name '{full_name}' is too long for a file", name.at, "Shorten the values.")
        chosen = [axes[axis][value] for axis, value in zip(axes, combination, strict=True)]
        targets.append(Target(kind, full_name, name.at, folder, defaults, (own, *chosen)))
    return targets


def _kept_combinations(name: Located, axes: _Axes, exclude: list[_Filter], only: list[_Filter]) -> list[_Combination]:
    count = math.prod(len(values) for values in axes.values())
    limit = MAX_COMBINATIONS if exclude or only else MAX_VARIANTS
    kept = []
    if count <= limit:
        for combination in itertools.product(*axes.values()):
            is_wanted = not only or _any_matches(only, combination)
            if is_wanted and not _any_matches(exclude, combination):
                kept.append(combination)
        count = len(kept)
    message = f"'{name.text}' has {count} variants; it needs from 1 to {MAX_VARIANTS}"
    if count == 0:
        raise AscendError(message, name.at, "Loosen 'only' or 'exclude'.")
    if count > MAX_VARIANTS:
        raise AscendError(message, name.at, "Cut them down with 'only', 'exclude' or fewer values.")
    return kept


def _values_of(axis: Located, values: dict[str, SettingsLayer] | tuple[str, ...]) -> dict[str, SettingsLayer]:
    """An axis that is a plain list is a macro, which each value defines."""
    if not values:
        raise AscendError(f"the axis '{axis.text}' has no values", axis.at, "Add some, or remove the axis.")
    if isinstance(values, tuple):
        macro = keys.MACRO.read(YamlNode(axis.text, axis.at, ""))
        values = {value: SettingsLayer("", axis.at, {"defines": {macro: value}}) for value in values}
    return {value: settings._replace(origin=f"variant {axis.text}={value}") for value, settings in values.items()}


def _filter_of(item: dict[Located, tuple[Located, ...]], axes: _Axes) -> _Filter:
    named: _Filter = {}
    for axis, values in item.items():
        if axis.text not in axes:
            raise AscendError(f"no variant axis '{axis.text}'", axis.at, suggest(axis.text, axes))
        for value in values:
            if value.text not in axes[axis.text]:
                message = f"the axis '{axis.text}' has no value '{value.text}'"
                raise AscendError(message, value.at, suggest(value.text, axes[axis.text]))
        named[list(axes).index(axis.text)] = {value.text for value in values}
    return named


def _any_matches(filters: list[_Filter], combination: _Combination) -> bool:
    return any(_matches(item, combination) for item in filters)


def _matches(item: _Filter, combination: _Combination) -> bool:
    return all(combination[index] in values for index, values in item.items())
