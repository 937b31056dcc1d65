"""The steps that link a shared library, a Python module or a program, and that archive a library."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import NamedTuple

from scons_ascend.engine.plan import Plan
from scons_ascend.engine.step import Step
from scons_ascend.errors import AscendError
from scons_ascend.model import Target, Tool
from scons_ascend.rules.common import command_lines
from scons_ascend.rules.library.dependencies import Dependency
from scons_ascend.rules.library.flows import flow_of
from scons_ascend.rules.library.left_out import left_out_code
from scons_ascend.rules.library.link_actions import Archive, Link, TracedLink
from scons_ascend.rules.library.linker_flags import has_library, search_flags, to_linker
from scons_ascend.rules.library.packager_flags import packager_link_flags
from scons_ascend.rules.library.products import install_dir
from scons_ascend.rules.library.toolkit_libraries import toolkit_link_flags
from scons_ascend.rules.library.used_packages import UsedPackages
from scons_ascend.toolchain.linker import Linker
from scons_ascend.toolchain.outside_packages import OutsidePackage
from scons_ascend.workspace.settings import Settings, TargetKeys

#: Where each form finds the project's libraries at run time. The same paths work in the build
#: folder, under a prefix, and in a wheel, which keeps a module one folder above its libraries.
_RPATHS = {
    "program": ("$ORIGIN/../lib",),
    "shared": ("$ORIGIN",),
    "python": ("$ORIGIN", "$ORIGIN/lib"),
}
#: The flags with which a compiler driver runs another linker, or gives it other folders of its own.
_CHOOSING_FLAGS = ("-fuse-ld=", "--ld-path=", "--sysroot=", "--gcc-toolchain=", "--target=", "-B", "-m32", "-m64")


class LinkInputs(NamedTuple):
    """What goes into a link. It is the same for each form of a library."""

    objects: Sequence[str]
    keys: TargetKeys
    settings: Settings
    libraries: Sequence[Dependency]
    packages: UsedPackages

    @property
    def static_libraries(self) -> list[Dependency]:
        """These are never linked by themselves, so this link takes on their flags and packages."""
        return [library for library in self.libraries if library.is_static]

    @property
    def has_kernels(self) -> bool:
        """Whether kernels end up inside the output, be they embedded or in single-source files."""
        all_keys = [self.keys, *(library.keys for library in self.static_libraries)]
        return any(keys.kernels or keys.sources for keys in all_keys)

    @property
    def library_files(self) -> list[str]:
        return [library.file for library in self.libraries]

    @property
    def users_flags(self) -> list[str]:
        flags = list(self.settings.link_flags)
        for library in self.static_libraries:
            flags += library.settings.link_flags
        return flags


def add_archive_step(plan: Plan, output: str, objects: Sequence[str]) -> None:
    step = Step(
        action=Archive(),
        owner=plan.target.name,
        label=plan.config.roots.shown(output),
        outputs=(output,),
        inputs=tuple(objects),
        commands=command_lines.commands(plan, "archive", {"objects": objects, "output": output}),
    )
    plan.add(step)


def add_link_step(plan: Plan, form: str, output: str, inputs: LinkInputs) -> None:
    """``form`` is shared, python or program."""
    flow = _flow_of_link(plan, inputs)
    driver = command_lines.tool_for(plan, f"{flow}_link")
    later_flags = [
        *packager_link_flags(plan),
        *inputs.users_flags,
        *_package_flags(plan, form, inputs),
        *_system_flags(plan, driver, flow, inputs.settings),
    ]
    linker = _linker_behind(plan, driver, flow, later_flags)
    flags = [
        *_output_flags(form, output, [*_rpaths(plan.target, form, inputs.libraries), *inputs.keys.rpath]),
        *_isolation_flags(form, inputs, linker),
        # A library may do all its work as it loads, as one that registers torch operators does.
        # Without this flag, Ubuntu's g++ would drop it.
        "-Wl,--no-as-needed",
        *to_linker("-rpath-link", plan.layout.lib),
        *inputs.library_files,
        *later_flags,
    ]
    action = Link()
    if form != "program" and not _allows_undefined_symbols(later_flags):
        action = Link(True, left_out_code(plan, inputs.libraries), _library_folders(plan, later_flags))
    _add_step(plan, action, flow, output, inputs.objects, inputs.library_files, flags, later_flags)


def add_plain_link_step(plan: Plan, output: str, objects: Sequence[str], flags: Sequence[str]) -> None:
    """Link host objects with no flags but the given ones and the system's."""
    driver = command_lines.tool_for(plan, "host_link")
    all_flags = [*packager_link_flags(plan), *flags, *command_lines.option(plan, driver, "system_link")]
    _add_step(plan, Link(), "host", output, objects, (), all_flags, all_flags)


def _add_step(
    plan: Plan,
    action: Link,
    flow: str,
    output: str,
    objects: Sequence[str],
    library_files: Sequence[str],
    flags: Sequence[str],
    outside_flags: Sequence[str],
) -> None:
    """``outside_flags`` are those of the ``flags`` that may name files which this project does not build."""
    template = f"{flow}_link"
    linker = _linker_behind(plan, command_lines.tool_for(plan, template), flow, outside_flags)
    depfiles = [f"{plan.obj}/{os.path.basename(output)}.d"]
    if linker.lists_its_reads:
        flags = [*flags, "-Xlinker", "--dependency-file", "-Xlinker", *depfiles]
    elif linker.traces_its_reads:
        action = TracedLink(action.checks_symbols, action.left_out, action.folders)
    else:
        depfiles = []

    # These also count where the linker lists nothing, and another SCons builder may have to make them first.
    named_files = command_lines.named_files(plan, outside_flags)
    values = {"objects": objects, "output": output, "flags": flags}
    outputs = [output]
    if action.checks_symbols:
        outputs.append(plan.layout.link_warning(plan.target.name, output))
    step = Step(
        action=action,
        owner=plan.target.name,
        label=plan.config.roots.shown(output),
        outputs=tuple(outputs),
        inputs=tuple(dict.fromkeys((*objects, *library_files, *named_files))),
        commands=command_lines.commands(plan, template, values),
        depfiles=tuple(depfiles),
        library_search=(*command_lines.library_dirs(plan, outside_flags), *linker.library_dirs),
    )
    plan.add(step)


