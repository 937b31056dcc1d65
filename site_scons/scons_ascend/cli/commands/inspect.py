"""scons-ascend inspect"""

from __future__ import annotations

import argparse
import hashlib
import json
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from scons_ascend.cli import options
from scons_ascend.errors import AscendError, Position
from scons_ascend.formats import elf
from scons_ascend.rules.kernel.image_check import source_name

Json = dict[str, Any]

#: What the metadata's kernel types stand for. The two mixed ones, 4 and 5, leave it to the suffixes.
_CORES = {1: "aicore", 2: "cube", 3: "vec", 6: "cube", 7: "vec"}
_SUFFIXES = {"_mix_aic": "cube", "_mix_aiv": "vec"}
_ENTRY_KEYS = ("name", "function", "tiling_key", "type", "ratio", "parameters")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="a device image, or a library, program or archive that has some")
    parser.add_argument("--json", action="store_true", help="print JSON")


def run(arguments: argparse.Namespace) -> int:
    path = Path(arguments.file)
    if path.exists() and not path.is_file():
        raise AscendError("this is not a regular file", Position(arguments.file))
    data = path.read_bytes()
    found = elf.find_images(data, arguments.file)
    beside = _beside(path, data)
    images = [_image(image, beside or image.description, arguments.file) for image in found]
    if arguments.json:
        options.print_json({"images": images})
    else:
        print("\n\n".join("\n".join(_lines(number, image)) for number, image in enumerate(images, 1)))
    return 0


def _beside(path: Path, data: bytes) -> bytes:
    """Return our JSON of a bare image, unless it describes another build."""
    try:
        text = Path(os.path.splitext(path.resolve())[0] + ".json").read_bytes()
        description = json.loads(text)
        _described(description)
        return text if description["sha256"] == hashlib.sha256(data).hexdigest() else b""
    except (OSError, ValueError, KeyError, TypeError, RecursionError):
        return b""


def _image(image: elf.Image, description: bytes, file: str) -> Json:
    facts = {"kernel": None, "soc": image.soc or None, "stack_size": image.stack_size}
    if not description:
        return {**facts, "entries": list(_entries(image))}
    try:
        return {**facts, **_described(json.loads(description))}
    except (ValueError, KeyError, TypeError, RecursionError):
        raise AscendError("the description of an embedded kernel is damaged", Position(file)) from None


def _described(description: Json) -> Json:
    ours = description["scons_ascend"]
    entries = [{**{key: one[key] for key in _ENTRY_KEYS}, "cores": list(one["symbols"])} for one in ours["entries"]]
    # With a tiling key, the name is the one in the image, as it is where there is no description.
    entries = [one if one["tiling_key"] is None else {**one, "name": one["function"]} for one in entries]
    facts = {"kernel": description["kernelName"], "soc": ours["soc"], "entries": entries}
    list(_lines(0, {**facts, "stack_size": None}))  # whatever has the wrong shape fails here
    return facts


def _entries(image: elf.Image) -> Iterator[Json]:
    """Pair the halves as the loader does: a core comes from the metadata, or else from the suffix."""
    functions: dict[str, list[elf.Symbol]] = {}
    for symbol in image.symbols:
        if not symbol.name.endswith((".cube", ".vector")):
            functions.setdefault(re.sub(r"_mix_ai[cv]$", "", symbol.name), []).append(symbol)
    for function, halves in sorted(functions.items()):
        cores = {_CORES.get(half.kernel_type or 0) or _SUFFIXES.get(half.name[len(function) :]) for half in halves}
        slots = next((half.parameters for half in halves if half.parameters is not None), None)
        yield {
            "name": source_name(function),
            "function": function,
            "tiling_key": halves[0].tiling_key,
            "type": None,
            "ratio": next((list(half.ratio) for half in halves if half.ratio), None),
            "parameters": None if slots is None else [slot._asdict() for slot in slots],
            "cores": sorted(filter(None, cores)),
        }


def _lines(number: int, image: Json) -> Iterator[str]:
    facts = [image["kernel"], image["soc"] and f"for {image['soc']}"]
    facts.append(image["stack_size"] and f"stack {image['stack_size']} bytes")
    yield f"image {number}" + "".join(f", {fact}" for fact in facts if fact)
    for entry in image["entries"]:
        facts = ["+".join(entry["cores"]) or "cores not recorded"]
        facts += [f"ratio {':'.join(map(str, entry['ratio']))}"] if entry["ratio"] else []
        facts += [] if entry["tiling_key"] is None else [f"tiling key {entry['tiling_key']}"]
        facts += ["parameters not recorded"] if entry["parameters"] is None else []
        yield f"  {entry['name']}: {', '.join(facts)}"
        yield from _parameter_lines(entry["parameters"] or ())


def _parameter_lines(parameters: Sequence[Json]) -> Iterator[str]:
    for parameter in parameters:
        offset, size = ("?" if parameter[key] is None else parameter[key] for key in ("offset", "size"))
        what = f"{parameter['type']} {parameter['name']}" if parameter.get("type") else parameter["kind"]
        supplied = " (supplied by the launcher)" if parameter.get("supplied") else ""
        yield f"    offset {offset:>3}, size {size:>2}: {what}{supplied}"
