"""Turning settings into command lines, by the templates of a toolchain file.

A ``template`` is a name under the file's 'commands', such as "compile" or "link".
"""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Iterable, Mapping, Sequence

from scons_ascend.engine.plan import Plan
from scons_ascend.errors import AscendError
from scons_ascend.formats.depfile import split_depfile_flags
from scons_ascend.formats.include_flags import in_plain_spelling
from scons_ascend.formats.placeholders import Values, fill, fill_text
from scons_ascend.model import Command, SettingsLayer, Tool, Toolchain
from scons_ascend.rules.common.include_folders import warn_if_missing
from scons_ascend.workspace.settings import Settings, place_of

_PREPROCESSOR_FLAGS = ("-D", "-U", "-include", "-imacros", "-iquote", "-I", "-isystem", "-idirafter")
#: With one of these, the output depends on the machine that compiles.
_NATIVE_FLAGS = frozenset(("-march=native", "-mcpu=native", "-mtune=native"))
_LEADING_PLACEHOLDER = re.compile(r"\{(?P<name>[\w.+-]+)\}")
#: What may stand before a file's name in a flag, as in @file, -Tfile and --version-script=file.
_BEFORE_FILE_NAME = re.compile(r"^(@|-T|-[^=]*=)")


# Filling the toolchain's templates.


def tool_for(plan: Plan, template: str) -> Tool:
    """Return the program of a template's first command."""
    first_command, *_ = plan.toolchain.commands[template]
    program, *_ = first_command
    return _tool(plan, program)


def commands(plan: Plan, template: str, values: Values) -> tuple[Command, ...]:
    all_values = {**places(plan), **values}
    filled = []
    for program, *arguments in plan.toolchain.commands[template]:
        tool = _tool(plan, program)
        command_values = all_values
        if "{depfile}" in arguments:
            tool = tool._replace(argv=tuple(_without_depfile_flags(plan, tool.argv)))
            command_values = {**all_values, "flags": _without_depfile_flags(plan, values.get("flags", ()))}
        words = tuple(fill(arguments, command_values))
        if not _NATIVE_FLAGS.isdisjoint((*tool.argv, *words)):
            tool = tool._replace(identity=f"{tool.identity} on {plan.processor()}")
        filled.append(Command(tool, words))
    return tuple(filled)


def _without_depfile_flags(plan: Plan, flags: Iterable[str]) -> list[str]:
    """Leave out a user's -MMD and its like, with which the compiler would not tell us of every header."""
    arguments = []
    for flag in flags:
        if flag.startswith("@"):
            arguments += _opened_if_it_has_depfile_flags(plan, flag)
        else:
            arguments.append(flag)
    kept, left_out = split_depfile_flags(arguments)
    if left_out:
        message = f"'{plan.target.name}' is compiled without {shlex.join(left_out)}"
        fix = "Remove that from its flags. The build asks the compiler for the list of headers by itself."
        plan.warn(message, plan.target.at, fix)
    return kept


def _opened_if_it_has_depfile_flags(plan: Plan, response_flag: str) -> list[str]:
    contents = [word for word in with_response_files(plan, [response_flag]) if not word.startswith("@")]
    _, depfile_flags = split_depfile_flags(contents)
    if depfile_flags:
        return contents
    return [response_flag]


def _tool(plan: Plan, program: str) -> Tool:
    """A placeholder that is left, such as {compiler}, names the role of a program."""
    return plan.tool(fill_text(program, places(plan)).strip("{}"))


def places(plan: Plan) -> dict[str, str]:
    """Return the values of the placeholders that every template may use."""
    values = {**plan.toolchain.values, "soc": plan.config.soc.spelling}
    if plan.config.toolkit:
        values["cann"] = plan.config.toolkit.root
    return values


def option(plan: Plan, tool: Tool, name: str, values: Values | None = None) -> list[str]:
    """Return the toolchain's flags for an option, without those that this compiler refuses."""
    flags = [flag for flag in plan.toolchain.options.get(name, ()) if flag not in tool.rejects]
    return fill(flags, {**places(plan), **(values or {})})


# Making flags from settings.


def define_flags(defines: Mapping[str, str | None]) -> list[str]:
    flags = []
    for name, value in defines.items():
        if value is None:
            flags.append(f"-D{name}")
        else:
            flags.append(f"-D{name}={value}")
    return flags


