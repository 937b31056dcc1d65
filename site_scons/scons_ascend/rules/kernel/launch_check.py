"""Checking that a linked device image would load, and that each entry would start as its JSON says."""

from __future__ import annotations

from collections.abc import Sequence

from scons_ascend.engine.job import Job
from scons_ascend.errors import AscendError
from scons_ascend.formats import kernel_json, loader
from scons_ascend.formats.elf import Image
from scons_ascend.formats.loader import LoadedImage, Task
from scons_ascend.rules.kernel.expected_image import ExpectedImage, TypedEntry

_ASK_DOCTOR = "'scons-ascend doctor' shows what this compiler does."


def check_launches(job: Job, image: Image, magic: str, entries: Sequence[TypedEntry], expected: ExpectedImage) -> None:
    for entry in entries:
        _check_name(job, entry)
    try:
        loaded = loader.load(image, magic, expected.loader, expected.has_split_cores)
    except AscendError as refusal:
        message = f"this toolkit's runtime would not load the image: {refusal.message}"
        raise job.failure(message, refusal.fix or _ASK_DOCTOR) from None

    for entry in entries:
        function = entry.json.function
        if function not in loaded.tasks:
            fix = f"It would find: {', '.join(loaded.tasks)}.\n{_ASK_DOCTOR}"
            raise job.failure(f"the runtime would not find the entry '{function}' in the image", fix)
        # An entry whose other half the compiler dropped is meant to start on one kind of core.
        is_whole = len(entry.json.symbols) == len(entry.type.cores)
        if expected.has_split_cores and is_whole:
            _check_task(job, image, entry, loaded)
        # A sanitizer may pass arguments of its own.
        if not expected.build.sanitize:
            _check_argument_size(job, image, entry)


def _check_name(job: Job, entry: TypedEntry) -> None:
    function = entry.json.function
    names = {loader.without_mark(symbol)[0] for symbol in entry.json.symbols.values()}
    for mark in loader.MARKS.values():
        if mark in function and names != {function}:
            message = f"the runtime would take the {mark} in the entry '{function}' for the mark of a mixed kernel"
            raise job.failure(message, "Rename the entry.")


def _check_task(job: Job, image: Image, entry: TypedEntry, loaded: LoadedImage) -> None:
    task = loaded.tasks[entry.json.function]
    wanted = Task(tuple(entry.type.ratio), entry.type.cross_core)
    if task.ratio == wanted.ratio and (task.is_mixed or not wanted.is_mixed):
        return
    message = (
        f"the entry '{entry.json.function}' is {entry.type.name}, "
        f"but the runtime would start it as {_task_text(task)}, not as {_task_text(wanted)}"
    )
    if loaded.spoilers:
        others = ", ".join(loaded.spoilers)
        fix = (
            f"This release ignores the types in an image that has other visible functions: {others}."
            "\nMake them static or inline, or move them to a source of this kernel that has no entry."
        )
    elif len(set(entry.json.symbols.values())) < len(entry.type.cores):
        fix = f"It has no _mix_aic and _mix_aiv symbols, so the loader cannot pair its halves. {_ASK_DOCTOR}"
    elif set(image.described).isdisjoint(entry.json.symbols.values()):
        fix = (
            "The image does not record the type. The build records it for Ascend C entries that are no templates."
            "\nCall the code from such an entry, or give the kernel the type that it would start as."
        )
    else:
        fix = f"The loader follows the image's metadata. {_ASK_DOCTOR}"
    raise job.failure(message, fix)


def _task_text(task: Task) -> str:
    if task.is_mixed:
        return f"a mixed {loader.ratio_text(task.ratio)} task"
    cube_cores, _ = task.ratio
    return "a plain cube task" if cube_cores else "a plain vector task"


def _check_argument_size(job: Job, image: Image, entry: TypedEntry) -> None:
    passed = kernel_json.arguments_size(entry.json)
    if passed is None:
        return
    for symbol in entry.json.symbols.values():
        recorded = image.argument_sizes.get(symbol)
        if recorded is not None and kernel_json.padded_size(recorded) != passed:
            message = f"a launch of '{entry.json.function}' would pass {passed} bytes, but it takes {recorded}"
            fix = "Write its parameters out with fixed-width types, or set 'wrapper: true' so that they are measured."
            raise job.failure(message, fix)
