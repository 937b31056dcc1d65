"""Checks of the programs that the commands of a toolchain file run."""

from __future__ import annotations

import os
import shlex
from collections.abc import Iterable, Mapping

from scons_ascend.doctor.findings import NOTE, OK, WARNING, Findings
from scons_ascend.doctor.origins import origin_of
from scons_ascend.errors import AscendError
from scons_ascend.formats.placeholders import fill, fill_text
from scons_ascend.model import Tool
from scons_ascend.workspace.configuration import Configuration

#: The keys under 'commands' in a toolchain file that building a kernel uses.
_KERNEL_COMMANDS = ("compile", "preprocess", "merge", "link")
_HOST_COMPILER = "cxx"
_TOOLKIT_PROGRAMS = ("compiler", "linker")


def check_programs(
    findings: Findings,
    config: Configuration,
    words: Mapping[str, str],
    builds_kernels: bool,
    builds_libraries: bool,
) -> bool:
    """Report each program of a family. Return whether those that a kernel needs are all there."""
    all_commands = sorted(config.toolchain.commands, key=lambda name: name not in _KERNEL_COMMANDS)
    kernel_programs = _programs_of(_KERNEL_COMMANDS, config)
    has_kernel_programs = True
    for program in _programs_of(all_commands, config):
        if places := config.toolchain.options.get(f"{program}_places"):
            _check_places(findings, config, program, places)
            continue
        name = "host compiler" if program == _HOST_COMPILER else program
        try:
            tool = config.programs.tool(program)
        except AscendError as error:
            stops_kernels = builds_kernels and program in kernel_programs
            stops_libraries = builds_libraries and program == _HOST_COMPILER
            findings.add_fault(name, error, stops_build=stops_kernels or stops_libraries)
            if program in kernel_programs:
                has_kernel_programs = False
            continue
        origin = origin_of(program, words) or _usual_place(program)
        findings.add(name, OK, f"{shlex.join(tool.argv)}, from {origin}\n{tool.version}")
        _check_standard_headers(findings, tool)
    return has_kernel_programs


def _check_places(findings: Findings, config: Configuration, program: str, places: Iterable[str]) -> None:
    """The toolchain file lists where in the toolkit such a program may be."""
    if not config.toolkit:
        return
    values = {"cann": config.toolkit.root, "host": config.toolkit.host}
    for path in fill(places, values):
        if os.path.isfile(path):
            findings.add(program, OK, f"{path}, from the toolkit")
            return
    findings.add(program, NOTE, "not in the toolkit; only operator packages need it")


def _programs_of(command_names: Iterable[str], config: Configuration) -> list[str]:
    """Return the first word of some commands. A placeholder such as {compiler} loses its braces."""
    values = dict(config.toolchain.values)
    if config.toolkit:
        values["cann"] = config.toolkit.root
    programs = []
    for name in command_names:
        for command in config.toolchain.commands.get(name, ()):
            if command:
                programs.append(fill_text(command[0], values).strip("{}"))
    return list(dict.fromkeys(programs))


def _usual_place(program: str) -> str:
    if program in _TOOLKIT_PROGRAMS:
        return "the toolkit"
    return "PATH"


def _check_standard_headers(findings: Findings, tool: Tool) -> None:
    if not tool.missed_dirs:
        return
    folders = list(tool.missed_dirs)
    if os.environ.get("CPLUS_INCLUDE_PATH"):
        folders.append(os.environ["CPLUS_INCLUDE_PATH"])
    compiler = os.path.basename(tool.argv[0])
    text = f"{compiler} does not find <cstdint> by itself, so builds add the folders"
    fix = f"export CPLUS_INCLUDE_PATH={shlex.quote(':'.join(folders))}"
    findings.add("C++ headers", WARNING, text, fix)
