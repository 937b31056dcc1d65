"""Check the attributes of a call against their definitions, and fill in the defaults."""

from __future__ import annotations

import json
import numbers
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy

from scons_ascend.errors import AscendError, suggest
from scons_ascend.formats.ops_info import AttributeDefinition

_ELEMENTS_OF_LISTS = {"listInt": "int", "listFloat": "float", "listBool": "bool"}
_DESCRIPTIONS = {
    "int": "a 64-bit integer",
    "float": "a number",
    "bool": "True or False",
    "str": "a text",
    "listInt": "a list of 64-bit integers",
    "listFloat": "a list of numbers",
    "listBool": "a list of True and False",
}


class Attribute(NamedTuple):
    #: "int", "float", "bool" or "str". For a list it is the type of the elements.
    type: str
    #: A plain Python value, or a list of them.
    value: Any


def bind_attributes(definitions: Sequence[AttributeDefinition], values: Mapping[str, object]) -> list[Attribute]:
    names = [definition.name for definition in definitions]
    for name in values:
        if name not in names:
            raise AscendError(f"it has no attribute '{name}'", fix=suggest(name, names) if names else "It has none.")

    attributes = []
    for definition in definitions:
        if definition.type not in _DESCRIPTIONS:
            raise AscendError(f"'{definition.name}' has the type {definition.type}, and run() cannot pass that")
        value = values[definition.name] if definition.name in values else _default(definition)
        try:
            attributes.append(_attribute(definition.type, value))
        except TypeError:
            wanted = _DESCRIPTIONS[definition.type]
            raise AscendError(f"the attribute '{definition.name}' must be {wanted}, not {value!r}") from None
    return attributes


def _default(definition: AttributeDefinition) -> object:
    if definition.default is None:
        fix = f"Pass {definition.name}= with {_DESCRIPTIONS[definition.type]}."
        raise AscendError(f"the attribute '{definition.name}' is missing", fix=fix)
    if definition.type == "str":
        return definition.default
    # Apart from these two words, ops-info spells values as JSON does.
    return json.loads(definition.default.replace("inf", "Infinity").replace("nan", "NaN"))


def _attribute(type_name: str, value: object) -> Attribute:
    if isinstance(value, numpy.ndarray | numpy.generic):
        value = value.tolist()
    if type_name not in _ELEMENTS_OF_LISTS:
        return Attribute(type_name, _plain(type_name, value))
    if not isinstance(value, list | tuple):
        raise TypeError(value)
    element_type = _ELEMENTS_OF_LISTS[type_name]
    return Attribute(element_type, [_plain(element_type, element) for element in value])


def _plain(type_name: str, value: object) -> object:
    if isinstance(value, bool | numpy.bool_):
        if type_name == "bool":
            return bool(value)
    elif type_name == "int" and isinstance(value, numbers.Integral) and -(2**63) <= int(value) < 2**63:
        return int(value)
    elif type_name == "float" and isinstance(value, numbers.Real):
        return float(value)
    elif type_name == "str" and isinstance(value, str) and "\0" not in value:
        return value
    raise TypeError(value)
