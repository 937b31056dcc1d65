"""Linking a shared library, a Python module or a program."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import NamedTuple

from scons_ascend.engine.job import Job
from scons_ascend.engine.plan import Plan
from scons_ascend.engine.step import Action, Step
from scons_ascend.errors import AscendError
from scons_ascend.formats.placeholders import fill
from scons_ascend.model import Target, Tool
from scons_ascend.rules.common import command_lines
from scons_ascend.rules.library.objects import flow_of
from scons_ascend.toolchain.outside_packages import OutsidePackage
from scons_ascend.workspace.programs import LINK_VARIABLES
from scons_ascend.workspace.settings import Settings, TargetKeys

#: Offered to every link where the toolkit has them. The linker keeps those that are used. The two archives come
#: first, as a library serves only what stands before it.
_TOOLKIT_LIBRARIES = (
    *("ascendc_runtime", "tiling_api", "register", "platform", "graph_base", "ge_common_base", "acl_op_compiler"),
    *("opapi", "nnopbase", "ascendcl", "acl_rt", "runtime", "error_manager", "profapi", "ascend_dump"),
    *("unified_dlog", "ascendalog", "mmpa", "c_sec"),
)
_ACL = ("ascendcl", "acl_rt")
#: The same in the build folder, under a prefix and in a wheel, which keeps a module above its libraries.
_RPATHS = {"program": ("$ORIGIN/../lib",), "shared": ("$ORIGIN",), "python": ("$ORIGIN", "$ORIGIN/lib")}
_DRIVER = tuple(f"/usr/local/Ascend/driver/lib64{part}" for part in ("/driver", "/common", ""))


class Link(Action):
    name = "link"
    is_link = True
    uses_output_names = True
    variables = LINK_VARIABLES

    def run(self, job: Job) -> None:
        job.run_all()


class Dependency(NamedTuple):
    """One of the project's libraries, as its users see it."""

    target: Target
    file: str
    contents: TargetKeys
    settings: Settings


def link(
    plan: Plan,
    kind: str,
    output: str,
    objects: Sequence[str],
    contents: TargetKeys,
    settings: Settings,
    libraries: Sequence[Dependency],
    uses: Sequence[OutsidePackage],
    inherited: Sequence[OutsidePackage],
) -> None:
    """``inherited`` has the packages that the ``libraries`` use."""
    static = [library for library in libraries if library.file.endswith(".a")]
    # An object with device code in it must be linked by the compiler that made it.
    flows = {flow_of(plan, each) for each in (contents, *(library.contents for library in static)) if each.sources}
    if len(flows) > 1:
        message = f"'{plan.target.name}' would link objects of both the ASC and the CCE flow"
        raise AscendError(message, plan.target.at, "Give it and its static libraries the same 'flow'.")
    flow = next(iter(flows), "host")
    tool = command_lines.tool_for(plan, f"{flow}_link")
    name = os.path.basename(output)
    flags = [] if kind == "program" else ["-shared", "-fPIC", "-Xlinker", "-soname", "-Xlinker", name]
    for folder in (*_RPATHS[kind], *contents.rpath):
        flags += _passed("-rpath", folder)
    # A library may do all its work as it loads, as one that registers torch operators does. Ubuntu's g++ would drop it.
    flags += ["-Wl,--no-as-needed"]
    flags += [*_passed("-rpath-link", plan.layout.lib), *(library.file for library in libraries)]
    own = [*settings.link_flags, *(flag for library in static for flag in library.settings.link_flags)]
    flags += own
    flags += [word for use in (*uses, *inherited) for folder in use.library_dirs for word in _searched(folder)]
    for use in dict.fromkeys(use.name for use in (*uses, *(inherited if static else ()))):
        flags += _libraries_of(plan, next(u for u in (*uses, *inherited) if u.name == use), kind)
    flags += _toolkit_flags(plan, tool, flow)
    if settings.sanitize and "sanitize" in plan.toolchain.options:
        flags += command_lines.option(plan, tool, "sanitize_link" if flow == "host" else "source_sanitize_link")
    flags += command_lines.option(plan, tool, "system_link")
    made = command_lines.commands(plan, f"{flow}_link", {"objects": objects, "output": output, "flags": flags})
    # Of the toolkit's and packages' files, the archives end up inside the output.
    archives = [path for path in command_lines.named_files(plan, flags) if path.endswith(".a")]
    inputs = dict.fromkeys(
        (*objects, *(library.file for library in libraries), *command_lines.named_files(plan, own), *archives)
    )
    plan.add(Step(Link(), plan.target.name, plan.config.roots.shown(output), (output,), tuple(inputs), commands=made))


