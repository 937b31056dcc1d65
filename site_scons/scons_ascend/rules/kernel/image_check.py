"""Comparing a linked image with what its kernel calls for."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

from scons_ascend.engine.job import Job
from scons_ascend.errors import AscendError
from scons_ascend.formats.cxx.mangling import source_name
from scons_ascend.formats.elf import DEVICE_MACHINE, Image, Symbol, read_image
from scons_ascend.formats.kernel_json import JsonEntry, KernelJson
from scons_ascend.formats.kernel_json_writer import describe_image
from scons_ascend.formats.loader import ROLLBACKS
from scons_ascend.model import KernelType
from scons_ascend.rules.kernel.entry_signature import layout_section
from scons_ascend.rules.kernel.expected_image import ExpectedImage, TypedEntry
from scons_ascend.rules.kernel.image_parameters import completed_parameters
from scons_ascend.rules.kernel.launch_check import check_launches

#: The symbols of one function, by their suffix. A mixed entry has two, and any other has one with no suffix.
_Halves = Mapping[str, Symbol]


def check_image(job: Job, expected: ExpectedImage) -> KernelJson:
    """Fail or warn if the image that a link wrote is not as expected. Return its description."""
    path = job.step.main_output
    data = Path(job.path(path)).read_bytes()
    try:
        image = read_image(data, job.step.label)
    except AscendError as error:
        raise job.failure(error.message, _link_command(job)) from None
    if expected.build.device:
        _require_device_executable(job, image)

    entries = _entries(job, image, expected)
    described = [entry.json for entry in entries]
    types = [entry.type for entry in entries]
    description = describe_image(path, data, expected.build, described, types)
    if expected.build.device:
        check_launches(job, image, description.vendor.magic, entries, expected)
    return description


def _link_command(job: Job) -> str:
    """The link is the step's last command, after any merges."""
    return job.pasteable(job.step.commands[-1].argv)


def _require_device_executable(job: Job, image: Image) -> None:
    if image.machine != DEVICE_MACHINE:
        message = f"the image is for machine {image.machine:#x}"
    elif not image.linked:
        message = "the image is not linked"
    else:
        return
    fix = f"An AI Core image is an executable for machine {DEVICE_MACHINE:#x}. Are the tools the toolkit's?"
    raise job.failure(message, f"{fix}\n{_link_command(job)}")


def _entries(job: Job, image: Image, expected: ExpectedImage) -> list[TypedEntry]:
    unclaimed = _functions(image, expected)
    entries = []
    for wanted in expected.entries:
        function = _find_function(unclaimed, wanted.json.function)
        if function is not None:
            found = TypedEntry(wanted.json._replace(function=function), wanted.type)
            entries.append(_checked_entry(job, image, found, unclaimed.pop(function)))
        elif expected.needs_every_entry:
            fix = f"It holds: {', '.join(unclaimed) or 'no function'}.\n{_link_command(job)}"
            raise job.failure(f"the image has no entry '{wanted.json.function}'", fix)

    # The compiler gave other names than the source suggests. Then every function that can be launched is an entry.
    if not entries or len(entries) < len(expected.entries):
        functions = _complete_functions(unclaimed, expected.type)
        if not functions and not entries:
            # Checking the incomplete functions tells the user which half is missing.
            functions = list(unclaimed)
        for function in sorted(functions):
            described = JsonEntry(name=source_name(function), function=function, type=expected.type.name)
            found = TypedEntry(described, expected.type)
            entries.append(_checked_entry(job, image, found, unclaimed[function]))

    if not entries:
        fix = "An entry is a '__global__' function, instantiated if it is a template. Check the #if lines around it."
        raise job.failure("the image has no entry", fix)
    return entries


def _functions(image: Image, expected: ExpectedImage) -> dict[str, dict[str, Symbol]]:
    """Group the symbols that may be entries by their name without prefix and suffix."""
    suffixes = set(expected.type.suffixes.values())
    for entry in expected.entries:
        suffixes.update(entry.type.suffixes.values())

    functions: dict[str, dict[str, Symbol]] = {}
    for symbol in image.symbols:
        if symbol.name.startswith(expected.symbol_prefix) and "." not in symbol.name:
            name = symbol.name.removeprefix(expected.symbol_prefix)
            suffix = _suffix_of(name, suffixes)
            halves = functions.setdefault(name.removesuffix(suffix), {})
            halves[suffix] = symbol._replace(name=name)
    return functions


def _suffix_of(name: str, suffixes: set[str]) -> str:
    for suffix in suffixes:
        if name.endswith(suffix):
            return suffix
    return ""


def _find_function(functions: Mapping[str, _Halves], wanted: str) -> str | None:
    """Return the image's name for a function, which may be mangled."""
    for function in functions:
        if wanted in (function, source_name(function)):
            return function
    return None


def _complete_functions(functions: Mapping[str, _Halves], kernel_type: KernelType) -> list[str]:
    """Return the functions that have a symbol for each core."""
    return [name for name, halves in functions.items() if len(halves) == len(kernel_type.cores)]


def _checked_entry(job: Job, image: Image, entry: TypedEntry, halves: _Halves) -> TypedEntry:
    """Check an entry's symbols, and add to it what only the image tells."""
    symbols = _symbols_by_core(entry, halves)
    for core in entry.type.cores:
        if core not in symbols:
            _report_missing_half(job, entry, halves, core)

    layout = image.sections.get(layout_section(entry.json.function), b"")
    first_symbol = next(iter(halves.values()))
    parameters = completed_parameters(entry.json.parameters, layout, first_symbol)
    described = entry.json._replace(ratio=entry.type.ratio, symbols=symbols, parameters=parameters)
    return TypedEntry(described, entry.type)


def _symbols_by_core(entry: TypedEntry, halves: _Halves) -> dict[str, str]:
    symbols = {}
    for core, suffix in entry.type.suffixes.items():
        if suffix in halves:
            symbols[core] = halves[suffix].name
    if symbols or "" not in halves:
        return symbols
    return dict.fromkeys(entry.type.cores, entry.json.function)


def _report_missing_half(job: Job, entry: TypedEntry, halves: _Halves, core: str) -> None:
    function = entry.json.function
    symbol = function + entry.type.suffixes.get(core, "")
    message = f"the entry '{function}' has no {core} half ({symbol})"
    was_dropped = any(half.kernel_type in ROLLBACKS for half in halves.values())
    if not was_dropped:
        fix = f"A {entry.type.name} kernel needs one. Check its #if lines, or change its type."
        raise job.failure(message, fix)
    fix = "A type with one core would launch faster."
    job.warn(f"{message}: the compiler dropped it as empty", fix)
