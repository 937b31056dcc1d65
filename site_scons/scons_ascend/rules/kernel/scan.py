"""Planning the scans of a kernel. A scan runs the preprocessor to find out what a source declares."""

from __future__ import annotations

from collections.abc import Mapping

from scons_ascend import NATIVE
from scons_ascend.engine.plan import Plan
from scons_ascend.engine.step import Step
from scons_ascend.formats.cxx.declarations import KernelDeclarations, from_json
from scons_ascend.model import Command
from scons_ascend.rules.common import command_lines
from scons_ascend.rules.common.include_path import include_path
from scons_ascend.rules.common.prescan import Prescan
from scons_ascend.rules.kernel.pass_flags import device_flags
from scons_ascend.rules.kernel.resolved import ResolvedKernel
from scons_ascend.rules.kernel.scan_action import Scan


def scan_sources(kernel: ResolvedKernel, prescans: Mapping[str, Prescan]) -> dict[str, KernelDeclarations]:
    """Add a scan for each source, and return what each source declares."""
    plan = kernel.plan
    outputs = {}
    for source, prescan in prescans.items():
        step = plan.add(scan_step(kernel, source, prescan))
        outputs[source] = step.main_output
    plan.wait_for(outputs.values())
    return {source: read_scan(plan, output) for source, output in outputs.items()}


def read_scan(plan: Plan, path: str) -> KernelDeclarations:
    try:
        return from_json(plan.tracker.read(path) or b"", plan.config.roots.shown)
    except (ValueError, TypeError):
        # The scan has not run yet, so the plan is provisional.
        return KernelDeclarations()


def scan_step(kernel: ResolvedKernel, source: str, prescan: Prescan) -> Step:
    plan = kernel.plan
    origin = kernel.origin(source)
    stem = f"{plan.obj}/{kernel.stem(source)}"
    preprocessor = command_lines.tool_for(plan, "preprocess")
    action = _scan_action(kernel, source, prescan)

    commands: list[Command] = []
    depfiles = []
    preprocessed_files = []
    searches = []
    for core in action.cores:
        settings = kernel.settings(source, core)
        flags = device_flags(plan, settings, core, kernel.manifest_type, tiling_key=None)
        if prescan.selects_template_keys:
            flags += command_lines.option(plan, preprocessor, "template_key_scan")
        flags += ["-include", f"{NATIVE}/scan.h"]
        depfile = f"{stem}.{core}.d"
        preprocessed = f"{stem}.{core}.ii"
        values = {
            "source": command_lines.as_argument(source),
            "output": preprocessed,
            "depfile": depfile,
            "arch": plan.toolchain.cores[core].arch,
            "opt_level": settings.opt_level,
            "flags": flags,
        }
        commands += command_lines.commands(plan, "preprocess", values)
        depfiles.append(depfile)
        preprocessed_files.append(preprocessed)
        searches.append(include_path(plan, preprocessor, flags))

    return Step(
        action,
        owner=plan.target.name,
        label=f"{kernel.display_name} {plan.config.roots.shown(origin)}",
        outputs=(f"{stem}.json",),
        inputs=(source, *command_lines.named_files(plan, kernel.settings(source).flags)),
        after=tuple(plan.external),
        commands=tuple(commands),
        depfiles=tuple(depfiles),
        temps=tuple(preprocessed_files),
        search=_joined(searches),
    )


def _joined(searches: list[tuple[str, ...]]) -> tuple[str, ...]:
    """Put the cores' include paths after each other. A path that several cores share is there once."""
    folders: list[str] = []
    for search in dict.fromkeys(searches):
        folders += search
    return tuple(folders)


def _scan_action(kernel: ResolvedKernel, source: str, prescan: Prescan) -> Scan:
    if kernel.manifest_type:
        return Scan(cores=kernel.manifest_type.cores, types={}, views_differ=False)

    toolchain = kernel.plan.toolchain
    cores = list(toolchain.cores)
    if "cube" in cores:
        # Most kernels need only the vector core, so it is tried first.
        first_cores = [core for core in ("vec", "cube") if core in cores]
        cores = first_cores + [core for core in cores if core not in first_cores]
    has_settings_by_core = any("cube" in layer.values or "vec" in layer.values for layer in kernel.layers(source))
    return Scan(
        cores=tuple(cores),
        types={name: each.cores for name, each in toolchain.types.items()},
        views_differ=has_settings_by_core or prescan.may_test_the_core,
    )
