"""Variants: one declaration with axes becomes a target for each combination of their values.

The files of the key 'each' are one more axis, which comes first.
"""

from __future__ import annotations

import itertools
import math
import operator
from collections.abc import Sequence
from functools import cached_property, reduce

from scons_ascend.errors import AscendError, suggest
from scons_ascend.files.tracker import FileTracker
from scons_ascend.manifest import keys
from scons_ascend.manifest.each import layers_of_files
from scons_ascend.manifest.schema import WORD, ValueType, either, layer, list_of, map_of, matching
from scons_ascend.manifest.yaml_tree import YamlNode
from scons_ascend.model import Located, SettingsLayer, Target

MAX_VARIANTS = 10_000
MAX_COMBINATIONS = 1_000_000
MAX_RULES = 10_000
MAX_TARGETS_IN_PROJECT = 100_000
MAX_COMBINATIONS_IN_PROJECT = 2_000_000
_MAX_NAME_BYTES = 200
_VARIANT_KEYS = ("variants", "exclude", "only", "each")

#: For each axis, the settings of each of its values.
_Axes = dict[str, dict[str, SettingsLayer]]
#: One value for each axis, in their order.
_Combination = tuple[str, ...]
#: An item of 'exclude' or 'only': for the index of an axis, the values that it names.
_Rule = dict[int, set[str]]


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


class Declaration:
    """A target as it was written. Its variants can be counted before they are made, which takes much longer."""

    def __init__(self, written: Target, tracker: FileTracker, build_dir: str) -> None:
        (own,) = written.layers
        self.kind = written.kind
        self.name = name = Located(written.name, written.at)
        self._axes: _Axes = {}
        shared_values = {key: value for key, value in own.values.items() if key not in _VARIANT_KEYS}
        if "each" in own.values:
            if files := layers_of_files(own.values["each"], tracker, build_dir):
                self._axes["each"] = files
            else:
                # Planning then reports the pattern that finds nothing, unless the target is skipped.
                shared_values["sources"] = own.values["each"]
        for axis, values in own.values.get("variants", {}).items():
            self._axes[axis.text] = _values_of(axis, values)
        self._exclude = [_rule_of(item, self._axes) for item in own.values.get("exclude", ())]
        self._only = [_rule_of(item, self._axes) for item in own.values.get("only", ())]
        rule_count = len(self._exclude) + len(self._only)
        if rule_count > MAX_RULES:
            message = f"'{name.text}' has {rule_count} rules in 'only' and 'exclude'; it may have {MAX_RULES}"
            raise AscendError(message, name.at, "Join rules by giving an axis a list of values.")
        self.combination_count = math.prod(len(values) for values in self._axes.values())
        if self.combination_count > (MAX_COMBINATIONS if rule_count else MAX_VARIANTS):
            raise self._wrong_count(self.combination_count)
        self._template = written._replace(layers=(own._replace(values=shared_values),))

    @cached_property
    def kept_combinations(self) -> list[_Combination]:
        # Bit n of a number stands for rule n, so that all rules are tried on a combination at once.
        rules = [*self._only, *self._exclude]
        all_rules = (1 << len(rules)) - 1
        only_rules = (1 << len(self._only)) - 1
        exclude_rules = all_rules - only_rules
        rules_by_axis = []
        for index, values in enumerate(self._axes.values()):
            rules_by_axis.append([_rules_allowing(rules, index, value) for value in values])

        kept = []
        combinations = itertools.product(*self._axes.values())
        for combination, rules_of_values in zip(combinations, itertools.product(*rules_by_axis), strict=True):
            matching_rules = reduce(operator.and_, rules_of_values, all_rules)
            is_wanted = not only_rules or matching_rules & only_rules
            if is_wanted and not matching_rules & exclude_rules:
                kept.append(combination)
        if not 1 <= len(kept) <= MAX_VARIANTS:
            raise self._wrong_count(len(kept))
        return kept

    def targets(self) -> list[Target]:
        """Return the target itself, or one target for each of its variants."""
        targets = []
        for combination in self.kept_combinations:
            full_name = ".".join((self.name.text, *combination))
            if combination and len(full_name.encode()) > _MAX_NAME_BYTES:
                raise AscendError(f"the name '{full_name}' is too long for a file", self.name.at, "Shorten the values.")
            chosen = [self._axes[axis][value] for axis, value in zip(self._axes, combination, strict=True)]
            targets.append(self._template._replace(name=full_name, layers=(*self._template.layers, *chosen)))
        return targets

    def _wrong_count(self, count: int) -> AscendError:
        fix = "Cut them down with 'only', 'exclude' or fewer values."
        if count == 0:
            fix = "Loosen 'only' or 'exclude'."
        message = f"'{self.name.text}' has {count} variants; it needs from 1 to {MAX_VARIANTS}"
        return AscendError(message, self.name.at, fix)


