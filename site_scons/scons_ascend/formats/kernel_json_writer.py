"""Describing a linked image as a `KernelJson`, and writing that as text. kernel_json.py reads it back.

Every link imports this module, so it must not import anything slow.
"""

import hashlib
import json
import os
from collections.abc import Mapping, Sequence
from typing import Any, Protocol

from scons_ascend.formats.kernel_json import (
    FORMAT,
    BuildFacts,
    JsonEntry,
    JsonParameter,
    KernelJson,
    VendorEntry,
    VendorKeys,
)


class EntryType(Protocol):
    """What this module needs of `model.KernelType`, which the runtime must not import."""

    @property
    def name(self) -> str: ...
    @property
    def cores(self) -> tuple[str, ...]: ...
    @property
    def ratio(self) -> tuple[int, ...]: ...
    @property
    def magic(self) -> str: ...
    @property
    def core_type(self) -> str: ...
    @property
    def suffixes(self) -> Mapping[str, str]: ...


def describe_image(
    image_path: str,
    image: bytes,
    build: BuildFacts,
    entries: Sequence[JsonEntry],
    entry_types: Sequence[EntryType],
) -> KernelJson:
    """Describe a linked image, and derive the vendor's keys.

    There must be at least one entry. `entry_types` has the kernel type of each entry, in the same order.
    """
    stem, suffix = os.path.splitext(os.path.basename(image_path))
    widest_type = max(entry_types, key=lambda entry_type: len(entry_type.cores))
    return KernelJson(
        name=stem,
        image_stem=stem,
        image_suffix=suffix,
        sha256=hashlib.sha256(image).hexdigest(),
        build=build,
        type=widest_type.name,
        entries=tuple(entries),
        vendor=_vendor_keys(entries, entry_types, widest_type),
    )


def _vendor_keys(entries: Sequence[JsonEntry], entry_types: Sequence[EntryType], widest_type: EntryType) -> VendorKeys:
    if all(entry_type.cores == widest_type.cores for entry_type in entry_types):
        magic = widest_type.magic
    else:
        magic = "RT_DEV_BINARY_MAGIC_ELF"

    types_differ = any(entry_type.name != widest_type.name for entry_type in entry_types)
    if types_differ:
        core_type = "MIX"
        task_ratio = "tilingKey"
    else:
        core_type = widest_type.core_type
        task_ratio = _task_ratio(widest_type)

    vendor_entries = []
    for entry, entry_type in zip(entries, entry_types, strict=True):
        vendor_entries.append(_vendor_entry(entry, entry_type, types_differ))
    intercore_sync = int(all(_takes_ffts(entry) for entry in entries))
    return VendorKeys(magic, core_type, task_ratio, intercore_sync, tuple(vendor_entries))


def _vendor_entry(entry: JsonEntry, entry_type: EntryType, types_differ: bool) -> VendorEntry:
    """An entry states its own type only if it is mixed, or if the image holds several types."""
    if entry_type.suffixes:
        kernel_type = "MIX_AIC"
    elif types_differ:
        kernel_type = entry_type.core_type
    else:
        return VendorEntry(entry.function, entry.tiling_key)
    cross_core_sync = int(_takes_ffts(entry))
    return VendorEntry(entry.function, entry.tiling_key, kernel_type, _task_ratio(entry_type), cross_core_sync)


def _task_ratio(entry_type: EntryType) -> str:
    cube_cores, vector_cores = entry_type.ratio
    return f"{cube_cores}:{vector_cores}"


def _takes_ffts(entry: JsonEntry) -> bool:
    if not entry.parameters:
        return False
    return entry.parameters[0].supplied == "ffts"


# Writing. The order of the keys is part of format 1, so that equal builds give equal bytes.


def write(kernel: KernelJson) -> str:
    """Return the text of the JSON file, with its last line break. The text is ASCII."""
    return json.dumps(_kernel_object(kernel), indent=2) + "\n"


def write_compact(kernel: KernelJson) -> str:
    """Return the same JSON without white space, as a library embeds it."""
    return json.dumps(_kernel_object(kernel), separators=(",", ":"))


def _kernel_object(kernel: KernelJson) -> dict[str, Any]:
    return {
        "kernelName": kernel.name,
        "binFileName": kernel.image_stem,
        "binFileSuffix": kernel.image_suffix,
        "magic": kernel.vendor.magic,
        "coreType": kernel.vendor.core_type,
        "taskRation": kernel.vendor.task_ratio,  # "Ration" is the vendor's spelling.
        "intercoreSync": kernel.vendor.intercore_sync,
        "blockDim": -1,  # The caller chooses the block count at each launch.
        "kernelList": [_vendor_entry_object(entry) for entry in kernel.vendor.entries],
        "sha256": kernel.sha256,
        "scons_ascend": {
            "format": FORMAT,
            "soc": kernel.build.soc,
            "device": kernel.build.device,
            "runs_on": kernel.build.runs_on,
            "defines": dict(kernel.build.defines),
            "sanitize": kernel.build.sanitize,
            "type": kernel.type,
            "entries": [_entry_object(entry) for entry in kernel.entries],
        },
    }


def _vendor_entry_object(entry: VendorEntry) -> dict[str, Any]:
    fields = {
        "kernelName": entry.function,
        "tilingKey": entry.tiling_key,
        "kernelType": entry.kernel_type,
        "taskRation": entry.task_ratio,
        "crossCoreSync": entry.cross_core_sync,
    }
    return {key: value for key, value in fields.items() if value is not None}


def _entry_object(entry: JsonEntry) -> dict[str, Any]:
    parameters = None
    if entry.parameters is not None:
        parameters = [parameter_object(parameter) for parameter in entry.parameters]

    fields: dict[str, Any] = {"name": entry.name, "function": entry.function, "tiling_key": entry.tiling_key}
    if entry.type_from is None:
        # An entry that only the image shows has its parameters before its type.
        fields["parameters"] = parameters
        fields["type"] = entry.type
    else:
        fields["type"] = entry.type
        fields["type_from"] = entry.type_from
        fields["parameters"] = parameters
    fields["ratio"] = entry.ratio
    fields["symbols"] = dict(entry.symbols)
    return fields


def parameter_object(parameter: JsonParameter) -> dict[str, Any]:
    """Return a parameter with the keys that it has in the file."""
    fields: dict[str, Any] = {
        "name": parameter.name,
        "type": parameter.type,
        "kind": parameter.kind,
        "size": parameter.size,
        "align": parameter.align,
    }
    if parameter.supplied:
        fields["supplied"] = parameter.supplied
    fields["offset"] = parameter.offset
    return fields
