"""Checking a linked image against what its kernel calls for, and describing it in JSON."""

from __future__ import annotations

import hashlib
import os
import re
import struct
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from scons_ascend.engine.job import Job
from scons_ascend.errors import AscendError
from scons_ascend.formats.elf import DEVICE_MACHINE, Image, Symbol, read_image

JSON_FORMAT = 1
#: The order of Kind in native/layout.h.
_KINDS = ("struct", "pointer", "int", "uint", "float", "bool")
#: Metadata kernel types of an entry whose other half the compiler dropped as empty.
ROLLBACKS = (6, 7)
#: The cube and vector cores per block that the loader starts for a mixed entry whose metadata gives none.
LOADER_RATIO = (1, 2)

Json = dict[str, Any]


def describe(job: Job, detail: Json) -> Json:
    path = job.step.main_output
    data = Path(job.path(path)).read_bytes()
    try:
        image = read_image(data, job.step.label)
    except AscendError as error:
        raise job.failure(error.message, _rerun(job)) from None
    if detail["facts"]["device"] and (image.machine != DEVICE_MACHINE or not image.linked):
        what = f"is for machine {image.machine:#x}" if image.machine != DEVICE_MACHINE else "is not linked"
        fix = f"An AI Core image is an executable for machine {DEVICE_MACHINE:#x}. Are the tools the toolkit's?"
        raise job.failure(f"the image {what}", f"{fix}\n{_rerun(job)}")
    entries = _entries(job, image, detail)
    stem, suffix = os.path.splitext(os.path.basename(path))
    kinds = [entry.pop("kind") for entry in entries]
    alike = all(kind["name"] == kinds[0]["name"] for kind in kinds)
    widest = max(kinds, key=lambda kind: len(kind["cores"]))
    same_cores = all(kind["cores"] == widest["cores"] for kind in kinds)
    return {
        "kernelName": stem,
        "binFileName": stem,
        "binFileSuffix": suffix,
        "magic": widest["magic"] if same_cores else "RT_DEV_BINARY_MAGIC_ELF",
        "coreType": widest["core_type"] if alike else "MIX",
        "taskRation": _ratio(widest) if alike else "tilingKey",
        "intercoreSync": int(all(map(_takes_ffts, entries))),
        "blockDim": -1,
        "kernelList": [_listed(entry, kind, alike) for entry, kind in zip(entries, kinds, strict=True)],
        "sha256": hashlib.sha256(data).hexdigest(),
        "scons_ascend": {"format": JSON_FORMAT, **detail["facts"], "type": widest["name"], "entries": entries},
    }


def _rerun(job: Job) -> str:
    return job.pasteable(job.step.commands[-1].argv)


def _ratio(kind: Json) -> str:
    return ":".join(map(str, kind["ratio"]))


def _takes_ffts(entry: Json) -> bool:
    return bool(entry["parameters"]) and entry["parameters"][0].get("supplied") == "ffts"


def _listed(entry: Json, kind: Json, alike: bool) -> Json:
    listed: Json = {"kernelName": entry["function"]}
    if entry["tiling_key"] is not None:
        listed["tilingKey"] = entry["tiling_key"]
    if kind["suffixes"] or not alike:
        listed["kernelType"] = "MIX_AIC" if kind["suffixes"] else kind["core_type"]
        listed.update(taskRation=_ratio(kind), crossCoreSync=int(_takes_ffts(entry)))
    return listed


def source_name(symbol: str) -> str:
    """Return the plain name of a function from its symbol, which is mangled unless it is extern "C"."""
    name, position = symbol, len(start[0]) if (start := re.match(r"_Z(N?)", symbol)) else len(symbol)
    while length := re.compile(r"\d+").match(symbol, position):
        position = length.end() + int(length[0])
        name = symbol[length.end() : position]
        if not (start and start[1]):
            break
    return name


