"""Compiling a file with both host and device code for the CPU.

The step preprocesses the file, rewrites its kernels and <<<>>> launches, and compiles the result.
"""

from __future__ import annotations

from scons_ascend import NATIVE
from scons_ascend.engine.plan import Plan
from scons_ascend.formats.cxx.launch_cores import ONE_CORE, Ratio
from scons_ascend.model import KernelType, Tool, Toolchain
from scons_ascend.rules.backends.backend import OWN_HEADERS, OWN_KEYWORDS
from scons_ascend.rules.common import command_lines
from scons_ascend.rules.common.machine_model import machine_flags
from scons_ascend.rules.common.prescan import prescan
from scons_ascend.rules.kernel import kernel_types
from scons_ascend.rules.library.compile_actions import CompileLaunches
from scons_ascend.rules.library.compile_flags import host_code_flags, with_includes_and_defines
from scons_ascend.rules.library.compile_step import (
    CompileContext,
    CompileRequest,
    add_compile_step,
    wait_for_external_headers,
)
from scons_ascend.rules.library.core_guards import flags_for_guards
from scons_ascend.rules.library.print_warnings import warn_of_printing
from scons_ascend.workspace.settings import Settings

_FORCED_HEADERS = (
    OWN_KEYWORDS,
    f"{OWN_HEADERS}/scons_ascend/chevrons.h",
    f"{NATIVE}/scan.h",
)


def compile_for_cpu(context: CompileContext, source: str) -> str:
    """Add the step, and return its object."""
    plan = context.plan
    settings = context.settings_for(source)
    warn_of_printing(plan, source, settings)
    file_type = type_of_file(context, source)
    only_core = _only_core(file_type)
    compiler = command_lines.tool_for(plan, "host_compile")
    common_flags = code_flags(plan, compiler, settings)
    users_flags = command_lines.for_host(plan, (*settings.flags, *settings.host_flags, *settings.device_flags))

    # The first command preprocesses.
    toolchain_flags = [
        *common_flags,
        *device_code_flags(plan, compiler, settings, only_core),
        *command_lines.option(plan, compiler, "scan"),
        *command_lines.before_each("-include", _FORCED_HEADERS),
    ]
    flags = with_includes_and_defines(context, compiler, settings, toolchain_flags) + users_flags
    # The second command compiles text that is already preprocessed.
    second_flags = [
        *common_flags,
        *command_lines.prefix_maps(plan, compiler, packages=True),
        *command_lines.without_preprocessing(users_flags),
    ]
    wait_for_external_headers(plan, source, flags)
    if only_core is None:
        read = prescan(source, command_lines.values_after(flags, "-I"), users_flags, plan.tracker)
        flags += flags_for_guards(plan, read, settings)

    action = CompileLaunches(
        source=source,
        view="cpu",
        retry=(),
        default_type=file_type.name if file_type else None,
        ratios=launch_ratios(plan.toolchain),
    )
    request = CompileRequest(
        action=action,
        template="source_compile",
        flags=flags,
        values={"opt_level": settings.opt_level, "codegen": second_flags},
        settings=settings,
    )
    return add_compile_step(context, request)


def launch_ratios(toolchain: Toolchain) -> dict[str, Ratio]:
    """Return the cube and vector cores that a launch starts in each block, for each kernel type."""
    ratios = {}
    for name, kernel_type in toolchain.types.items():
        if kernel_type.cores == ("aicore",):
            ratios[name] = ONE_CORE
        else:
            cube_cores, vector_cores = kernel_type.ratio
            ratios[name] = (cube_cores, vector_cores)
    return ratios


def type_of_file(context: CompileContext, source: str) -> KernelType | None:
    """Return the type that the manifest gives to the kernels which declare none."""
    given = context.keys_for(source).type
    if given is None:
        return None
    return kernel_types.kernel_type(context.plan, given.text, given.at)


def _only_core(file_type: KernelType | None) -> str | None:
    """Return the core that the whole file is compiled for, if its type has just one."""
    if file_type and len(file_type.cores) == 1:
        return file_type.cores[0]
    return None


def code_flags(plan: Plan, compiler: Tool, settings: Settings) -> list[str]:
    """Return the toolchain's flags that both commands take."""
    flags = []
    for flag in plan.toolchain.flags:
        # A kernel's image hides its symbols, but a library's functions must stay visible.
        if flag not in compiler.rejects and not flag.startswith("-fvisibility"):
            flags.append(flag)
    return flags + host_code_flags(plan, compiler, settings)


def device_code_flags(plan: Plan, compiler: Tool, settings: Settings, only_core: str | None) -> list[str]:
    """Return the macros that the file's kernels are compiled with."""
    dump_option = "dump" if settings.dump else "no_dump"
    flags = command_lines.option(plan, compiler, dump_option)
    if settings.auto_sync:
        flags += command_lines.option(plan, compiler, "auto_sync")
    if settings.padded_reads:
        flags += command_lines.option(plan, compiler, "padded_reads")
    flags += machine_flags(plan, compiler, settings)
    flags += command_lines.define_flags(plan.toolchain.defines)
    flags += command_lines.option(plan, compiler, "tiling_key", {"key": "0"})
    if only_core:
        flags += plan.toolchain.cores[only_core].flags
    return flags