def include_dirs(plan: Plan, settings: Settings) -> list[str]:
    """Return the user's folders. One inside the toolkit is left out where there is no toolkit."""
    values = {name: plan.layout.gen(name) for name in plan.used}
    values.update(places(plan))
    folders = []
    for template in settings.include_dirs:
        folder = fill_text(template, values)
        unfilled = _LEADING_PLACEHOLDER.match(folder)
        if not unfilled:
            folders.append(folder)
            warn_if_missing(plan, folder, "include_dirs", template)
        elif unfilled["name"] != "cann":
            message = f"the include folder '{folder}' names no generator that '{plan.target.name}' needs"
            fix = f"Add 'needs: [{unfilled['name']}]', or correct the name."
            raise AscendError(message, plan.target.at, fix)
    for folder in values_after(settings.flags, "-I"):
        warn_if_missing(plan, folder, "flags", folder)
    return folders


def prefix_maps(plan: Plan, tool: Tool, packages: bool = False) -> list[str]:
    """Keep the places of the project, the toolkit, the build folder and perhaps the packages out of objects."""
    flags = []
    for name, folder in plan.config.roots.folders.items():
        if name.startswith("package-") and not packages:
            continue
        # Compilers cannot map a folder with '=' in its path.
        if "=" not in folder:
            replacement = "." if name == "project" else name
            flags += option(plan, tool, "prefix_map", {"from": folder, "to": replacement})
    return flags


def before_each(flag: str, values: Iterable[str]) -> list[str]:
    """Repeat a flag for several values, as in -I a -I b."""
    arguments = []
    for value in values:
        arguments += [flag, value]
    return arguments


def as_argument(path: str) -> str:
    """Keep a file name from being taken for a flag."""
    if path.startswith(("-", "@")):
        return f"./{path}"
    return path


# Leaving flags out.


def unless_defined(flags: Iterable[str], defines: Mapping[str, object]) -> list[str]:
    """Leave out the toolchain's defines that a later setting replaces."""
    kept = []
    for flag in flags:
        is_replaced = flag.startswith("-D") and _macro_name(flag.removeprefix("-D")) in defines
        if not is_replaced:
            kept.append(flag)
    return kept


def for_host(plan: Plan, flags: Iterable[str]) -> list[str]:
    """Leave out the flags that only the device compiler knows, so that one manifest serves both compilers."""
    options = plan.toolchain.options
    return _without(flags, prefixes=options.get("device_prefixes", ()), pairs=options.get("device_pairs", ()))


def without_preprocessing(flags: Iterable[str]) -> list[str]:
    return _without(flags, prefixes=_PREPROCESSOR_FLAGS, pairs=_PREPROCESSOR_FLAGS)


def _without(flags: Iterable[str], prefixes: tuple[str, ...], pairs: tuple[str, ...]) -> list[str]:
    """Leave out each flag that starts with one of ``prefixes``, and each of ``pairs`` with the value after it."""
    kept = []
    remaining = iter(flags)
    for flag in remaining:
        if flag in pairs:
            next(remaining, None)
        elif not flag.startswith(prefixes):
            kept.append(flag)
    return kept


# Reading flags.


def values_after(flags: Sequence[str], flag: str) -> list[str]:
    """Return the values of a flag that may be written joined (-Ix) or apart (-I x)."""
    values = []
    for argument, following in zip(flags, [*flags[1:], ""], strict=False):
        if argument == flag:
            values.append(following)
        elif argument.startswith(flag):
            values.append(argument.removeprefix(flag))
    return values


def defined_macros(settings: Settings) -> set[str]:
    """Return the names that 'defines' and 'flags' define."""
    return {*settings.defines, *map(_macro_name, values_after(settings.flags, "-D"))}


def _macro_name(definition: str) -> str:
    name, _, _ = definition.partition("=")
    return name


def search_path(plan: Plan, tool: Tool, flags: Sequence[str]) -> tuple[str, ...]:
    """Work out the include path from the flags alone. Steps take theirs from include_path.py, which asks."""
    flags = in_plain_spelling(with_response_files(plan, [*tool.argv[1:], *flags]))
    folders = [
        *values_after(flags, "-iquote"),
        *values_after(flags, "-I"),
        *_folders_in_variable(plan, "CPATH"),
        *values_after(flags, "-isystem"),
        *_folders_in_variable(plan, "CPLUS_INCLUDE_PATH"),
        *_folders_in_variable(plan, "C_INCLUDE_PATH"),
        *tool.system_dirs,
        *values_after(flags, "-idirafter"),
    ]
    return tuple(dict.fromkeys(map(tidy_folder, folders)))


def tidy_folder(folder: str) -> str:
    return folder.rstrip("/").removeprefix("./") or "."


def _folders_in_variable(plan: Plan, name: str) -> list[str]:
    variables = plan.config.compiler_variables
    if name not in variables:
        return []
    return variables[name].split(":")


