"""The binaries that a definition calls for, with the names and signatures that the vendor's tools give them."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from scons_ascend.formats.operator_names import snake_case
from scons_ascend.formats.ops_info import AttributeDefinition, Combination, OperatorDefinition, TensorDefinition
from scons_ascend.formats.tensor_types import ELEMENT_TYPES, FORMATS

#: The shape of a tensor of any rank.
_ANY_SHAPE = [-2]
_ZERO_VALUES: dict[str, object] = {"str": "", "int": 0, "float": 0.0, "bool": False}


class Signature(NamedTuple):
    """What one binary is built for."""

    operator_type: str
    definition: OperatorDefinition
    combination: Combination

    @property
    def name(self) -> str:
        """The hash covers the signature alone, so a binary has the same name for every SoC."""
        request = {"op_type": self.operator_type, "op_list": [{"bin_filename": "", **self._parameters()}]}
        digest = hashlib.md5(json.dumps(request, indent=2).encode(), usedforsecurity=False)
        return f"{self.operator_type}_{digest.hexdigest()}"

    def support_info(self) -> dict[str, Any]:
        """Return 'supportInfo' for the binary's JSON."""
        tensors = self.definition.binary_key(self.combination)
        numbers = "/".join(f"{ELEMENT_TYPES[dtype].number},{FORMATS[layout]}" for dtype, layout in tensors)
        keys = []
        for deterministic in (0, 1):
            keys += [f"{self.operator_type}/d={deterministic},p={precision}/{numbers}" for precision in (0, 1)]
        return {"simplifiedKeyMode": 0, "simplifiedKey": keys, **self._parameters(), "opMode": "dynamic"}

    def macros(self) -> dict[str, str]:
        """Return the macros that tell the kernel each tensor's type and format."""
        input_names = [tensor.name for tensor in self.definition.inputs]
        names = list(input_names)
        for output in self.definition.outputs:
            names.append(f"{output.name}_ref" if output.name in input_names else output.name)
        macros = {}
        for name, dtype, layout in zip(names, self.combination.dtypes, self.combination.formats, strict=True):
            macros[f"DTYPE_{name.upper()}"] = ELEMENT_TYPES[dtype].c_type
            macros[f"ORIG_DTYPE_{name.upper()}"] = ELEMENT_TYPES[dtype].macro
            macros[f"FORMAT_{name.upper()}"] = f"FORMAT_{layout}"
        return macros

    def numbers(self) -> dict[tuple[str, str], int]:
        """Return each tensor's type and format as a number, under keys such as ("input0", "dtype")."""
        places = [f"input{index}" for index in range(len(self.definition.inputs))]
        places += [f"output{index}" for index in range(len(self.definition.outputs))]
        numbers = {}
        for place, dtype, layout in zip(places, self.combination.dtypes, self.combination.formats, strict=True):
            numbers[place, "dtype"] = ELEMENT_TYPES[dtype].number
            numbers[place, "format"] = FORMATS[layout]
        return numbers

    def _parameters(self) -> dict[str, Any]:
        parameters = {
            "inputs": self._tensors(self.definition.inputs, first_column=0),
            "outputs": self._tensors(self.definition.outputs, first_column=len(self.definition.inputs)),
        }
        if self.definition.attributes:
            parameters["attrs"] = list(map(_attribute, self.definition.attributes))
        return parameters

    def _tensors(self, tensors: Sequence[TensorDefinition], first_column: int) -> list[Any]:
        described: list[Any] = []
        for index, tensor in enumerate(tensors):
            item = {
                "name": tensor.name,
                "index": index,
                "dtype": self.combination.dtypes[first_column + index],
                "format": self.combination.formats[first_column + index],
                "paramType": tensor.presence,
                "shape": _ANY_SHAPE,
                "format_match_mode": "FormatAgnostic",
            }
            described.append([item] if tensor.presence == "dynamic" else item)
        return described


def signatures_of(operator_type: str, definition: OperatorDefinition) -> list[Signature]:
    """Of several combinations that share a binary, the first counts."""
    signatures: dict[object, Signature] = {}
    for combination in definition.combinations():
        signatures.setdefault(definition.binary_key(combination), Signature(operator_type, definition, combination))
    return list(signatures.values())


def _attribute(attribute: AttributeDefinition) -> Mapping[str, object]:
    return {"name": attribute.name, "dtype": snake_case(attribute.type), "value": _ZERO_VALUES.get(attribute.type, [])}
