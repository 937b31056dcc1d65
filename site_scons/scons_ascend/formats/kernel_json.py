"""The JSON file that describes a kernel's image, as typed records. docs/runtime.md lists its keys.

- `read` makes the records from a file. kernel_json_writer.py makes them from a link, and writes the file.
- `JsonEntry` and `JsonParameter` also serve before the link. Their defaults mean "not known yet".

Every link imports this module, so it must not import anything slow.
"""

import json
from collections.abc import Iterable, Mapping
from typing import NamedTuple, TypeVar

from scons_ascend.errors import AscendError, Position

FORMAT = 1

#: The number that ACL wants for each value of the key `magic`.
MAGIC_NUMBERS = {
    "RT_DEV_BINARY_MAGIC_ELF": 0x43554245,
    "RT_DEV_BINARY_MAGIC_ELF_AIVEC": 0x41415246,
    "RT_DEV_BINARY_MAGIC_ELF_AICUBE": 0x41494343,
}

#: The kernel ABI aligns every argument to at least this many bytes.
LEAST_ALIGNMENT = 4

#: The size of the buffer behind a `dump` parameter. The vendor's headers give each of 75 cores 1 MiB of it.
DUMP_SIZE = 75 << 20

_PARAMETER_KINDS = ("pointer", "int", "uint", "float", "bool", "struct", "unknown")
_SUPPLIED_VALUES = ("ffts", "ffts_pointer", "dump")

#: No kernel's arguments are nearly this large. The limit keeps a damaged offset from filling memory.
_MAX_ARGUMENT_BYTES = 1 << 20

_T = TypeVar("_T")


class JsonParameter(NamedTuple):
    """One parameter of an entry. Sizes and offsets are in bytes, and None means unknown."""

    name: str = ""
    #: The C++ type, as the source spells it.
    type: str = ""
    #: "pointer", "int", "uint", "float", "bool", "struct" or "unknown".
    kind: str = "unknown"
    size: int | None = None
    align: int | None = None
    offset: int | None = None
    #: "ffts", "ffts_pointer" or "dump" if the launcher passes this parameter. None if the caller does.
    supplied: str | None = None


class JsonEntry(NamedTuple):
    """One entry of a kernel, for one tiling key."""

    #: The name in the source, which is what `launch` takes.
    name: str
    #: The name that ACL looks up. It includes the tiling key, and it may be mangled.
    function: str
    tiling_key: int | None = None
    #: The name of the kernel type, such as "aiv_only".
    type: str = ""
    #: What chose the type. It is None for an entry that only the image shows.
    type_from: str | None = None
    #: None if the parameters are unknown.
    parameters: tuple[JsonParameter, ...] | None = None
    #: The cube cores and the vector cores of one block.
    ratio: tuple[int, ...] = (0, 0)
    #: The symbol for each core, such as "cube" or "vec". Only the linked image tells them.
    symbols: Mapping[str, str] = {}

    def caller_parameters(self) -> list[JsonParameter]:
        """Return the known parameters that the caller passes, without those that the launcher supplies."""
        if self.parameters is None:
            return []
        return [parameter for parameter in self.parameters if not parameter.supplied]


class BuildFacts(NamedTuple):
    """What a kernel was built for, and how. All of it is known before the link."""

    soc: str
    #: True for an NPU, and False for the CPU.
    device: bool
    #: The SoCs that can run the image.
    runs_on: tuple[str, ...]
    defines: Mapping[str, str | None]
    sanitize: bool


class VendorEntry(NamedTuple):
    """One item of the vendor's `kernelList`. A field that is None is left out of the file."""

    function: str
    tiling_key: int | None = None
    kernel_type: str | None = None
    task_ratio: str | None = None
    cross_core_sync: int | None = None


class VendorKeys(NamedTuple):
    """The keys that tell the vendor's tools how to start the image. We use only `magic` ourselves."""

    magic: str
    core_type: str
    task_ratio: str
    intercore_sync: int
    entries: tuple[VendorEntry, ...]


class KernelJson(NamedTuple):
    """The whole file. The image lies in the same folder, and its name is `image_stem + image_suffix`."""

    name: str
    image_stem: str
    image_suffix: str
    sha256: str
    build: BuildFacts
    #: The kernel type of the first entry that uses the most cores.
    type: str
    entries: tuple[JsonEntry, ...]
    vendor: VendorKeys


# The kernel ABI.


def with_offsets(parameters: Iterable[JsonParameter]) -> tuple[JsonParameter, ...]:
    """Place the parameters by the kernel ABI. From the first unknown size on, the offsets are unknown."""
    placed = []
    used: int | None = 0
    for parameter in parameters:
        if used is None or parameter.size is None:
            used = None
            placed.append(parameter._replace(offset=None))
            continue
        offset = aligned_offset(used, parameter.align)
        used = offset + parameter.size
        placed.append(parameter._replace(offset=offset))
    return tuple(placed)


def aligned_offset(used: int, align: int | None) -> int:
    """Return where the kernel ABI puts the next argument, when the arguments before it take `used` bytes."""
    step = max(align or 1, LEAST_ALIGNMENT)
    padding = -used % step
    return used + padding


def arguments_size(entry: JsonEntry) -> int | None:
    """Return how many bytes a launch passes, or None if that is unknown."""
    if entry.parameters is None:
        return None
    used = 0
    for parameter in entry.parameters:
        if parameter.offset is None or parameter.size is None:
            return None
        used = max(used, parameter.offset + parameter.size)
    return padded_size(used)


def padded_size(used: int) -> int:
    """The size of the arguments must be a multiple of 8, and ACL refuses a size of 0."""
    return max(used + -used % 8, 8)


