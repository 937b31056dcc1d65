"""The link flags for the toolkit's libraries, for its simulator and for the driver."""

from __future__ import annotations

from scons_ascend.engine.plan import Plan
from scons_ascend.errors import AscendError
from scons_ascend.formats.placeholders import fill
from scons_ascend.model import Tool
from scons_ascend.rules.backends.choice import backend_for
from scons_ascend.rules.common import command_lines
from scons_ascend.rules.library.linker_flags import has_library, search_flags, to_linker
from scons_ascend.toolchain.toolkit import DRIVER_FOLDERS

#: Every link is offered those that the toolkit has, and the linker keeps the ones that are used.
#: The two archives come first, because a library serves only the files that stand before it.
_LIBRARIES = (
    "ascendc_runtime",
    "tiling_api",
    "register",
    "platform",
    "graph_base",
    "ge_common_base",
    "acl_op_compiler",
    "opapi",
    "nnopbase",
    "ascendcl",
    "acl_rt",
    "runtime",
    "error_manager",
    "profapi",
    "ascend_dump",
    "unified_dlog",
    "ascendalog",
    "mmpa",
    "c_sec",
)
#: The CPU debugger has an ACL of its own. Host code must call that one too, so these stay out.
_REPLACED_BY_DEBUGGER = ("ascendcl", "acl_rt", "ascendc_runtime")


def toolkit_link_flags(plan: Plan, linker: Tool, flow: str) -> list[str]:
    if plan.toolchain.is_emulation:
        return _emulation_flags(plan, linker)
    acl_root = backend_for(plan.config).acl_root()
    if acl_root is None:
        return []
    run_mode = plan.config.workspace.variables.run_mode
    folder = f"{acl_root}/lib64"
    flags = search_flags(folder)
    if run_mode == "cpu":
        flags += _debugger_flags(plan, linker, flow)
    elif run_mode == "sim":
        flags += _simulator_flags(plan, linker, flow)
    for driver_folder in _driver_folders(plan):
        flags += search_flags(driver_folder)
    flags.append("-Wl,--as-needed")
    for name in _library_names(plan, folder, run_mode):
        flags.append(f"-l{name}")
    return flags


def _emulation_flags(plan: Plan, linker: Tool) -> list[str]:
    """ACL is then our subset. The other libraries are found at run time whether or not set_env.sh was sourced."""
    if plan.config.toolkit is None:
        return []
    folder = f"{plan.config.toolkit.root}/lib64"
    flags = [*search_flags(folder), *to_linker("-rpath", folder), *command_lines.option(plan, linker, "emu_link")]
    for name in command_lines.option(plan, linker, "emu_libraries"):
        if has_library(plan, [folder], name):
            flags.append(f"-l{name}")
    return flags


def _library_names(plan: Plan, folder: str, run_mode: str) -> list[str]:
    names = [name for name in _LIBRARIES if has_library(plan, [folder], name)]
    if run_mode == "cpu":
        return [name for name in names if name not in _REPLACED_BY_DEBUGGER]
    if "ascendcl" not in names and "acl_rt" not in names:
        # ACL is always needed, so the linker must find it elsewhere or report that it is missing.
        names.append("ascendcl")
    if run_mode == "sim" and "runtime" in names:
        # The simulator brings its own runtime.
        names.remove("runtime")
    return names


def _driver_folders(plan: Plan) -> list[str]:
    """On a machine with no driver, the stubs in the toolkit's devlib serve the linker.

    The stubs must never be found at run time, so these folders get no rpath.
    """
    installed = []
    for folder in DRIVER_FOLDERS:
        if plan.tracker.is_file(f"{folder}/libascend_hal.so"):
            installed.append(folder)
    if installed:
        return installed
    toolkit = plan.config.toolkit
    assert toolkit
    stub_folders = (f"{toolkit.root}/devlib", f"{toolkit.root}/{toolkit.host}/devlib")
    return list(filter(plan.tracker.is_dir, stub_folders))


def _debugger_flags(plan: Plan, linker: Tool, flow: str) -> list[str]:
    flags = command_lines.option(plan, linker, "cpu_link")
    if flow == "asc":
        return flags
    # Only the ASC driver knows this flag.
    return [flag for flag in flags if not flag.startswith("--run-mode")]


def _simulator_flags(plan: Plan, linker: Tool, flow: str) -> list[str]:
    """Each flow has a simulator in a folder of its own, but an older toolkit has only one of them."""
    simulators = ["simulator", "asc_simulator"]
    if flow == "asc":
        simulators.reverse()
    tried = ""
    for simulator in simulators:
        templates = plan.toolchain.options.get(f"{simulator}_dir", ())
        for folder in fill(templates, command_lines.places(plan)):
            if plan.tracker.is_dir(folder):
                return [
                    *search_flags(folder),
                    *to_linker("-rpath", folder),
                    "-Wl,--disable-new-dtags",
                    "-Wl,--no-as-needed",
                    *command_lines.option(plan, linker, f"{simulator}_link"),
                ]
            # A placeholder that is still there has no value for this family.
            if "{" not in folder:
                tried += f"Tried {folder}\n"
    message = f"the toolkit has no simulator for {plan.config.soc.spelling}"
    fix = f"{tried}Install the toolkit's simulator, or leave run_mode at npu."
    raise AscendError(message, plan.target.at, fix)
