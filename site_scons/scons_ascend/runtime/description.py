"""Read a kernel's JSON and the image that it describes."""

from __future__ import annotations

import hashlib
import json
from pathlib import Path
from typing import Any, NamedTuple

from ..errors import AscendError, Position

FORMAT = 1
MAGICS = {
    "RT_DEV_BINARY_MAGIC_ELF": 0x43554245,
    "RT_DEV_BINARY_MAGIC_ELF_AIVEC": 0x41415246,
    "RT_DEV_BINARY_MAGIC_ELF_AICUBE": 0x41494343,
}
_KINDS = ("pointer", "int", "uint", "float", "bool", "struct", "unknown")
_SUPPLIED = (None, "ffts", "ffts_pointer", "dump")
_MAX_BYTES = 1 << 20  # far above any kernel's arguments; keeps a damaged offset from filling memory
_REBUILD = "Build the kernel again."


class Parameter(NamedTuple):
    name: str = ""
    type: str = ""
    kind: str = "unknown"
    size: int | None = None
    align: int | None = None
    offset: int | None = None
    supplied: str | None = None


class Entry(NamedTuple):
    name: str
    function: str
    tiling_key: int | None
    ratio: tuple[int, int]
    symbols: dict[str, str]
    parameters: tuple[Parameter, ...] | None


class Description(NamedTuple):
    """`image` is the content of `path` at the time of loading."""

    name: str
    soc: str
    device: bool
    runs_on: tuple[str, ...]
    defines: dict[str, str | None]
    sanitize: bool
    magic: int
    entries: tuple[Entry, ...]
    path: Path
    image: bytes


def read(path: Path) -> Description:
    at = Position(str(path))
    try:
        return _description(json.loads(path.read_bytes()), path, at)
    except OSError as error:
        raise AscendError(f"cannot read the kernel's JSON: {error.strerror}", at, "Build the kernel first.") from None
    except (ValueError, RecursionError) as error:
        fix = "Pass the .json file that the build writes beside the image."
        raise AscendError(f"this is not a kernel's JSON: {error}", at, fix) from None


def _field(owner: object, key: str, *types: type | None) -> Any:
    """Return a value of one of the types. With None among them, it may be null or absent."""
    value = owner.get(key) if isinstance(owner, dict) else None
    if (None if value is None else type(value)) not in types:
        raise ValueError(f"'{key}' is missing" if value is None else f"'{key}' has the wrong type")
    return value


def _description(top: object, path: Path, at: Position) -> Description:
    ours = _field(top, "scons_ascend", dict)
    if (version := _field(ours, "format", int)) > FORMAT:
        message = f"this kernel is described in format {version}, and this scons-ascend reads up to {FORMAT}"
        raise AscendError(message, at, "Upgrade scons-ascend, or build the kernel again.")
    image_path = path.resolve().with_name(_field(top, "binFileName", str) + _field(top, "binFileSuffix", str))
    try:
        image = image_path.read_bytes()
    except OSError as error:
        raise AscendError(f"cannot read the image {image_path}: {error.strerror}", at, _REBUILD) from None
    if hashlib.sha256(image).hexdigest() != _field(top, "sha256", str):
        raise AscendError(f"{image_path.name} is not the image described here: its sha256 differs", at, _REBUILD)
    device = _field(ours, "device", bool)
    if device and _field(top, "magic", str) not in MAGICS:
        raise ValueError("'magic' is unknown")
    soc = _field(ours, "soc", str)
    return Description(
        name=_field(top, "kernelName", str),
        soc=soc,
        device=device,
        runs_on=tuple(map(str, _field(ours, "runs_on", list, None) or [soc])),
        defines=_field(ours, "defines", dict, None) or {},
        sanitize=bool(_field(ours, "sanitize", bool, None)),
        magic=MAGICS[_field(top, "magic", str)] if device else 0,
        entries=tuple(map(_entry, _field(ours, "entries", list))),
        path=image_path,
        image=image,
    )


def _entry(entry: object) -> Entry:
    symbols = _field(entry, "symbols", dict)
    if not symbols or set(symbols) - {"cube", "vec", "aicore"}:
        raise ValueError("'symbols' must name the cube, vec or aicore function")
    ratio = _field(entry, "ratio", list, None) or [int("cube" in symbols), int("vec" in symbols)]
    if len(ratio) != 2 or not all(type(count) is int and count >= 0 for count in ratio):
        raise ValueError("'ratio' must be two counts")
    parameters = _field(entry, "parameters", list, None)
    return Entry(
        _field(entry, "name", str),
        _field(entry, "function", str),
        _field(entry, "tiling_key", int, None),
        (ratio[0], ratio[1]),
        {core: _field(symbols, core, str) for core in symbols},
        None if parameters is None else tuple(map(_parameter, parameters)),
    )


def _parameter(parameter: object) -> Parameter:
    name, spelling, supplied = (_field(parameter, key, str, None) for key in ("name", "type", "supplied"))
    size, align, offset = (_field(parameter, key, int, None) for key in ("size", "align", "offset"))
    kind = _field(parameter, "kind", str)
    if kind not in _KINDS or supplied not in _SUPPLIED:
        raise ValueError(f"parameter '{name}' has an unknown 'kind' or 'supplied'")
    if not all(0 <= (number or 0) <= _MAX_BYTES for number in (size, align, offset)):
        raise ValueError(f"parameter '{name}' has an impossible size, alignment or offset")
    return Parameter(name or "", spelling or "", kind, size, align, offset, supplied)
