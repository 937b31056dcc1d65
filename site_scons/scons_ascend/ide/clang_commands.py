"""A compile step as a command line that stock clangd understands."""

from __future__ import annotations

import os

from scons_ascend import NATIVE
from scons_ascend.engine.plan import Plan
from scons_ascend.files.io import digest_of
from scons_ascend.ide.clang_flags import parser_flags
from scons_ascend.ide.compiles import CompileStep
from scons_ascend.ide.cores import core_of_single_source
from scons_ascend.rules.backends.choice import backend_for
from scons_ascend.rules.common import command_lines
from scons_ascend.workspace.workspace import Workspace

#: Tells our entries from those of other tools. It is a flag, as clangd refuses unknown keys.
MARK_PREFIX = "-DSCONS_ASCEND_EDITOR="
_COMMON_FLAGS = ("-ferror-limit=0", "-Wno-unknown-warning-option")
#: CUDA is the one language in which clang parses <<<>>>.
_CUDA_FLAGS = (
    *("-x", "cuda"),
    "--cuda-host-only",
    "-nocudainc",
    "-nocudalib",
    # If clang found an installed CUDA, it would call another function for a launch.
    f"--cuda-path={NATIVE}/editor",
    *("-Xclang", "-fcuda-allow-variadic-functions"),
    *("-include", f"{NATIVE}/editor/launch.h"),
)
_NPU_FLAGS = (
    *("-include", f"{NATIVE}/editor/device.h"),
    *("-isystem", f"{NATIVE}/editor/toolkit"),
    *("-Xclang", "-fnative-half-type"),
    *("-Xclang", "-fnative-half-arguments-and-returns"),
    # The device compiler is a clang 15, and accepts this. From clang 19 on it is an error.
    "-Wno-missing-template-arg-list-after-template-kw",
)


def mark(workspace: Workspace) -> str:
    """Return the flag that marks our entries. Its value tells which build folder they belong to."""
    build_folder = os.path.relpath(workspace.layout.root, workspace.root)
    return f"{MARK_PREFIX}0x1{digest_of(build_folder)[:6]}"


def arguments(plan: Plan, step: CompileStep) -> list[str]:
    """Return the command without the name of the file."""
    common = [mark(plan.config.workspace), *_COMMON_FLAGS]
    flags = parser_flags(plan, step)
    if step.action.view == "host":
        if step.source.endswith(".c"):
            return ["clang", "-x", "c", *common, *flags]
        return ["clang++", "-x", "c++", *common, *flags]
    if not backend_for(plan.config).has_device_compiler:
        if _is_single_source(plan, step):
            return ["clang++", *_CUDA_FLAGS, *common, *flags]
        return ["clang++", "-x", "c++", *common, *flags]

    command = ["clang++", *_CUDA_FLAGS, *_NPU_FLAGS, *common, *_core_flags(plan, step)]
    if step.action.view == "asc":
        # The ASC driver adds these defines and folders by itself, so the real command lacks them.
        return [*command, *_asc_defines(plan), *flags, *_toolkit_folder_flags(plan)]
    return [*command, *flags]


def _is_single_source(plan: Plan, step: CompileStep) -> bool:
    """Tell whether a step compiles kernels together with host code, and not for one core."""
    return step.action.view not in plan.toolchain.cores


def _core_flags(plan: Plan, step: CompileStep) -> list[str]:
    """Return the macros that the device compiler defines for the family and the core."""
    core = step.action.view
    if _is_single_source(plan, step):
        core = core_of_single_source(plan, step.source)
    flags = command_lines.option(plan, step.command.tool, "editor")
    return flags + [f"-D{macro}" for macro in plan.toolchain.cores[core].macros]


def _asc_defines(plan: Plan) -> list[str]:
    # Without __NPU_DEVICE__, names such as DT_FLOAT clash with those in host headers.
    return ["-D__NPU_DEVICE__", *command_lines.define_flags(plan.toolchain.defines)]


def _toolkit_folder_flags(plan: Plan) -> list[str]:
    flags = []
    for folder in backend_for(plan.config).kernel_include_dirs():
        if os.path.isdir(folder):
            flags += ["-isystem", folder]
    return flags
