"""Read a kernel's JSON from disk, together with the image that it describes."""

from __future__ import annotations

import hashlib
from pathlib import Path
from typing import NamedTuple

from scons_ascend.errors import AscendError, Position
from scons_ascend.formats import kernel_json
from scons_ascend.formats.kernel_json import KernelJson

_KNOWN_CORES = {"cube", "vec", "aicore"}
_BUILD_AGAIN = "Build the kernel again."


class KernelFiles(NamedTuple):
    """The two files of a kernel, as they were when they were read."""

    json: KernelJson
    image_path: Path
    image: bytes


def read_kernel_files(json_path: Path) -> KernelFiles:
    at = Position(str(json_path))
    try:
        text = json_path.read_bytes()
    except OSError as error:
        message = f"cannot read the kernel's JSON: {error.strerror}"
        raise AscendError(message, at, "Build the kernel first.") from None

    description = kernel_json.read(text, at.file)
    for entry in description.entries:
        # A user's toolchain file may name other cores, but a launch knows only these.
        if not _KNOWN_CORES.issuperset(entry.symbols):
            raise kernel_json.invalid("'symbols' must name the cube, vec or aicore function", at.file)

    image_name = description.image_stem + description.image_suffix
    try:
        image_path = json_path.resolve().with_name(image_name)
        image = image_path.read_bytes()
    except ValueError as error:  # The name is empty, or has a character that no file name can have.
        raise kernel_json.invalid(str(error), at.file) from None
    except OSError as error:
        raise AscendError(f"cannot read the image {image_path}: {error.strerror}", at, _BUILD_AGAIN) from None

    if hashlib.sha256(image).hexdigest() != description.sha256:
        message = f"{image_path.name} is not the image described here: its sha256 differs"
        raise AscendError(message, at, _BUILD_AGAIN)
    return KernelFiles(description, image_path, image)
