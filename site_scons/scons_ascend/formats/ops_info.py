"""`aic-<soc>-ops-info.json`: how the operators of a package are defined for one SoC. All its values are text."""

from collections.abc import Mapping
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
    #: Whether host code reads its values.
    depends_on_values: bool = False


class Combination(NamedTuple):
    """A dtype and a format for each input, and then for each output."""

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

    def combinations(self) -> list[Combination]:
        tensors = (*self.inputs, *self.outputs)
        dtype_columns = zip(*(tensor.dtypes for tensor in tensors), strict=False)
        format_columns = zip(*(tensor.formats for tensor in tensors), strict=False)
        return list(map(Combination, dtype_columns, format_columns))

    def binary_key(self, combination: Combination) -> tuple[tuple[str, str], ...]:
        """Combinations with equal keys share a binary. Optional tensors do not count."""
        columns = zip((*self.inputs, *self.outputs), combination.dtypes, combination.formats, strict=False)
        return tuple((dtype, layout) for tensor, dtype, layout in columns if tensor.presence != "optional")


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


def as_json(definition: OperatorDefinition, options: Mapping[str, str]) -> dict[str, dict[str, str]]:
    """Return one operator's part of the file. ``options`` has keys such as "opFile.value"."""
    sections: dict[str, dict[str, str]] = {}
    for key, value in options.items():
        section, _, name = key.partition(".")
        sections.setdefault(section, {})[name] = value
    for prefix, tensors in (("input", definition.inputs), ("output", definition.outputs)):
        for index, tensor in enumerate(tensors):
            sections[f"{prefix}{index}"] = _tensor_as_json(tensor)
    if definition.attributes:
        sections["attr"] = {"list": ",".join(attribute.name for attribute in definition.attributes)}
    for attribute in definition.attributes:
        described = {"paramType": attribute.presence, "type": attribute.type, "value": "all"}
        if attribute.default is not None:
            described["defaultValue"] = attribute.default
        sections[f"attr_{attribute.name}"] = described
    return sections


def _tensor_as_json(tensor: TensorDefinition) -> dict[str, str]:
    described = {
        "name": tensor.name,
        "paramType": tensor.presence,
        "dtype": ",".join(tensor.dtypes),
        "format": ",".join(tensor.formats),
        "shape": "all",
    }
    if tensor.depends_on_values:
        described["valueDepend"] = tensor.presence
    return described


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
        depends_on_values=tensor.member("valueDepend").optional(str) in ("required", "optional"),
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