def _passed(flag: str, value: str) -> list[str]:
    """Pass a flag and its value to the linker. -Wl would split a value at its commas."""
    return ["-Xlinker", flag, "-Xlinker", value] if "," in value else [f"-Wl,{flag},{value}"]


def _searched(folder: str) -> list[str]:
    return [f"-L{folder}", *_passed("-rpath-link", folder)]


def _has(plan: Plan, folders: Sequence[str], library: str) -> bool:
    return any(plan.tracker.is_file(f"{folder}/lib{library}{end}") for folder in folders for end in (".so", ".a"))


def _libraries_of(plan: Plan, use: OutsidePackage, kind: str) -> list[str]:
    optional = [name for name in use.python_libraries if kind == "python" and _has(plan, use.library_dirs, name)]
    return [*(f"-l{name}" for name in (*use.libraries, *optional)), *use.link_flags]


def _toolkit_flags(plan: Plan, tool: Tool, flow: str) -> list[str]:
    if not (toolkit := plan.config.toolkit):
        return []
    mode, lib = plan.config.workspace.variables.run_mode, f"{toolkit.root}/lib64"
    flags = _searched(lib)
    names = [name for name in _TOOLKIT_LIBRARIES if _has(plan, [lib], name)]
    if mode == "cpu":
        # The debugger has an ACL of its own. Host code must call that one too, so the real one stays out.
        flags += [
            f for f in command_lines.option(plan, tool, "cpu_link") if flow == "asc" or not f.startswith("--run-mode")
        ]
        names = [name for name in names if name not in (*_ACL, "ascendc_runtime")]
    elif not set(_ACL) & set(names):
        names.append("ascendcl")
    if mode == "sim":
        flags += _simulator_flags(plan, tool, flow)
        names = [name for name in names if name != "runtime"]
    # The stand-ins in devlib serve the linker on a machine with no driver. They must never be found at run time.
    drivers = [folder for folder in _DRIVER if plan.tracker.is_file(f"{folder}/libascend_hal.so")]
    stubs = [f"{toolkit.root}/{folder}" for folder in ("devlib", f"{toolkit.host}/devlib")]
    for folder in drivers or filter(plan.tracker.is_dir, stubs):
        flags += _searched(folder)
    return [*flags, "-Wl,--as-needed", *(f"-l{name}" for name in names)]


def _simulator_flags(plan: Plan, tool: Tool, flow: str) -> list[str]:
    """The two flows keep their simulators in different folders, and an older toolkit has only one of them."""
    places = command_lines.places(plan)
    ways = ["asc_simulator", "simulator"][:: 1 if flow == "asc" else -1]
    folders = {way: fill(plan.toolchain.options.get(f"{way}_dir", ()), places) for way in ways}
    for way in ways:
        for folder in filter(plan.tracker.is_dir, folders[way]):
            flags = [*_searched(folder), *_passed("-rpath", folder), "-Wl,--disable-new-dtags", "-Wl,--no-as-needed"]
            return flags + command_lines.option(plan, tool, f"{way}_link")
    tried = "".join(f"Tried {folder}\n" for way in ways for folder in folders[way] if "{" not in folder)
    message = f"the toolkit has no simulator for {plan.config.soc.spelling}"
    raise AscendError(message, plan.target.at, f"{tried}Install the toolkit's simulator, or leave run_mode at npu.")