def named_files(plan: Plan, flags: Iterable[str]) -> tuple[str, ...]:
    """Find the files that users' flags name, such as linker scripts, archives and response files."""
    arguments = with_response_files(plan, _with_linker_flags_split(flags))
    paths = _possible_paths(arguments)
    libraries = _possible_libraries(plan, arguments)
    plan.wait_for_external([*paths, *libraries])
    files = [path for path in paths if _is_named_file(plan, path)]
    files += filter(plan.tracker.is_file, libraries)
    return tuple(dict.fromkeys(files))


def library_dirs(plan: Plan, flags: Iterable[str]) -> list[str]:
    """Return the folders that the flags of a link add to the search for libraries."""
    return _library_dirs_in(with_response_files(plan, _with_linker_flags_split(flags)))


def _library_dirs_in(arguments: Sequence[str]) -> list[str]:
    return values_after(arguments, "-L") + values_after(arguments, "--library-path=")


def _with_linker_flags_split(flags: Iterable[str]) -> list[str]:
    """Replace -Wl,a,b by a and b, and -Xlinker a by a."""
    arguments = []
    for flag in flags:
        if flag.startswith("-Wl,"):
            arguments += flag.removeprefix("-Wl,").split(",")
        elif flag != "-Xlinker":
            arguments.append(flag)
    return arguments


def _possible_paths(arguments: Sequence[str]) -> list[str]:
    paths = []
    for argument in arguments:
        if argument.startswith("-D"):
            continue
        name = _BEFORE_FILE_NAME.sub("", argument)
        if name and not name.startswith("-"):
            paths.append(os.path.normpath(name))
    return paths


def _possible_libraries(plan: Plan, arguments: Sequence[str]) -> list[str]:
    """Return every path at which the linker might find a library that -l names."""
    folders = _library_dirs_in(arguments)
    folders += filter(None, _folders_in_variable(plan, "LIBRARY_PATH"))
    paths = []
    for library in values_after(arguments, "-l"):
        files = [f"lib{library}.so", f"lib{library}.a"]
        if library.startswith(":"):
            files = [library.removeprefix(":")]
        for folder in folders:
            for file in files:
                paths.append(os.path.normpath(os.path.join(folder, file)))
    return paths


def _is_named_file(plan: Plan, path: str) -> bool:
    if "/" in path:
        return plan.tracker.is_file(path) and os.path.isfile(path)
    # is_file would watch the project's top folder, which changes for many other reasons. digest watches one name.
    return bool(plan.tracker.digest(path)) and os.path.isfile(path)


def with_response_files(plan: Plan, flags: Iterable[str]) -> list[str]:
    """Follow each @file with the arguments in it."""
    arguments = []
    seen = set()
    stack = list(flags)
    stack.reverse()
    while stack:
        argument = stack.pop()
        arguments.append(argument)
        if argument.startswith("@") and argument not in seen:
            seen.add(argument)
            stack += reversed(_read_response_file(plan, argument.removeprefix("@")))
    return arguments


def _read_response_file(plan: Plan, path: str) -> list[str]:
    text = os.fsdecode(plan.tracker.read(os.path.normpath(path)) or b"")
    try:
        return shlex.split(text)
    except ValueError:
        # A quote is not closed. The compiler decides what to make of such a file.
        return []


# Checking flags.


def check_arch(plan: Plan, layers: list[SettingsLayer], settings: Settings, arches: Iterable[str]) -> None:
    """Refuse a flag that names another architecture than the SoC's, and warn if the user defines a core's macro."""
    allowed = [arch for arch in arches if arch]
    for flag in (*settings.flags, *settings.device_flags):
        _, _, arch = flag.partition("=")
        if flag.startswith(plan.toolchain.arch_flags) and arch not in allowed:
            message = f"the flag {flag} contradicts {plan.config.soc.spelling}, which needs {allowed[0]} here"
            fix = "Remove the flag: soc= chooses the architecture. A toolchain file can add a new one."
            raise AscendError(message, place_of(layers, "flags", flag), fix)

    for name in sorted(core_macros(plan.toolchain) & defined_macros(settings)):
        message = f"'{plan.target.name}' defines the core macro {name}"
        fix = "The compiler defines it for the right pass. Give a kernel that uses both cores a mixed type."
        plan.warn(message, place_of(layers, "defines", name), fix)


def core_macros(toolchain: Toolchain) -> set[str]:
    """Return the macros by which a source can tell the cores of a family apart."""
    macros: set[str] = set()
    for core in toolchain.cores.values():
        macros.update(core.macros)
    return macros
