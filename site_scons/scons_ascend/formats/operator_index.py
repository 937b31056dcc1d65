"""The index files in `kernel/config/<soc>`, through which the vendor's loader finds an operator's binaries."""

from pathlib import Path
from typing import NamedTuple

from scons_ascend.formats import package_json
from scons_ascend.formats.package_json import JsonValue

#: The index that a generated aclnn API reads. A hand-written API reads the index of its own operator.
MAIN_INDEX = "binary_info_config.json"
TWIN_INDEX = "relocatable_kernel_info_config.json"


class IndexedFile(NamedTuple):
    """An image or a binary's JSON that an index names."""

    index_file: Path
    file: Path
    #: None in the index of a single operator, which does not state the type.
    operator_type: str | None


def read(index: Path, kernel_folder: Path) -> list[IndexedFile]:
    """Return each file that an index names, once. The paths in an index start from `kernel_folder`."""
    top = package_json.read(index)
    if index.name in (MAIN_INDEX, TWIN_INDEX):
        files = _files_of_all_operators(top, kernel_folder)
    else:
        files = _files_of_one_operator(top, kernel_folder)
    # The older form repeats a binary for each of its simplified keys.
    return list(dict.fromkeys(files))


def _files_of_all_operators(top: JsonValue, kernel_folder: Path) -> list[IndexedFile]:
    files = []
    for operator_type, operator in top.members().items():
        for binary in operator.member("binaryList").elements():
            image_path = binary.member("binPath").required(str)
            # The older form has no `jsonPath`.
            json_path = binary.member("jsonPath").optional(str) or image_path.removesuffix(".o") + ".json"
            files.append(IndexedFile(top.file, kernel_folder / image_path, operator_type))
            files.append(IndexedFile(top.file, kernel_folder / json_path, operator_type))
    return files


def _files_of_one_operator(top: JsonValue, kernel_folder: Path) -> list[IndexedFile]:
    files = []
    for binary in top.member("binList").elements():
        json_path = binary.member("binInfo").member("jsonFilePath").required(str)
        files.append(IndexedFile(top.file, kernel_folder / json_path, operator_type=None))
    return files
