"""Find where the files of an operator package contradict each other."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from scons_ascend.formats import elf
from scons_ascend.formats.image_containers import CPU_ENTRY_PREFIX
from scons_ascend.formats.operator_binary import Binary
from scons_ascend.formats.operator_index import MAIN_INDEX
from scons_ascend.formats.operator_package import Operator, OperatorPackage


class Problem(NamedTuple):
    file: Path
    message: str


def find_problems(package: OperatorPackage) -> list[Problem]:
    """An image that cannot be read is no problem in this sense, but an error."""
    problems = [*_missing_files(package), *_undescribed_images(package), *_unindexed_binaries(package)]
    for operator in package.operators:
        problems += _missing_definition(package, operator)
        for binary in operator.binaries:
            problems += _image_problems(binary)
    return problems


def _missing_files(package: OperatorPackage) -> Iterator[Problem]:
    for indexed in package.indexed_files:
        if not os.path.isfile(indexed.file):
            yield Problem(indexed.index_file, f"this index names a missing file: {indexed.file}")


def _undescribed_images(package: OperatorPackage) -> Iterator[Problem]:
    described = {binary.image_file for binary in _binaries(package)}
    for image_file in package.image_files:
        if image_file not in described:
            yield Problem(image_file, "no JSON describes this image")


def _unindexed_binaries(package: OperatorPackage) -> Iterator[Problem]:
    """Twins need no index: the packages of CANN 8.5 have none for them."""
    listed = {indexed.file for indexed in package.indexed_files if indexed.index_file.name == MAIN_INDEX}
    for binary in _binaries(package):
        if not binary.is_twin and binary.json_file not in listed:
            yield Problem(binary.json_file, f"{MAIN_INDEX} does not list this binary")


def _missing_definition(package: OperatorPackage, operator: Operator) -> Iterator[Problem]:
    if operator.definition is None:
        yield Problem(package.folder, f"{operator.type} has binaries for {operator.soc}, but no ops-info")


def _image_problems(binary: Binary) -> Iterator[Problem]:
    if not os.path.isfile(binary.image_file):
        yield Problem(binary.json_file, f"its image is missing: {binary.image_file.name}")
        return

    data = binary.image_file.read_bytes()
    image = elf.read_image(data, str(binary.image_file))
    if hashlib.sha256(data).hexdigest() != binary.sha256:
        yield Problem(binary.image_file, f"its checksum is not the sha256 in {binary.json_file.name}")

    symbols = [symbol.name.removeprefix(CPU_ENTRY_PREFIX) for symbol in image.symbols]
    functions = {symbol.removesuffix("_mix_aic").removesuffix("_mix_aiv") for symbol in symbols}
    for entry in binary.entries:
        if entry.name not in functions:
            yield Problem(binary.image_file, f"this image lacks the entry {entry.name}, which its JSON lists")


def _binaries(package: OperatorPackage) -> Iterator[Binary]:
    for operator in package.operators:
        yield from operator.binaries
