"""The flags that several kinds of compile in a library or program need."""

from __future__ import annotations

import re
import sysconfig
from collections.abc import Sequence

from scons_ascend.engine.plan import Plan
from scons_ascend.errors import AscendError
from scons_ascend.model import Tool
from scons_ascend.rules.backends.choice import backend_for
from scons_ascend.rules.common import command_lines
from scons_ascend.rules.library.compile_step import CompileContext, wait_for_external_headers
from scons_ascend.rules.library.packager_flags import packager_compile_flags
from scons_ascend.rules.library.products import is_python_module, module_name
from scons_ascend.toolchain.outside_packages import OutsidePackage
from scons_ascend.workspace.settings import Settings

_STANDARD_FLAG = re.compile(r"-std=(?:c|gnu)\+\+(?P<year>[12]\d)")
#: The standard of the toolchains' command templates.
_USUAL_STANDARD = 17


def host_source_flags(context: CompileContext, source: str, settings: Settings, language: str) -> list[str]:
    """Return all flags for one of the user's host files, and wait for the headers it may read."""
    plan = context.plan
    compiler = command_lines.tool_for(plan, "host_compile")
    toolchain_flags = []
    if language == "c++":
        toolchain_flags += command_lines.option(plan, compiler, "host_cxx")
    toolchain_flags += host_code_flags(plan, compiler, settings)
    if is_python_module(plan.target):
        toolchain_flags += command_lines.option(plan, compiler, "python")
    toolchain_flags += packager_compile_flags(plan, language)
    flags = with_includes_and_defines(context, compiler, settings, toolchain_flags, language)
    flags += command_lines.for_host(plan, settings.flags)
    flags += settings.host_flags
    wait_for_external_headers(plan, source, flags)
    return flags


def host_code_flags(plan: Plan, compiler: Tool, settings: Settings) -> list[str]:
    """Return the toolchain's flags for host code in any language."""
    flags = command_lines.option(plan, compiler, "host")
    if settings.debug:
        flags += command_lines.option(plan, compiler, "host_debug")
    if settings.sanitize and backend_for(plan.config).sanitizes_host_code:
        flags += command_lines.option(plan, compiler, "sanitize")
    return flags


def with_includes_and_defines(
    context: CompileContext, compiler: Tool, settings: Settings, toolchain_flags: list[str], language: str = "c++"
) -> list[str]:
    """Put the include path before the toolchain's flags, and the defines after them."""
    plan = context.plan
    defines = _defines(context, settings)
    flags = command_lines.before_each("-I", command_lines.include_dirs(plan, settings))
    flags += command_lines.before_each("-isystem", _library_folders(context))
    flags += runtime_include_flags(plan)
    # A framework may bundle an older copy of the toolkit's headers.
    flags += command_lines.before_each("-isystem", _framework_folders(context))
    flags += command_lines.unless_defined(toolchain_flags, defines)
    if language == "c++":
        flags += _standard_flags(context.packages, toolchain_flags)
    flags += command_lines.prefix_maps(plan, compiler, packages=True)
    for package in context.packages:
        flags += package.flags
    flags += command_lines.define_flags(defines)
    return flags


def runtime_include_flags(plan: Plan) -> list[str]:
    """Return the include path for the headers of the launchers and of ACL."""
    folders = backend_for(plan.config).host_include_dirs()
    present = filter(plan.tracker.is_dir, folders)
    return ["-I", plan.layout.include, *command_lines.before_each("-isystem", present)]


def _defines(context: CompileContext, settings: Settings) -> dict[str, str | None]:
    """The target's own defines come last, so they win."""
    target = context.plan.target
    defines: dict[str, str | None] = {}
    for package in context.packages:
        defines.update(package.defines)
    if context.abi:
        defines["_GLIBCXX_USE_CXX11_ABI"] = context.abi
    uses_torch = any(package.name == "torch" for package in context.packages)
    if uses_torch and is_python_module(target):
        defines["TORCH_EXTENSION_NAME"] = module_name(target)
    defines.update(settings.defines)
    return defines


def _standard_flags(packages: Sequence[OutsidePackage], toolchain_flags: list[str]) -> list[str]:
    """Raise the C++ standard to what the packages need. It is never lowered."""
    needed = max((package.cxx_standard for package in packages), default=0)
    in_force = _USUAL_STANDARD
    for flag in toolchain_flags:
        if standard := _STANDARD_FLAG.fullmatch(flag):
            in_force = int(standard["year"])
    if needed > in_force:
        return [f"-std=c++{needed}"]
    return []


def _framework_folders(context: CompileContext) -> list[str]:
    folders: list[str] = []
    for package in context.packages:
        if package.is_framework:
            folders += package.include_dirs
    return folders


def _library_folders(context: CompileContext) -> list[str]:
    folders: list[str] = []
    for package in context.packages:
        if not package.is_framework:
            folders += package.include_dirs
    if is_python_module(context.plan.target):
        folders.append(_python_folder(context.plan))
    return folders


def _python_folder(plan: Plan) -> str:
    # Debian's default scheme points into /usr/local, where the headers are not.
    folder = sysconfig.get_path("include", "posix_prefix")
    if not plan.tracker.is_file(f"{folder}/Python.h"):
        fix = "Install python3-dev or python3-devel."
        raise AscendError(f"{folder}/Python.h is missing", plan.target.at, fix)
    return folder
