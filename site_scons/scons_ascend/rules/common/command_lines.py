"""Turning settings into command lines, by the templates of a toolchain file."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress

from scons_ascend.engine.plan import Plan
from scons_ascend.errors import AscendError
from scons_ascend.formats.placeholders import Values, fill, fill_text
from scons_ascend.model import Command, SettingsLayer, Tool
from scons_ascend.workspace.settings import Settings, place_of

_SEARCH_FLAGS = ("-iquote", "-I", "-isystem", "-idirafter")


def tool_for(plan: Plan, job: str) -> Tool:
    """Return the program of a job's first command."""
    return _tool(plan, plan.toolchain.commands[job][0][0])


def commands(plan: Plan, job: str, values: Values) -> tuple[Command, ...]:
    values = {**places(plan), **values}
    return tuple(
        Command(_tool(plan, program), tuple(fill(arguments, values)))
        for program, *arguments in plan.toolchain.commands[job]
    )


def _tool(plan: Plan, program: str) -> Tool:
    return plan.tool(fill_text(program, places(plan)).strip("{}"))


def places(plan: Plan) -> dict[str, str]:
    toolkit = plan.config.toolkit
    return {**plan.toolchain.values, "soc": plan.config.soc.spelling, **({"cann": toolkit.root} if toolkit else {})}


def option(plan: Plan, tool: Tool, name: str, values: Values | None = None) -> list[str]:
    """Return the toolchain's flags for an option, less those that this compiler refuses."""
    return fill(
        (flag for flag in plan.toolchain.options.get(name, ()) if flag not in tool.rejects),
        {**places(plan), **(values or {})},
    )


def define_flags(defines: Mapping[str, str | None]) -> list[str]:
    return [f"-D{name}" if value is None else f"-D{name}={value}" for name, value in defines.items()]


def include_dirs(plan: Plan, settings: Settings) -> list[str]:
    """Return the user's folders. One inside the toolkit is left out where there is no toolkit."""
    known = {**{name: plan.layout.gen(name) for name in plan.used}, **places(plan)}
    folders = [fill_text(folder, known) for folder in settings.include_dirs]
    for folder in folders:
        if (unknown := re.match(r"\{([\w.+-]+)\}", folder)) and unknown[1] != "cann":
            message = f"the include folder '{folder}' names no generator that '{plan.target.name}' needs"
            raise AscendError(message, plan.target.at, f"Add 'needs: [{unknown[1]}]', or correct the name.")
    return [folder for folder in folders if not folder.startswith("{cann}")]


def prefix_maps(plan: Plan, tool: Tool, packages: bool = False) -> list[str]:
    """Keep the places of the project, toolkit and build folder out of objects. Compilers cannot map one with '='."""
    folders = [(folder, name) for name, folder in plan.config.roots.folders.items() if "=" not in folder]
    folders = [(folder, name) for folder, name in folders if packages or not name.startswith("package-")]
    pairs = [{"from": folder, "to": "." if name == "project" else name} for folder, name in folders]
    return [flag for pair in pairs for flag in option(plan, tool, "prefix_map", pair)]


def before_each(flag: str, values: Iterable[str]) -> list[str]:
    """Repeat a flag for several values, as in -I a -I b."""
    arguments = []
    for value in values:
        arguments += [flag, value]
    return arguments


def unless_defined(flags: Iterable[str], defines: Mapping[str, object]) -> list[str]:
    """Leave out the toolchain's defines that a later setting replaces."""
    return [flag for flag in flags if not (flag[:2] == "-D" and flag[2:].partition("=")[0] in defines)]


def for_host(plan: Plan, flags: Iterable[str]) -> list[str]:
    """Leave out the flags that only the device compiler knows, so that one manifest serves both compilers."""
    options = plan.toolchain.options
    return _without(flags, options.get("device_prefixes", ()), options.get("device_pairs", ()))


def without_preprocessing(flags: Iterable[str]) -> list[str]:
    pairs = ("-D", "-U", "-include", "-imacros", *_SEARCH_FLAGS)
    return _without(flags, pairs, pairs)


def _without(flags: Iterable[str], prefixes: tuple[str, ...], pairs: tuple[str, ...]) -> list[str]:
    kept, words = [], iter(flags)
    for word in words:
        if word in pairs:
            next(words, None)
        elif not word.startswith(prefixes):
            kept.append(word)
    return kept