def _linker_behind(plan: Plan, driver: Tool, flow: str, flags: Sequence[str]) -> Linker:
    """Only the host compiler is asked. The device compiler may run a linker of its own as well."""
    if flow != "host":
        return Linker()
    arguments = command_lines.with_response_files(plan, flags)
    choosing_flags = []
    for previous, argument in zip(["", *arguments], arguments, strict=False):
        if previous in ("-B", "--sysroot"):
            choosing_flags += [previous, argument]
        elif argument.startswith(_CHOOSING_FLAGS) and argument != "-B" and previous != "-Xlinker":
            choosing_flags.append(argument)
    return plan.config.programs.linker_behind(driver, choosing_flags)


def _allows_undefined_symbols(flags: Sequence[str]) -> bool:
    return any("undefs" in flag.split(",") or "--unresolved-symbols=ignore-" in flag for flag in flags)


def _library_folders(plan: Plan, flags: Sequence[str]) -> list[str]:
    """The system's folders are those of the host's linker, even where the device compiler links."""
    host_linker = _linker_behind(plan, command_lines.tool_for(plan, "host_link"), "host", flags)
    of_named_files = [os.path.dirname(path) for path in command_lines.named_files(plan, flags)]
    return [plan.layout.lib, *command_lines.library_dirs(plan, flags), *of_named_files, *host_linker.library_dirs]


def _isolation_flags(form: str, inputs: LinkInputs, linker: Linker) -> list[str]:
    """Keep the loader from taking another library's kernel for one of the same name in this library."""
    if form == "program" or not inputs.has_kernels:
        return []
    # This binds the calls inside the library.
    flags = ["-Wl,-Bsymbolic-functions"]
    if form == "shared" and linker.versions_symbols:
        # This binds the calls of its users, which then ask for each symbol together with the library's name.
        flags.append("-Wl,--default-symver")
    return flags


def _flow_of_link(plan: Plan, inputs: LinkInputs) -> str:
    """An object with device code in it must be linked by the compiler that made it."""
    flows = set()
    if inputs.keys.sources:
        flows.add(flow_of(plan, inputs.keys))
    for library in inputs.static_libraries:
        if library.keys.sources:
            flows.add(flow_of(plan, library.keys))
    if not flows:
        return "host"
    if len(flows) > 1:
        message = f"'{plan.target.name}' would link objects of both the ASC and the CCE flow"
        fix = "Give it and its static libraries the same 'flow'."
        raise AscendError(message, plan.target.at, fix)
    return flows.pop()


def _rpaths(target: Target, form: str, libraries: Sequence[Dependency]) -> list[str]:
    """Add to the usual ones those that lead from the target's install_dir to that of each library."""
    own_folders = [install_dir(target)]
    if form == "python" and not target.get("install_dir"):
        own_folders.append(os.curdir)
    rpaths = list(_RPATHS[form])
    for library in libraries:
        if library.is_static:
            continue
        for own_folder in own_folders:
            way = os.path.relpath(install_dir(library.target), own_folder)
            rpaths.append("$ORIGIN" if way == os.curdir else f"$ORIGIN/{way}")
    return list(dict.fromkeys(rpaths))


def _output_flags(form: str, output: str, rpaths: Sequence[str]) -> list[str]:
    flags = []
    if form != "program":
        flags += ["-shared", "-fPIC", "-Xlinker", "-soname", "-Xlinker", os.path.basename(output)]
    for folder in rpaths:
        flags += to_linker("-rpath", folder)
    return flags


def _package_flags(plan: Plan, form: str, inputs: LinkInputs) -> list[str]:
    all_packages = inputs.packages.own + inputs.packages.inherited
    flags = []
    for package in all_packages:
        for folder in package.library_dirs:
            flags += search_flags(folder)

    # A shared library has linked its own packages already, but a static one has not.
    linked_packages = all_packages if inputs.static_libraries else inputs.packages.own
    by_name = {package.name: package for package in linked_packages}
    for package in by_name.values():
        for name in _library_names(plan, form, package):
            flags.append(f"-l{name}")
        flags += package.link_flags
    return flags


def _library_names(plan: Plan, form: str, package: OutsidePackage) -> list[str]:
    names = list(package.libraries)
    if form == "python":
        for name in package.python_libraries:
            if has_library(plan, package.library_dirs, name):
                names.append(name)
    return names


def _system_flags(plan: Plan, linker: Tool, flow: str, settings: Settings) -> list[str]:
    """Return the flags for the toolkit, the sanitizer and the system's own libraries."""
    flags = toolkit_link_flags(plan, linker, flow)
    if settings.sanitize and "sanitize" in plan.toolchain.options:
        option_name = "sanitize_link" if flow == "host" else "source_sanitize_link"
        flags += command_lines.option(plan, linker, option_name)
    return flags + command_lines.option(plan, linker, "system_link")
