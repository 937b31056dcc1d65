"""What an operator's own CMake files say about it. Both the toolkit's functions and those of ops projects are known."""

from __future__ import annotations

import os
import platform
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from scons_ascend.engine.plan import Plan
from scons_ascend.errors import Position
from scons_ascend.rules.operator.cmake_trace import CMakeCall, calls_in

CMAKE_FILES = ("CMakeLists.txt", "op_host/CMakeLists.txt", "op_kernel/CMakeLists.txt")
_ALL_TYPES = "ALL"
_API_OF_TYPE = {"aclnn": "generated", "aclnn_inner": "inner", "aclnn_exclude": "none"}
_API_OF_TARGET = {"op_host_aclnn": "generated", "op_host_aclnnInner": "inner", "op_host_aclnnExc": "none"}
_KEYWORDS = frozenset(
    (
        *("OP_NAME", "OP_TYPE", "OPTYPE", "COMPUTE_UNIT", "COMPUTE_UNITS", "OPTIONS", "TILING_KEYS", "AUTO_SYNC"),
        *("ACLNNTYPE", "TILING_DIR", "DISABLE_IN_OPP", "DEPENDENCIES", "OP_API_INDEPENDENT", "OP_API_DIR"),
        *("KERNEL_SRC", "KERNEL_FILE", "KERNEL_DIR", "SIMPLIFIED_KEY", "PRIVATE", "PUBLIC", "INTERFACE"),
    )
)


class KernelOptions(NamedTuple):
    """The options of one call, for the compiler and for opc."""

    #: The type that they are for, or ALL.
    operator_type: str
    options: list[str]
    at: Position


@dataclass
class CMakeSettings:
    kernel_options: list[KernelOptions] = field(default_factory=list)
    #: For an operator type or ALL, the path of its kernel's file from op_kernel.
    kernel_files: dict[str, str] = field(default_factory=dict)
    #: As the key 'api' has it, or empty.
    api: str = ""
    host_include_dirs: list[str] = field(default_factory=list)

    def options_for(self, operator_type: str) -> list[str]:
        options = []
        for group in self.kernel_options:
            if group.operator_type in (operator_type, _ALL_TYPES):
                options += group.options
        return options

    def kernel_file_for(self, operator_type: str) -> str:
        return self.kernel_files.get(operator_type) or self.kernel_files.get(_ALL_TYPES, "")

    def warn_of_other_types(self, plan: Plan, operator_types: Sequence[str]) -> None:
        """The vendor's CMake drops such options in silence."""
        for group in self.kernel_options:
            if group.operator_type not in (*operator_types, _ALL_TYPES):
                message = f"these options are for '{group.operator_type}', which this folder does not define"
                plan.warn(message, group.at, f"They have no effect. Write {' or '.join(operator_types)}.")


def read_cmake_settings(plan: Plan, folder: str, users_variables: Mapping[str, str]) -> CMakeSettings:
    settings = CMakeSettings()
    variables = {**_usual_variables(plan, folder), **users_variables}
    places = [os.path.normpath(os.path.join(folder, name)) for name in CMAKE_FILES]
    paths = list(filter(plan.tracker.digest, places))
    if not paths:
        message = f"'from_cmake' is set, but {folder} has no CMakeLists.txt"
        plan.warn(message, plan.target.at, "Under 'when', set 'from_cmake: false' for this operator.")
    for path in paths:
        for call in calls_in(plan, path, variables):
            _add_call(plan, call, settings)
    return settings


def _usual_variables(plan: Plan, folder: str) -> dict[str, str]:
    """Return what the top-level file of an ops project would have set."""
    line = plan.toolchain.packages[plan.config.soc.line]
    top = _folder_of_cmake_project(plan, folder)
    variables = {
        "CMAKE_SOURCE_DIR": top,
        "PROJECT_SOURCE_DIR": top,
        "CMAKE_SYSTEM_PROCESSOR": platform.machine(),
        "BUILD_OPEN_PROJECT": "ON",
        "ASCEND_COMPUTE_UNIT": line.soc,
        "ARCH_DIRECTORY": ";".join(line.folders),
    }
    if plan.config.toolkit:
        variables["ASCEND_CANN_PACKAGE_PATH"] = plan.config.toolkit.root
    return variables


