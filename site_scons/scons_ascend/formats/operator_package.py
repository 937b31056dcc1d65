"""An operator package, which is a folder `vendors/<name>`, as typed records. docs/operators.md shows the tree.

No image is opened here, so the runtime may import this module.
"""

import os
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from scons_ascend.errors import AscendError, Position
from scons_ascend.formats import operator_binary, operator_index, ops_info
from scons_ascend.formats.operator_binary import Binary
from scons_ascend.formats.operator_index import IndexedFile
from scons_ascend.formats.ops_info import OperatorDefinition

OPS_INFO_FOLDER = "op_impl/ai_core/tbe/config"
KERNEL_FOLDER = "op_impl/ai_core/tbe/kernel"
_INDEX_FOLDER = f"{KERNEL_FOLDER}/config"

_UNREAD_PARTS = {
    "op_impl/cpu": "AI CPU operators",
    "op_impl/vector_core": "operators for separate vector cores",
    "op_impl/ai_core/tbe/op_master_device": "tiling on the device",
    "framework": "framework plugins",
}


class Operator(NamedTuple):
    """One operator on one SoC."""

    type: str
    #: The name of a product line, as the tree has it.
    soc: str
    #: None if ops-info lacks the operator.
    definition: OperatorDefinition | None
    #: Relocatable twins are among them.
    binaries: tuple[Binary, ...]


class OperatorPackage(NamedTuple):
    name: str
    folder: Path
    #: In the order of type, then SoC.
    operators: tuple[Operator, ...]
    #: What the index files of all SoCs name. Such a file need not exist.
    indexed_files: tuple[IndexedFile, ...]
    #: The images in the kernel folder, whether or not a JSON describes them.
    image_files: tuple[Path, ...]
    #: What each folder holds that these records leave out, by its path in the package.
    unread_parts: dict[str, str]


def find(folder: Path) -> list[Path]:
    """Return the package that a folder is, or those directly inside it. Finding none is an error."""
    if _is_package(folder):
        return [folder]
    packages = [child for child in sorted(folder.iterdir()) if _is_package(child)]
    if not packages:
        fix = "Name a folder vendors/NAME, which has op_impl in it, or the vendors folder itself."
        raise AscendError("this folder is not an operator package", Position(str(folder)), fix)
    return packages


def read(folder: Path) -> OperatorPackage:
    kernel_folder = folder / KERNEL_FOLDER
    indexed_files = []
    for index in sorted(folder.glob(f"{_INDEX_FOLDER}/*/*.json")):
        indexed_files += operator_index.read(index, kernel_folder)

    definitions = _definitions(folder)
    binaries = _binaries(folder, indexed_files)
    operators = []
    for key in sorted({*definitions, *binaries}):
        operators.append(Operator(key.type, key.soc, definitions.get(key), tuple(binaries.get(key, ()))))

    return OperatorPackage(
        name=os.path.basename(os.path.abspath(folder)),
        folder=folder,
        operators=tuple(operators),
        indexed_files=tuple(indexed_files),
        image_files=tuple(sorted(kernel_folder.glob("*/*/*.o"))),
        unread_parts={path: what for path, what in _UNREAD_PARTS.items() if (folder / path).is_dir()},
    )


class _TypeOnSoc(NamedTuple):
    type: str
    soc: str


def _is_package(folder: Path) -> bool:
    return (folder / "op_impl").is_dir()


def _definitions(folder: Path) -> dict[_TypeOnSoc, OperatorDefinition]:
    definitions = {}
    for file in sorted(folder.glob(f"{OPS_INFO_FOLDER}/*/aic-*-ops-info*.json")):
        for operator_type, definition in ops_info.read(file).items():
            definitions[_TypeOnSoc(operator_type, soc=file.parent.name)] = definition
    return definitions


def _binaries(folder: Path, indexed_files: list[IndexedFile]) -> dict[_TypeOnSoc, list[Binary]]:
    """A binary's JSON does not state the operator's type. An index does, and so does the name `<Type>_<hash>`."""
    indexed_types = {indexed.file: indexed.operator_type for indexed in indexed_files if indexed.operator_type}
    binaries = defaultdict(list)
    for file in sorted(folder.glob(f"{KERNEL_FOLDER}/*/*/*.json")):
        soc_folder = file.parent.parent
        if soc_folder == folder / _INDEX_FOLDER:
            continue
        plain_file = file.with_name(file.stem.removesuffix(operator_binary.TWIN_SUFFIX) + ".json")
        operator_type = indexed_types.get(plain_file) or plain_file.stem.rsplit("_", 1)[0]
        binaries[_TypeOnSoc(operator_type, soc_folder.name)].append(operator_binary.read(file))
    return binaries
