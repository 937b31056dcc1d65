"""What `inspect` says of the kernel images that a file is or holds, as JSON and as text."""

from __future__ import annotations

import hashlib
import os
from pathlib import Path
from typing import Any, NamedTuple

from scons_ascend.errors import AscendError, Position
from scons_ascend.formats import elf, kernel_json, kernel_json_writer, operator_binary
from scons_ascend.formats.cxx.mangling import source_name
from scons_ascend.formats.kernel_json import JsonEntry, KernelJson

#: The core that a kernel type of the metadata stands for. For the mixed types, 4 and 5, the suffix tells it.
#: Types 6 and 7 are kernels that were compiled as mixed, and turned out to have code for one kind of core only.
_CORES_BY_KERNEL_TYPE = {1: "aicore", 2: "cube", 3: "vec", 6: "cube", 7: "vec"}
_CORES_BY_SUFFIX = {"_mix_aic": "cube", "_mix_aiv": "vec"}
#: "AiCore" is a cube core on some chips, and a whole core on others.
_CORES_BY_CORE_TYPE = {"VectorCore": "vec", "AiCore": "aicore"}
#: A symbol with such an ending is not an entry.
_HELPER_SUFFIXES = (".cube", ".vector")


class _EntryReport(NamedTuple):
    """The fields are the keys that --json prints. None means that the fact is not recorded."""

    name: str
    function: str
    tiling_key: int | None
    type: str | None
    ratio: tuple[int, ...] | None
    #: Each has `offset`, `size`, `align` and `kind`. One from a kernel's JSON also has its other keys there.
    parameters: list[dict[str, Any]] | None
    cores: list[str]


class _ImageReport(NamedTuple):
    """The fields are the keys that --json prints. None means that the fact is not recorded."""

    kernel: str | None
    soc: str | None
    stack_size: int | None
    entries: list[_EntryReport]
    linked: bool = True


def as_json(file: str) -> dict[str, Any]:
    return {"images": [_image_object(report) for report in _reports(file)]}


def as_text(file: str) -> str:
    texts = [_image_text(number, report) for number, report in enumerate(_reports(file), start=1)]
    return "\n\n".join(texts)


def _reports(file: str) -> list[_ImageReport]:
    path = Path(file)
    if path.exists() and not path.is_file():
        raise AscendError("this is not a regular file", Position(file))
    data = path.read_bytes()
    images = elf.find_images(data, file, or_unlinked=True)
    json_beside = _json_beside(path, data)

    reports = []
    for image in images:
        description = json_beside or _embedded_json(image, file)
        if description is None:
            reports.append(_report_from_metadata(image, _cores_in_operators_json(path, data)))
        else:
            reports.append(_report_from_json(image, description))
    return reports


def _json_beside(image_path: Path, image: bytes) -> KernelJson | None:
    """Return the JSON beside a bare image, unless it is damaged or describes another build."""
    json_path = os.path.splitext(image_path.resolve())[0] + ".json"
    try:
        description = kernel_json.read(Path(json_path).read_bytes(), json_path)
    except (OSError, AscendError):
        return None
    if description.sha256 != hashlib.sha256(image).hexdigest():
        return None
    return description


def _cores_in_operators_json(image_path: Path, image: bytes) -> list[str]:
    """Return the core that the vendor's JSON beside an operator's image names for all its entries, if any."""
    try:
        binary = operator_binary.read(image_path.resolve().with_suffix(".json"))
    except (OSError, AscendError):
        return []
    if binary.sha256 != hashlib.sha256(image).hexdigest() or binary.core_type not in _CORES_BY_CORE_TYPE:
        return []
    return [_CORES_BY_CORE_TYPE[binary.core_type]]


def _embedded_json(image: elf.Image, file: str) -> KernelJson | None:
    if not image.description:
        return None
    try:
        return kernel_json.read(image.description, file)
    except AscendError as error:
        message = "the description of an embedded kernel is damaged"
        raise AscendError(message, Position(file), fix=error.message) from None


def _report_from_json(image: elf.Image, description: KernelJson) -> _ImageReport:
    entries = [_entry_from_json(entry) for entry in description.entries]
    return _ImageReport(description.name, description.build.soc, image.stack_size, entries)


