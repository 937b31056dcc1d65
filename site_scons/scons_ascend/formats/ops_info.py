"""`aic-<soc>-ops-info.json`: how the operators of a package are defined for one SoC. All its values are text."""

from pathlib import Path
from typing import NamedTuple

from scons_ascend.formats import package_json
from scons_ascend.formats.package_json import JsonValue


class TensorDefinition(NamedTuple):
    """An input or an output. The same index in `dtypes` and `formats` of all tensors gives one combination."""

    name: str
    #: "required", "optional", or "dynamic" for a list of tensors.
    presence: str
    dtypes: tuple[str, ...]
    formats: tuple[str, ...]


class AttributeDefinition(NamedTuple):
    name: str
    #: "required" or "optional".
    presence: str
    #: Such as "float" or "listInt".
    type: str
    default: str | None


class OperatorDefinition(NamedTuple):
    """Each tuple is in the order of a call's arguments."""

    inputs: tuple[TensorDefinition, ...]
    outputs: tuple[TensorDefinition, ...]
    attributes: tuple[AttributeDefinition, ...]


def read(file: Path) -> dict[str, OperatorDefinition]:
    """Return the definition of each operator type."""
    definitions = {}
    for operator_type, operator in package_json.read(file).members().items():
        definitions[operator_type] = OperatorDefinition(
            inputs=_tensors(operator, "input"),
            outputs=_tensors(operator, "output"),
            attributes=_attributes(operator),
        )
    return definitions


def _tensors(operator: JsonValue, prefix: str) -> tuple[TensorDefinition, ...]:
    """Go by the numbers in the keys, because the file has `input10` before `input2`."""
    count = sum(1 for key in operator.members() if key.removeprefix(prefix).isdecimal())
    return tuple(_tensor(operator.member(f"{prefix}{index}")) for index in range(count))


def _tensor(tensor: JsonValue) -> TensorDefinition:
    return TensorDefinition(
        name=tensor.member("name").required(str),
        presence=_presence(tensor),
        dtypes=_comma_separated(tensor.member("dtype")),
        formats=_comma_separated(tensor.member("format")),
    )


def _attributes(operator: JsonValue) -> tuple[AttributeDefinition, ...]:
    listing = operator.member("attr")
    if not listing.present:
        return ()
    names = _comma_separated(listing.member("list"))
    return tuple(_attribute(name, operator.member(f"attr_{name}")) for name in names)


def _attribute(name: str, attribute: JsonValue) -> AttributeDefinition:
    return AttributeDefinition(
        name=name,
        presence=_presence(attribute),
        type=attribute.member("type").required(str),
        default=attribute.member("defaultValue").optional(str),
    )


def _presence(parameter: JsonValue) -> str:
    return parameter.member("paramType").optional(str) or "required"


def _comma_separated(value: JsonValue) -> tuple[str, ...]:
    text = value.optional(str)
    if not text:
        return ()
    return tuple(word.strip() for word in text.split(","))