def _entries(job: Job, image: Image, detail: Json) -> list[Json]:
    suffixes = {suffix for wanted in (detail, *detail["entries"]) for suffix in wanted["type"]["suffixes"].values()}
    functions: dict[str, dict[str, Symbol]] = {}
    for symbol in image.symbols:
        if symbol.name.startswith(detail["prefix"]) and "." not in symbol.name:
            name = symbol.name.removeprefix(detail["prefix"])
            suffix = next((suffix for suffix in suffixes if name.endswith(suffix)), "")
            functions.setdefault(name.removesuffix(suffix), {})[suffix] = symbol._replace(name=name)
    entries: list[Json] = []
    for wanted in detail["entries"]:
        names = [name for name in functions if wanted["function"] in (name, source_name(name))]
        if names:
            entries.append(_entry(job, image, {**wanted, "function": names[0]}, functions.pop(names[0])))
        elif detail["exact"]:
            fix = f"It holds: {', '.join(functions) or 'no function'}.\n{_rerun(job)}"
            raise job.failure(f"the image has no entry '{wanted['function']}'", fix)
    # The names are the compiler's to give. With none known to be right, every function that can be launched counts.
    if not entries or len(entries) < len(detail["entries"]):
        whole = {name: halves for name, halves in functions.items() if len(halves) == len(detail["type"]["cores"])}
        for name, halves in sorted((whole if whole or entries else functions).items()):
            unknown: Json = {"name": source_name(name), "function": name, "tiling_key": None, "parameters": None}
            entries.append(_entry(job, image, {**unknown, "type": detail["type"]}, halves))
    if not entries:
        fix = "An entry is a '__global__' function, instantiated if it is a template. Check the #if lines around it."
        raise job.failure("the image has no entry", fix)
    return entries


def _entry(job: Job, image: Image, wanted: Json, halves: Mapping[str, Symbol]) -> Json:
    kind, name = wanted["type"], wanted["function"]
    symbols = {core: halves[suffix].name for core, suffix in kind["suffixes"].items() if suffix in halves}
    if not symbols and "" in halves:
        symbols = dict.fromkeys(kind["cores"], str(name))
        if len(symbols) > 1:
            fix = "The loader may not pair its halves. 'scons-ascend doctor' shows what this compiler does."
            job.warn(f"the entry '{name}' of {job.step.label} has no _mix_aic and _mix_aiv symbols", fix)
    for core in (core for core in kind["cores"] if core not in symbols):
        message = f"the entry '{name}' has no {core} half ({name}{kind['suffixes'].get(core, '')})"
        if not any(symbol.kernel_type in ROLLBACKS for symbol in halves.values()):
            raise job.failure(message, f"A {kind['name']} kernel needs one. Check its #if lines, or change its type.")
        job.warn(f"{message}: the compiler dropped it as empty", "A type with one core would launch faster.")
    first = next(iter(halves.values()))
    recorded = {half.ratio for half in halves.values() if half.ratio and len(symbols) > 1}
    for cube, vec in sorted(recorded - {tuple(kind["ratio"])}):
        message = f"the entry '{name}' is {kind['name']}, but its metadata gives the ratio {cube}:{vec}"
        job.warn(message, "The loader follows the metadata. 'scons-ascend doctor' shows what this compiler does.")
    parameters = _parameters(wanted["parameters"], image.sections.get(f".scons_ascend.layout.{name}", b""), first)
    return {
        **wanted,
        "type": kind["name"],
        "ratio": kind["ratio"],
        "symbols": symbols,
        "parameters": parameters,
        "kind": kind,
    }


def _parameters(declared: list[Json] | None, layout: bytes, symbol: Symbol) -> list[Json] | None:
    """Complete the parameters from what the compiler recorded, and place them by the kernel ABI."""
    slots = symbol.parameters
    if declared is None and slots is not None:
        blank: Json = {"type": "", "kind": "unknown", "size": None, "align": None}
        declared = [{"name": f"arg{index}", **blank} for index in range(len(slots))]
    if declared is None:
        return None
    measured = struct.iter_unpack("<3I", layout[: len(layout) // 12 * 12])
    parameters = []
    offset: int | None = 0
    for index, parameter in enumerate(map(dict, declared)):
        if parameter["size"] is None and (row := next(measured, None)):
            parameter.update(kind=_KINDS[row[0]], size=row[1], align=row[2])
        elif parameter["size"] is None and slots and len(slots) == len(declared):
            slot = slots[index]
            parameter.update(kind="pointer" if slot.kind == "pointer" else "unknown", size=slot.size, align=slot.align)
        if offset is None or parameter["size"] is None:
            parameter["offset"] = offset = None
        else:
            parameter["offset"] = offset + -offset % max(parameter["align"], 4)
            offset = parameter["offset"] + parameter["size"]
        parameters.append(parameter)
    return parameters