# Reading. Below `read`, a wrong value raises ValueError.


def read(text: bytes | str, file: str) -> KernelJson:
    """Read and check a kernel's JSON. `file` is the name that an AscendError shows."""
    try:
        return _read_kernel(json.loads(text), file)
    except (ValueError, RecursionError) as error:
        raise invalid(str(error), file) from None


def invalid(reason: str, file: str) -> AscendError:
    """Return the error for a file that is not a valid kernel's JSON."""
    fix = "Pass the .json file that the build writes beside the image."
    return AscendError(f"this is not a kernel's JSON: {reason}", Position(file), fix)


def _read_kernel(top: object, file: str) -> KernelJson:
    ours = _required(top, "scons_ascend", dict)
    version = _required(ours, "format", int)
    if version > FORMAT:
        message = f"this kernel is described in format {version}, and this scons-ascend reads up to {FORMAT}"
        raise AscendError(message, Position(file), "Upgrade scons-ascend, or build the kernel again.")

    build = _read_build_facts(ours)
    if build.device and _required(top, "magic", str) not in MAGIC_NUMBERS:
        raise ValueError("'magic' is unknown")
    return KernelJson(
        name=_required(top, "kernelName", str),
        image_stem=_required(top, "binFileName", str),
        image_suffix=_required(top, "binFileSuffix", str),
        sha256=_required(top, "sha256", str),
        build=build,
        type=_informative(ours, "type", str) or "",
        entries=tuple(_read_entry(entry) for entry in _required(ours, "entries", list)),
        vendor=_read_vendor_keys(top),
    )


def _read_build_facts(ours: object) -> BuildFacts:
    soc = _required(ours, "soc", str)
    runs_on = _optional(ours, "runs_on", list) or [soc]
    return BuildFacts(
        soc=soc,
        device=_required(ours, "device", bool),
        runs_on=tuple(str(name) for name in runs_on),
        defines=_optional(ours, "defines", dict) or {},
        sanitize=_optional(ours, "sanitize", bool) or False,
    )


def _read_vendor_keys(top: object) -> VendorKeys:
    kernel_list = _informative(top, "kernelList", list) or []
    return VendorKeys(
        magic=_informative(top, "magic", str) or "",
        core_type=_informative(top, "coreType", str) or "",
        task_ratio=_informative(top, "taskRation", str) or "",
        intercore_sync=_informative(top, "intercoreSync", int) or 0,
        entries=tuple(_read_vendor_entry(entry) for entry in kernel_list),
    )


def _read_vendor_entry(entry: object) -> VendorEntry:
    return VendorEntry(
        function=_informative(entry, "kernelName", str) or "",
        tiling_key=_informative(entry, "tilingKey", int),
        kernel_type=_informative(entry, "kernelType", str),
        task_ratio=_informative(entry, "taskRation", str),
        cross_core_sync=_informative(entry, "crossCoreSync", int),
    )


def _read_entry(entry: object) -> JsonEntry:
    symbols = _required(entry, "symbols", dict)
    if not symbols:
        raise ValueError("'symbols' must name the cube, vec or aicore function")

    ratio = _optional(entry, "ratio", list)
    if not ratio:
        ratio = [int("cube" in symbols), int("vec" in symbols)]
    if len(ratio) != 2 or not all(type(count) is int and count >= 0 for count in ratio):
        raise ValueError("'ratio' must be two counts")

    parameters = None
    listed_parameters = _optional(entry, "parameters", list)
    if listed_parameters is not None:
        parameters = tuple(_read_parameter(parameter) for parameter in listed_parameters)

    return JsonEntry(
        name=_required(entry, "name", str),
        function=_required(entry, "function", str),
        tiling_key=_optional(entry, "tiling_key", int),
        type=_informative(entry, "type", str) or "",
        type_from=_informative(entry, "type_from", str),
        parameters=parameters,
        ratio=tuple(ratio),
        symbols={core: _required(symbols, core, str) for core in symbols},
    )


def _read_parameter(fields: object) -> JsonParameter:
    parameter = JsonParameter(
        name=_optional(fields, "name", str) or "",
        type=_optional(fields, "type", str) or "",
        kind=_required(fields, "kind", str),
        size=_optional(fields, "size", int),
        align=_optional(fields, "align", int),
        offset=_optional(fields, "offset", int),
        supplied=_optional(fields, "supplied", str),
    )
    if parameter.kind not in _PARAMETER_KINDS or parameter.supplied not in (None, *_SUPPLIED_VALUES):
        raise ValueError(f"parameter '{parameter.name}' has an unknown 'kind' or 'supplied'")
    for number in (parameter.size, parameter.align, parameter.offset):
        if number is not None and not 0 <= number <= _MAX_ARGUMENT_BYTES:
            raise ValueError(f"parameter '{parameter.name}' has an impossible size, alignment or offset")
    return parameter


def _required(owner: object, key: str, wanted: type[_T]) -> _T:
    """Return the value of a key that must be there."""
    value = _optional(owner, key, wanted)
    if value is None:
        raise ValueError(f"'{key}' is missing")
    return value


def _optional(owner: object, key: str, wanted: type[_T]) -> _T | None:
    """Return the value of a key, or None if it is null or absent."""
    if not isinstance(owner, dict):
        return None
    value = owner.get(key)
    if value is None:
        return None
    # isinstance would accept true and false as integers.
    if type(value) is not wanted:
        raise ValueError(f"'{key}' has the wrong type")
    return value


def _informative(owner: object, key: str, wanted: type[_T]) -> _T | None:
    """Return the value of a key that no launch depends on. A wrong value counts as absent."""
    try:
        return _optional(owner, key, wanted)
    except ValueError:
        return None