def _entry_from_json(entry: JsonEntry) -> _EntryReport:
    name = entry.name
    if entry.tiling_key is not None:
        # The name in the image includes the key. An image without a JSON shows the same name.
        name = entry.function
    parameters = None
    if entry.parameters is not None:
        parameters = [kernel_json_writer.parameter_object(parameter) for parameter in entry.parameters]
    return _EntryReport(
        name=name,
        function=entry.function,
        tiling_key=entry.tiling_key,
        type=entry.type,
        ratio=entry.ratio,
        parameters=parameters,
        cores=list(entry.symbols),
    )


def _report_from_metadata(image: elf.Image, default_cores: list[str]) -> _ImageReport:
    """Pair the two halves of a mixed entry by their names, as the loader does."""
    symbols_by_function: dict[str, list[elf.Symbol]] = {}
    for symbol in image.symbols:
        if not symbol.name.endswith(_HELPER_SUFFIXES):
            function = symbol.name.removesuffix(_core_suffix(symbol))
            symbols_by_function.setdefault(function, []).append(symbol)

    entries = []
    for function in sorted(symbols_by_function):
        entry = _entry_from_metadata(function, symbols_by_function[function])
        entries.append(entry._replace(cores=entry.cores or default_cores))
    soc = image.soc or None
    return _ImageReport(kernel=None, soc=soc, stack_size=image.stack_size, entries=entries, linked=image.linked)


def _entry_from_metadata(function: str, symbols: list[elf.Symbol]) -> _EntryReport:
    """Each fact comes from the first symbol that records it."""
    cores = set()
    ratio = None
    parameters = None
    for symbol in symbols:
        core = _core_of(symbol)
        if core is not None:
            cores.add(core)
        if ratio is None:
            ratio = symbol.ratio
        if parameters is None and symbol.parameters is not None:
            parameters = [slot._asdict() for slot in symbol.parameters]
    return _EntryReport(
        name=source_name(function),
        function=function,
        tiling_key=symbols[0].tiling_key,
        type=None,
        ratio=ratio,
        parameters=parameters,
        cores=sorted(cores),
    )


def _core_of(symbol: elf.Symbol) -> str | None:
    if symbol.kernel_type in _CORES_BY_KERNEL_TYPE:
        return _CORES_BY_KERNEL_TYPE[symbol.kernel_type]
    return _CORES_BY_SUFFIX.get(_core_suffix(symbol))


def _core_suffix(symbol: elf.Symbol) -> str:
    for suffix in _CORES_BY_SUFFIX:
        if symbol.name.endswith(suffix):
            return suffix
    return ""


def _image_object(report: _ImageReport) -> dict[str, Any]:
    fields = report._asdict()
    fields["entries"] = [entry._asdict() for entry in report.entries]
    return fields


def _image_text(number: int, report: _ImageReport) -> str:
    facts = [f"image {number}"]
    if report.kernel:
        facts.append(report.kernel)
    if report.soc:
        facts.append(f"for {report.soc}")
    if not report.linked:
        facts.append("not linked")
    if report.stack_size:
        facts.append(f"stack {report.stack_size} bytes")

    lines = [", ".join(facts)]
    for entry in report.entries:
        lines.append(_entry_line(entry))
        if entry.parameters is not None:
            lines += [_parameter_line(parameter) for parameter in entry.parameters]
    return "\n".join(lines)


def _entry_line(entry: _EntryReport) -> str:
    facts = ["+".join(entry.cores) or "cores not recorded"]
    if entry.ratio:
        cube_cores, vector_cores = entry.ratio
        facts.append(f"ratio {cube_cores}:{vector_cores}")
    if entry.tiling_key is not None:
        facts.append(f"tiling key {entry.tiling_key}")
    if entry.parameters is None:
        facts.append("parameters not recorded")
    return f"  {entry.name}: {', '.join(facts)}"


def _parameter_line(parameter: dict[str, Any]) -> str:
    offset = _number_or_question_mark(parameter["offset"])
    size = _number_or_question_mark(parameter["size"])
    what = parameter["kind"]
    if parameter.get("type"):
        what = f"{parameter['type']} {parameter['name']}"
    if parameter.get("supplied"):
        what += " (supplied by the launcher)"
    return f"    offset {offset:>3}, size {size:>2}: {what}"


def _number_or_question_mark(number: int | None) -> str:
    if number is None:
        return "?"
    return str(number)
