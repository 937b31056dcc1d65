"""The compiler flags of one pass over an Ascend C source, or of one scan."""

from __future__ import annotations

from scons_ascend.engine.plan import Plan
from scons_ascend.model import KernelType
from scons_ascend.rules.backends.choice import backend_for
from scons_ascend.rules.common import command_lines
from scons_ascend.rules.common.machine_model import machine_flags
from scons_ascend.rules.kernel.kernel_pass import PassStyle
from scons_ascend.workspace.settings import Settings

_NO_STYLE = PassStyle()


def device_flags(
    plan: Plan,
    settings: Settings,
    core: str,
    kernel_type: KernelType | None,
    tiling_key: str | None,
    style: PassStyle = _NO_STYLE,
) -> list[str]:
    """``tiling_key`` is a C++ literal. Without one, the flags are those of a scan."""
    backend = backend_for(plan.config)
    compiler = command_lines.tool_for(plan, "compile")
    toolchain_flags = _toolchain_flags(plan, settings, core, kernel_type, tiling_key, style)
    users_flags = [*settings.flags, *settings.device_flags]
    if not backend.has_device_compiler:
        users_flags = command_lines.for_host(plan, users_flags)
    header_flag = "-isystem" if backend.rewrites_device_code else "-I"
    return [
        *command_lines.before_each("-include", backend.kernel_forced_includes()),
        *command_lines.before_each("-I", command_lines.include_dirs(plan, settings)),
        *command_lines.before_each(header_flag, backend.kernel_include_dirs()),
        *command_lines.unless_defined(toolchain_flags, settings.defines),
        *command_lines.before_each("-isystem", compiler.missed_dirs),
        *command_lines.prefix_maps(plan, compiler),
        *command_lines.define_flags(settings.defines),
        *users_flags,
    ]


def compiler_can_add_suffix(plan: Plan, kernel_type: KernelType) -> bool:
    """Tell whether the compiler can name the two halves of a mixed entry by itself."""
    if not kernel_type.suffix_flag:
        return False
    return kernel_type.suffix_flag not in command_lines.tool_for(plan, "compile").rejects


def _toolchain_flags(
    plan: Plan, settings: Settings, core: str, kernel_type: KernelType | None, tiling_key: str | None, style: PassStyle
) -> list[str]:
    toolchain = plan.toolchain
    compiler = command_lines.tool_for(plan, "compile")
    fixed_flags = [*toolchain.flags, *toolchain.cores[core].flags]
    if style.has_ending:
        fixed_flags += toolchain.cores[core].ending_flags
    # The flow's flags come first, so that a project's toolchain file can overrule them with its 'flags'.
    flags = command_lines.option(plan, compiler, style.flow)
    flags += [flag for flag in fixed_flags if flag not in compiler.rejects]
    for name in _chosen_options(settings, style):
        flags += command_lines.option(plan, compiler, name)
    if settings.auto_sync and settings.auto_sync_log and tiling_key is not None:
        flags += command_lines.option(plan, compiler, "auto_sync_log", {"file": settings.auto_sync_log})
    flags += machine_flags(plan, compiler, settings)
    if kernel_type:
        # The type with one core for both kinds of work stands for any type, so it may be one with such flags.
        if not kernel_type.cross_core and core != "aicore":
            flags += command_lines.option(plan, compiler, "no_cross_core_flags")
        if style.compiler_adds_suffix:
            flags.append(kernel_type.suffix_flag)
        flags += command_lines.define_flags(kernel_type.defines)
    flags += command_lines.define_flags(toolchain.defines)
    if tiling_key is None:
        flags += command_lines.option(plan, compiler, "scan")
    else:
        flags += command_lines.option(plan, compiler, "tiling_key", {"key": tiling_key})
    return flags


def _chosen_options(settings: Settings, style: PassStyle) -> list[str]:
    """Name the toolchain's options that the settings turn on."""
    names = ["dump" if settings.dump else "no_dump"]
    if settings.debug:
        names.append("debug")
    if settings.sanitize:
        names.append("sanitize")
    if settings.auto_sync:
        names += ["auto_sync", f"{style.flow}_auto_sync"]
    if settings.padded_reads:
        names.append("padded_reads")
    if style.is_helper:
        names.append("helper")
    return names
