"""Writing the index files of one SoC from the JSON of its binaries. The loader's format fixes the order of all keys."""

import json
import os
from collections.abc import Mapping
from typing import Any

from scons_ascend.formats.operator_binary import TWIN_SUFFIX
from scons_ascend.formats.operator_index import MAIN_INDEX, TWIN_INDEX

_Json = dict[str, Any]

_CORE_NUMBERS = {"MIX": 0, "AiCore": 1, "VectorCore": 2, "MIX_AICORE": 3, "MIX_VECTOR_CORE": 4, "MIX_AIV": 4}
_UNKNOWN_CORE = -1
_FORMAT_MODES = {"FormatDefault": "nd_agnostic", "FormatAgnostic": "static_nd_agnostic", "FormatFixed": "normal"}
_DTYPE_MODES = {"DtypeByte": "bit"}
#: What the index of one operator repeats from a binary's 'supportInfo'.
_REPEATED_KEYS = (
    *("implMode", "int64Mode", "simplifiedKeyMode", "simplifiedKey", "dynamicParamMode", "staticKey"),
    *("inputs", "outputs", "attrs", "opMode", "optionalInputMode", "deterministic", "optionalOutputMode"),
)


def index_files(binaries: Mapping[str, _Json], operator_types: Mapping[str, str]) -> dict[str, str]:
    """Return the text of each index by its name. Both mappings go by paths, as in <soc>/add/Add_1a.json.

    A binary's name does not tell its operator's type, because a project may name its binaries freely.
    """
    indexes: dict[str, _Json] = {}
    for path, binary in sorted(binaries.items()):
        if path.endswith(f"{TWIN_SUFFIX}.json"):
            _add_to_index_of_all(indexes.setdefault(TWIN_INDEX, {}), operator_types[path], path, binary)
            continue
        _add_to_index_of_all(indexes.setdefault(MAIN_INDEX, {}), operator_types[path], path, binary)
        own_index_name = os.path.basename(os.path.dirname(path)) + ".json"
        own_index = indexes.setdefault(own_index_name, {"binList": []})
        own_index["binList"].append(_item_for_own_index(path, binary["supportInfo"]))
    return {name: json.dumps(index, indent=2) for name, index in indexes.items()}


def _item_for_own_index(path: str, support: _Json) -> _Json:
    item = _picked(support, _REPEATED_KEYS)
    if not item.get("attrs"):
        item.pop("attrs", None)
    item["binInfo"] = {"jsonFilePath": path}
    return item


def _add_to_index_of_all(index: _Json, operator_type: str, path: str, binary: _Json) -> None:
    """This index finds a binary by its simplified key, so one without such a key is not listed."""
    support = binary["supportInfo"]
    if support.get("simplifiedKey") is None:
        return
    if operator_type not in index:
        index[operator_type] = {
            "dynamicRankSupport": True,
            **_picked(support, ("simplifiedKeyMode", "optionalInputMode", "optionalOutputMode")),
            "params": _parameters(support),
            "binaryList": [],
        }
    item = {
        "coreType": _CORE_NUMBERS.get(binary.get("coreType", ""), _UNKNOWN_CORE),
        "simplifiedKey": support["simplifiedKey"],
    }
    if binary.get("coreType") == "MIX" and binary.get("taskRation") == "tilingKey":
        item["multiKernelType"] = 1
    item["binPath"] = f"{os.path.dirname(path)}/{binary['binFileName']}{binary['binFileSuffix']}"
    item["jsonPath"] = path
    index[operator_type]["binaryList"].append(item)


def _parameters(support: _Json) -> _Json:
    parameters = {"inputs": _tensors(support.get("inputs")), "outputs": _tensors(support.get("outputs"))}
    if support.get("attrs") is not None:
        parameters["attrs"] = [_picked(attribute, ("name", "mode")) for attribute in support["attrs"]]
    return parameters


def _tensors(tensors: list[Any] | None) -> list[Any] | None:
    if tensors is None:
        return None
    described: list[Any] = []
    for tensor in tensors:
        if isinstance(tensor, list):
            described.append([_tensor(tensor[0])])
        elif tensor is not None:
            described.append(_tensor(tensor))
    return described


def _tensor(tensor: _Json) -> _Json:
    described = _picked(tensor, ("name", "index", "paramType"))
    if dtype_mode := tensor.get("dtype_match_mode"):
        described["dtypeMode"] = _DTYPE_MODES.get(dtype_mode, dtype_mode)
    if format_mode := tensor.get("format_match_mode"):
        described["formatMode"] = _FORMAT_MODES.get(format_mode, format_mode)
    return described


def _picked(values: _Json, keys: tuple[str, ...]) -> _Json:
    return {key: values[key] for key in keys if values.get(key) is not None}
