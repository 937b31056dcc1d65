"""Sorting the files of an operator's folder by what they are for."""

from __future__ import annotations

import os
import re
from collections.abc import Collection
from typing import NamedTuple

from scons_ascend.engine.plan import Plan
from scons_ascend.formats.cxx.lexer import Source
from scons_ascend.rules.common.patterns import matching_files

SOURCE_SUFFIXES = (".cpp", ".cc", ".cxx")
_DEFINITION = re.compile(r"\bOP_ADD\s*\(")
#: Code in a file with OP_ADD that must also run outside op_build.
_REGISTRATION = re.compile(r"\b(SetTiling|SetInfer\w+|SetCheckSupport|SetOpSelectFormat|IMPL_OP\w*|REGISTER_\w+)\s*\(")
_API_CODE = re.compile(r"\bOP_TYPE_REGISTER\s*\(")
#: The name of a folder with the code for some chips only.
_CHIP_FOLDER = re.compile(r"arch\d+|ascend\d\w*")
#: The folders of an operator that are not built, and what each holds.
_UNBUILT_FOLDERS = {"op_kernel_aicpu": "AI CPU kernel", "framework": "framework plugins", "op_graph": "graph code"}


class OperatorFiles(NamedTuple):
    #: The host files with an OP_ADD.
    definitions: list[str]
    #: Those of the definitions that also register functions, such as tiling.
    registering_definitions: list[str]
    #: All other host files but the API's: tiling, shape inference and their helpers.
    functions: list[str]
    #: The hand-written aclnn API.
    api_sources: list[str]
    api_headers: list[str]
    #: The files in op_host/config for this SoC, such as a list of binaries.
    configuration: list[str]
    #: Says what each part holds that is left out, such as "AI CPU kernel (op_kernel_aicpu)".
    unbuilt_parts: list[str]


def find_files(plan: Plan, folder: str, left_out: Collection[str]) -> OperatorFiles:
    """Go by what a file holds, as its name need not tell."""
    files = OperatorFiles([], [], [], [], [], [], _unbuilt_parts(plan, folder))
    for path in [*matching_files(plan, folder, "op_host/**"), *matching_files(plan, folder, "op_api/**")]:
        *subfolders, name = os.path.relpath(path, folder).split("/")
        if path in left_out or _is_for_other_chips(plan, subfolders):
            continue
        if subfolders == ["op_host", "config", plan.toolchain.packages[plan.config.soc.line].soc]:
            files.configuration.append(path)
        elif name.startswith("aclnn_") and name.endswith(".h"):
            files.api_headers.append(path)
        elif name.endswith(SOURCE_SUFFIXES):
            has_api_name = "op_api" in subfolders or name.startswith("aclnn_")
            _add_source(files, path, code_of(plan, path), has_api_name)
    return files


def _add_source(files: OperatorFiles, path: str, code: str, has_api_name: bool) -> None:
    if has_api_name or _API_CODE.search(code):
        files.api_sources.append(path)
    elif _DEFINITION.search(code):
        files.definitions.append(path)
        if _REGISTRATION.search(code):
            files.registering_definitions.append(path)
    else:
        files.functions.append(path)


def source_of(plan: Plan, path: str) -> Source:
    return Source.from_file(os.fsdecode(plan.tracker.read(path) or b""))


def code_of(plan: Plan, path: str) -> str:
    """Return a file's text without its comments."""
    return source_of(plan, path).code


def _is_for_other_chips(plan: Plan, subfolders: list[str]) -> bool:
    line = plan.toolchain.packages[plan.config.soc.line]
    own_names = (line.soc, *line.folders)
    return any(_CHIP_FOLDER.fullmatch(name) and name not in own_names for name in subfolders)


def _unbuilt_parts(plan: Plan, folder: str) -> list[str]:
    parts = []
    for name, what in _UNBUILT_FOLDERS.items():
        if any(path.endswith(SOURCE_SUFFIXES) for path in matching_files(plan, folder, f"{name}/**")):
            parts.append(f"{what} ({name})")
    return parts