def _folder_of_cmake_project(plan: Plan, folder: str) -> str:
    """Return the nearest folder above whose CMakeLists.txt starts a project, or else that of the manifest."""
    root = plan.config.workspace.root
    folder = os.path.abspath(folder)
    while folder.startswith(f"{root}/"):
        if b"project(" in (plan.tracker.read(f"{folder}/CMakeLists.txt") or b"").lower():
            return folder
        folder = os.path.dirname(folder)
    return os.path.abspath(plan.target.folder)


def _add_call(plan: Plan, call: CMakeCall, settings: CMakeSettings) -> None:
    values = _by_keyword(call.arguments)
    if "ACLNNTYPE" in values:
        settings.api = _API_OF_TYPE.get(_last(values, "ACLNNTYPE"), settings.api)
    elif call.command == "target_sources" and call.arguments[0] in _API_OF_TARGET:
        settings.api = settings.api or _API_OF_TARGET[call.arguments[0]]
    elif call.command == "target_include_directories":
        for folder in (*values.get("PRIVATE", ()), *values.get("PUBLIC", ())):
            if "$<" not in folder:
                folder = os.path.join(os.path.dirname(call.at.file), folder)
                settings.host_include_dirs.append(_from_project(plan, folder))
    elif _is_for_this_soc(plan, values):
        _add_kernel_call(plan, call, values, settings)


def _add_kernel_call(plan: Plan, call: CMakeCall, values: Mapping[str, list[str]], settings: CMakeSettings) -> None:
    options = []
    for option in values.get("OPTIONS", ()):
        options += _split_option(plan, option)
    operator_type = _last(values, "OP_NAME") or _last(values, "OP_TYPE") or _ALL_TYPES
    kernel_file = _last(values, "KERNEL_SRC") or _last(values, "KERNEL_FILE")

    if call.command in ("add_ops_compile_options", "npu_op_kernel_options"):
        # The toolkit's functions take the type as their last plain argument.
        operator_type = _last(values, "") or operator_type
    elif call.command == "add_ops_tiling_keys":
        options = ["--tiling_key=" + ",".join(values.get("TILING_KEYS", ()))]
    elif call.command == "add_kernel_sources":
        if auto_sync := _last(values, "AUTO_SYNC"):
            is_on = auto_sync.lower() in ("true", "on", "1")
            options += plan.toolchain.options.get("operator_auto_sync" if is_on else "operator_no_auto_sync", ())
    elif call.command != "npu_op_kernel_sources":
        return
    if options:
        settings.kernel_options.append(KernelOptions(operator_type, options, call.at))
    if kernel_file:
        settings.kernel_files[operator_type] = os.path.join(_last(values, "KERNEL_DIR"), kernel_file)


def _split_option(plan: Plan, option: str) -> list[str]:
    """The vendor's tools hand options to a shell, so one may hold several arguments."""
    if option.startswith("-I/"):
        return [f"-I{_from_project(plan, option.removeprefix('-I'))}"]
    try:
        return shlex.split(option)
    except ValueError:
        return [option]


def _from_project(plan: Plan, path: str) -> str:
    return os.path.normpath(path).removeprefix(f"{plan.config.workspace.root}/")


def _is_for_this_soc(plan: Plan, values: Mapping[str, list[str]]) -> bool:
    units = values.get("COMPUTE_UNIT") or values.get("COMPUTE_UNITS")
    if not units:
        return True
    catalog = plan.config.workspace.catalog()
    line = plan.toolchain.packages[plan.config.soc.line]
    for unit in units:
        chip = catalog.socs.get(unit.lower())
        if unit.lower() == line.soc or (chip and chip.line == plan.config.soc.line):
            return True
    return False


def _by_keyword(arguments: Sequence[str]) -> dict[str, list[str]]:
    """Group arguments as cmake_parse_arguments does. Those before the first keyword go under an empty name."""
    values: dict[str, list[str]] = {"": []}
    keyword = ""
    for argument in arguments:
        if argument in _KEYWORDS:
            keyword = argument
            values.setdefault(keyword, [])
        else:
            values[keyword].append(argument)
    return values


def _last(values: Mapping[str, list[str]], keyword: str) -> str:
    words = values.get(keyword)
    return words[-1] if words else ""
