"""The JSON file beside a binary."""

import hashlib
import json

from .dtypes import DTYPES, FORMAT_NUMBERS
from .wrapper import parameter_names

#: coreType, core_type and magic of a binary whose keys all have one type that is not mixed.
SINGLE_CORES = {
    "KERNEL_TYPE_AICORE": ("AiCore", None, "RT_DEV_BINARY_MAGIC_ELF"),
    "KERNEL_TYPE_AIC_ONLY": ("AiCore", "AIC", "RT_DEV_BINARY_MAGIC_ELF_AICUBE"),
    "KERNEL_TYPE_AIV_ONLY": ("VectorCore", "AIV", "RT_DEV_BINARY_MAGIC_ELF_AIVEC"),
}
MIXED_CORES = ("MIX", None, "RT_DEV_BINARY_MAGIC_ELF")
PLACEHOLDERS = {"optionalInputMode": "gen_placeholder", "optionalOutputMode": "gen_placeholder"}


def describe(request, kernel, parts, tiling_size, sha256):
    type_names = {part.type_name for part in parts}
    is_mixed = len(type_names) > 1 or parts[0].type.is_mixed
    core_type, short_core_type, magic = MIXED_CORES if is_mixed else SINGLE_CORES[parts[0].type_name]
    tensor_count = len(request.tensors("inputs")) + len(request.tensors("outputs"))
    types_by_key = {part.key: part.type for part in parts}

    description = {"binFileName": request.name, "binFileSuffix": ".o", "blockDim": -1, "coreType": core_type}
    if short_core_type:
        description["core_type"] = short_core_type
    description |= {
        "intercoreSync": int(is_mixed),
        "kernelName": request.name,
        "magic": magic,
        "memoryStamping": [],
        "opParaSize": (tiling_size + 7) // 8 * 8 + 8,
        "parameters": [None] * (tensor_count + 1),
        "sha256": sha256,
        "workspace": {"num": 1, "size": [-1], "type": [0]},
    }
    has_types_by_key = is_mixed and bool(kernel.types)
    description["kernelList"] = [key_item(request, key, types_by_key[key], has_types_by_key) for key in kernel.keys]
    if is_mixed:
        description["taskRation"] = "tilingKey" if has_types_by_key else parts[0].type.ratio
    description |= PLACEHOLDERS
    description["supportSuperKernel"] = 1
    if request.relocatable:
        description |= fusion_fields(request, parts)
    return description | {"compileInfo": {}, "supportInfo": support_info(request)}


def key_item(request, key, kernel_type, states_type):
    item = {"kernelName": f"{request.name}_{key}"}
    if not states_type:
        return item
    own_type = {"kernelType": "MIX_AIC", "crossCoreSync": int(kernel_type.is_mixed), "taskRation": kernel_type.ratio}
    return {"tilingKey": int(key), **own_type, **item}


def fusion_fields(request, parts):
    """Some of what a relocatable binary tells the tool that fuses kernels."""
    functions = {}
    for part in parts:
        core = part.arch if part.type.is_mixed else "AiCore"
        functions.setdefault(part.key, {"kernel_type": part.type_name})[core] = part.symbol
    return {
        "sub_operator_op_type": request.op_type,
        "sub_operator_params": parameter_names(request, parts),
        "sub_operator_kernel_name": {"dynamic_func_names": functions},
    }


def support_info(request):
    columns = ""
    for tensor in request.tensors("inputs") + request.tensors("outputs"):
        if tensor["paramType"] != "optional":
            columns += f"/{DTYPES[tensor['dtype']].number},{FORMAT_NUMBERS[tensor['format']]}"
    simplified_keys = []
    static_keys = []
    for deterministic in (0, 1):
        simplified_keys += [f"{request.op_type}/d={deterministic},p={mode}{columns}" for mode in (1, 0)]
        static_keys.append(hashlib.sha256(json.dumps([deterministic, request.signature]).encode()).hexdigest())

    info = {"implMode": "high_performance", "int64Mode": False, "simplifiedKeyMode": 0}
    info["simplifiedKey"] = simplified_keys
    if any(isinstance(tensor, list) for tensor in request.signature["inputs"] + request.signature["outputs"]):
        info["dynamicParamMode"] = "folded_with_desc"
    info |= PLACEHOLDERS
    info["staticKey"] = ",".join(static_keys)
    return info | request.signature | {"opMode": "dynamic", "deterministic": "ignore"}