def check_declared_count(tree: YamlNode, sections: Sequence[str]) -> None:
    """Refuse a manifest that lists too many targets, before the time is spent on reading their keys."""
    if not isinstance(tree.value, dict):
        return
    count = 0
    for section, (key, declared) in tree.value.items():
        if section in sections and isinstance(declared.value, dict):
            count += len(declared.value)
        if count > MAX_TARGETS_IN_PROJECT:
            message = f"with these {section}, the project has over {MAX_TARGETS_IN_PROJECT} targets"
            raise AscendError(message, key.at, "Split the project.")


def check_totals(declarations: Sequence[Declaration]) -> None:
    """Refuse a project that is too large, before the time is spent on making its targets."""
    fix = "Give the kernels fewer variants, or split the project."
    combination_count = 0
    for declaration in declarations:
        combination_count += declaration.combination_count
        if combination_count > MAX_COMBINATIONS_IN_PROJECT:
            message = f"with '{declaration.name.text}', the project has over {MAX_COMBINATIONS_IN_PROJECT} combinations"
            raise AscendError(message, declaration.name.at, fix)
    target_count = 0
    for declaration in declarations:
        target_count += len(declaration.kept_combinations)
        if target_count > MAX_TARGETS_IN_PROJECT:
            message = f"with '{declaration.name.text}', the project has over {MAX_TARGETS_IN_PROJECT} targets"
            raise AscendError(message, declaration.name.at, fix)


def _values_of(axis: Located, values: dict[str, SettingsLayer] | tuple[str, ...]) -> dict[str, SettingsLayer]:
    """An axis that is a plain list is a macro, which each value defines."""
    if not values:
        raise AscendError(f"the axis '{axis.text}' has no values", axis.at, "Add some, or remove the axis.")
    if isinstance(values, tuple):
        macro = keys.MACRO.read(YamlNode(axis.text, axis.at, ""))
        values = {value: SettingsLayer("", axis.at, {"defines": {macro: value}}) for value in values}
    return {value: settings._replace(origin=f"variant {axis.text}={value}") for value, settings in values.items()}


def _rule_of(item: dict[Located, tuple[Located, ...]], axes: _Axes) -> _Rule:
    named: _Rule = {}
    for axis, values in item.items():
        if axis.text not in axes:
            raise AscendError(f"no variant axis '{axis.text}'", axis.at, suggest(axis.text, axes))
        for value in values:
            if value.text not in axes[axis.text]:
                message = f"the axis '{axis.text}' has no value '{value.text}'"
                raise AscendError(message, value.at, suggest(value.text, axes[axis.text]))
        named[list(axes).index(axis.text)] = {value.text for value in values}
    return named


def _rules_allowing(rules: Sequence[_Rule], axis_index: int, value: str) -> int:
    """Return a bit for each rule that names a value, or does not name its axis."""
    bits = 0
    for number, rule in enumerate(rules):
        if axis_index not in rule or value in rule[axis_index]:
            bits |= 1 << number
    return bits
