"""Compiling a file with both host and device code for an NPU, in the vendor's ASC or CCE flow."""

from __future__ import annotations

from scons_ascend.engine.plan import Plan
from scons_ascend.model import Tool
from scons_ascend.rules.backends.choice import backend_for
from scons_ascend.rules.common import command_lines
from scons_ascend.rules.common.compile import Compile
from scons_ascend.rules.kernel import kernel_types
from scons_ascend.rules.library.compile_flags import with_includes_and_defines
from scons_ascend.rules.library.compile_step import (
    CompileContext,
    CompileRequest,
    add_compile_step,
    wait_for_external_headers,
)
from scons_ascend.rules.library.flows import compile_template, warn_if_flow_fell_back
from scons_ascend.rules.library.print_warnings import warn_of_printing
from scons_ascend.workspace.settings import Settings, TargetKeys


def compile_for_npu(context: CompileContext, source: str, flow: str) -> str:
    """Add the step, and return its object."""
    plan = context.plan
    settings = context.settings_for(source)
    keys = context.keys_for(source)
    warn_if_flow_fell_back(plan, keys, source, flow)
    # The vendor's CPU debugger has the host's printf, which always works.
    if not backend_for(plan.config).uses_cpu_debugger():
        warn_of_printing(plan, source, settings, flow)
    template = compile_template(plan, flow)
    compiler = command_lines.tool_for(plan, template)

    cce_arch = _cce_arch(plan, keys)
    arch = plan.toolchain.values.get("npu_arch", "") if flow == "asc" else cce_arch
    command_lines.check_arch(plan, context.layers_for(source), settings, [arch])

    toolchain_flags = []
    for name in _option_names(plan, settings, flow):
        toolchain_flags += command_lines.option(plan, compiler, name)
    toolchain_flags += command_lines.before_each("-isystem", _system_folders(plan, compiler, flow))
    flags = with_includes_and_defines(context, compiler, settings, toolchain_flags)
    flags += _users_flags(plan, compiler, settings)
    wait_for_external_headers(plan, source, flags)

    mode = "-dc" if keys.separable else "-c"
    request = CompileRequest(
        action=Compile(source=source, view=flow, retry=(), remedies=plan.toolchain.remedies),
        template=template,
        flags=flags,
        values={"opt_level": settings.opt_level, "arch": cce_arch, "mode": mode},
        settings=settings,
    )
    return add_compile_step(context, request)


def _cce_arch(plan: Plan, keys: TargetKeys) -> str:
    """A file whose type has one core is compiled for that core, and any other for the whole chip."""
    if keys.type:
        cores = kernel_types.kernel_type(plan, keys.type.text, keys.type.at).cores
        if len(cores) == 1:
            return plan.toolchain.cores[cores[0]].arch
    return plan.toolchain.values.get("arch", "")


def _option_names(plan: Plan, settings: Settings, flow: str) -> list[str]:
    """Name the toolchain's options that apply, in the order of their flags."""
    names = [flow]
    if settings.dump:
        names.append("dump")
    else:
        names.append("no_dump")
    if settings.debug:
        names.append("source_debug")
    if settings.auto_sync:
        names.append(f"{flow}_auto_sync")
    else:
        names.append("source_no_auto_sync")
    if settings.sanitize and "sanitize" in plan.toolchain.options:
        names.append("source_sanitize")
    if backend_for(plan.config).uses_cpu_debugger():
        names.append("cpu")
    return names


def _system_folders(plan: Plan, compiler: Tool, flow: str) -> tuple[str, ...]:
    backend = backend_for(plan.config)
    # The ASC driver finds the Ascend C headers by itself, except for its CPU debugger.
    if flow == "asc" and not backend.uses_cpu_debugger():
        return compiler.missed_dirs
    return (*backend.kernel_include_dirs(), *compiler.missed_dirs)


def _users_flags(plan: Plan, compiler: Tool, settings: Settings) -> list[str]:
    """One command compiles both sides, so the flags for only one side are marked as such."""
    flags = list(settings.flags)
    if settings.host_flags:
        flags += command_lines.option(plan, compiler, "host_only", {"flags": settings.host_flags})
    if settings.device_flags:
        flags += command_lines.option(plan, compiler, "device_only", {"flags": settings.device_flags})
    return flags