def as_argument(path: str) -> str:
    """Keep a file name from being taken for a flag."""
    return f"./{path}" if path[0] in "-@" else path


def values_after(flags: Sequence[str], flag: str) -> list[str]:
    """Return the values of a flag that may be written joined (-Ix) or apart (-I x)."""
    following = (*flags[1:], "")
    return [word[len(flag) :] or after for word, after in zip(flags, following, strict=False) if word.startswith(flag)]


def search_path(plan: Plan, tool: Tool, flags: Sequence[str]) -> tuple[str, ...]:
    """Return the include path in the order in which a compiler searches it."""
    flags = _with_response_files(plan, flags)
    quote, plain, system, last = (values_after(flags, flag) for flag in _SEARCH_FLAGS)
    variables = plan.config.compiler_variables
    user, cxx = (variables[name].split(":") if name in variables else [] for name in ("CPATH", "CPLUS_INCLUDE_PATH"))
    folders = (*quote, *plain, *user, *system, *cxx, *tool.system_dirs, *last)
    return tuple(dict.fromkeys(folder.rstrip("/").removeprefix("./") or "." for folder in folders))


def named_files(plan: Plan, flags: Iterable[str]) -> tuple[str, ...]:
    """Find the files that users' flags name, such as linker scripts, archives and response files."""
    flags = [part for flag in flags for part in (flag.split(",")[1:] if flag.startswith("-Wl,") else [flag])]
    flags = _with_response_files(plan, flags)
    names = [re.sub(r"^(@|-T|-[^=]*=)", "", flag) for flag in flags if not flag.startswith("-D")]
    names = [os.path.normpath(name) for name in names if name[:1] not in ("", "-")]
    libraries = []
    folders = [
        *values_after(flags, "-L"),
        *filter(None, plan.config.compiler_variables.get("LIBRARY_PATH", "").split(":")),
    ]
    for library in values_after(flags, "-l"):
        files = [library[1:]] if library.startswith(":") else [f"lib{library}.so", f"lib{library}.a"]
        libraries += [os.path.normpath(os.path.join(folder, file)) for folder in folders for file in files]
    plan.wait_for_external([*names, *libraries])
    # A bare word is watched by itself. Its folder is the project's top, which changes for many other reasons.
    named = [name for name in names if (plan.tracker.is_file(name) if "/" in name else plan.tracker.digest(name))]
    return tuple(dict.fromkeys((*filter(os.path.isfile, named), *filter(plan.tracker.is_file, libraries))))


def _with_response_files(plan: Plan, flags: Iterable[str]) -> list[str]:
    """Follow each @file with the words in it."""
    words, seen = [], set()
    pending = list(flags)[::-1]
    while pending:
        words.append(word := pending.pop())
        if word[:1] == "@" and word not in seen:
            seen.add(word)
            text = os.fsdecode(plan.tracker.read(os.path.normpath(word[1:])) or b"")
            with suppress(ValueError):
                pending += shlex.split(text)[::-1]
    return words


def check_arch(plan: Plan, layers: list[SettingsLayer], settings: Settings, arches: Iterable[str]) -> None:
    """Refuse a flag that names another architecture than the SoC's, and warn of a faked core macro."""
    arches = [arch for arch in arches if arch]
    for flag in (*settings.flags, *settings.device_flags):
        if flag.startswith(plan.toolchain.arch_flags) and flag.partition("=")[2] not in arches:
            message = f"the flag {flag} contradicts {plan.config.soc.spelling}, which needs {arches[0]} here"
            fix = "Remove the flag: soc= chooses the architecture. A toolchain file can add a new one."
            raise AscendError(message, place_of(layers, "flags", flag), fix)
    macros = {macro for core in plan.toolchain.cores.values() for macro in core.macros}
    for name in sorted(
        macros & {*settings.defines, *(v.partition("=")[0] for v in values_after(settings.flags, "-D"))}
    ):
        fix = "The compiler defines it for the right pass. Give a kernel that uses both cores a mixed type."
        plan.warn(f"'{plan.target.name}' defines the core macro {name}", place_of(layers, "defines", name), fix)
