"""The programs that steps run: finding each, and asking it once what it accepts."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from scons_ascend.errors import AscendError
from scons_ascend.files.io import digest_of
from scons_ascend.model import Tool, Toolchain
from scons_ascend.toolchain.toolkit import Toolkit
from scons_ascend.workspace.workspace import Workspace

if TYPE_CHECKING:
    from scons_ascend.toolchain.header_order import HeaderOrder
    from scons_ascend.toolchain.linker import Linker

#: Environment variables that change what a compiler driver writes: in every use, when it compiles, when it links.
_DRIVER_VARIABLES = ("COMPILER_PATH", "GCC_EXEC_PREFIX", "CCC_OVERRIDE_OPTIONS")
COMPILE_VARIABLES = ("CPATH", "CPLUS_INCLUDE_PATH", "C_INCLUDE_PATH", "SOURCE_DATE_EPOCH", *_DRIVER_VARIABLES)
LINK_VARIABLES = ("LIBRARY_PATH", "LD_RUN_PATH", *_DRIVER_VARIABLES)

#: The roles that the toolkit fills, and the names that the program may have there.
_TOOLKIT_PROGRAMS = {"compiler": ("bisheng", "ccec"), "linker": ("ld.lld",)}
#: The roles that a variable of the same name can fill, and how to name that variable in an error.
_NAMED_BY = {"compiler": "compiler= or PYASC_COMPILER", "linker": "linker= or PYASC_LINKER", "cxx": "cxx= or CXX"}
_COMPILER_ROLES = ("compiler", "cxx")
_HOST_COMPILERS = ("g++", "clang++", "c++")


def compiler_variables_in(environment: Mapping[str, str]) -> dict[str, str]:
    names = (*COMPILE_VARIABLES, *LINK_VARIABLES)
    return {name: environment[name] for name in names if environment.get(name)}


class Programs:
    """The programs of one toolchain, as they behave in one environment.

    Answers are kept between runs. ``slot`` keeps those of different environments apart.
    """

    def __init__(
        self,
        workspace: Workspace,
        toolchain: Toolchain,
        toolkit: Toolkit | None,
        environment: Mapping[str, str],
        slot: int,
    ) -> None:
        self._workspace = workspace
        self._toolchain = toolchain
        self._toolkit = toolkit
        self._environment = environment
        self._compiler_variables = compiler_variables_in(environment)
        self._slot = slot
        self._tools: dict[str, Tool] = {}

    def tool(self, role: str) -> Tool:
        """Return the program for a role: compiler, linker, cxx, or the name of a program on PATH."""
        if role not in self._tools:
            tool = self._found(role)
            if role in _COMPILER_ROLES:
                tool = self._probed(role, tool)
            self._tools[role] = tool
        return self._tools[role]

    def compiler_accepts(self, command_name: str) -> bool:
        """Tell whether the compiler gets through one of the toolchain's commands on an empty file."""
        tool = self.tool("compiler")
        _, *template = self._toolchain.commands[command_name][0]
        key = f"accepts {command_name} {self._toolchain.key} {self._slot}"
        extra_key = digest_of(tool, template, self._toolchain.values, self._compiler_variables)
        return self._workspace.tracker.memoize(key, extra_key, lambda: self._compiles_empty_file(tool, template))

    def linker_behind(self, driver: Tool, choosing_flags: Sequence[str]) -> Linker:
        """Describe the linker that a compiler runs when it has some flags, such as -fuse-ld=gold."""

        def describe() -> Linker:
            from scons_ascend.toolchain.identify import describe_linker

            return describe_linker([*driver.argv, *choosing_flags], self._environment)

        key = f"linker {digest_of(driver.argv, choosing_flags)} {self._slot}"
        return self._workspace.tracker.memoize(key, digest_of(driver, self._compiler_variables), describe)

    def header_order(self, compiler: Tool, language: str, flags: Sequence[str]) -> HeaderOrder:
        """Tell where a compiler seeks the headers of a language when it has some flags, such as --sysroot."""
        tracker = self._workspace.tracker

        def ask() -> HeaderOrder:
            from scons_ascend.toolchain.identify import header_order

            return header_order(compiler, self._toolchain, language, flags, self._environment, tracker)

        key = f"headers {digest_of(compiler.argv, language, flags)} {self._toolchain.key} {self._slot}"
        return tracker.memoize(key, digest_of(compiler, self._compiler_variables), ask)

    def _found(self, role: str) -> Tool:
        named = ""
        if role in _NAMED_BY:
            named = getattr(self._workspace.variables, role)
        toolkit = self._toolkit if role in _TOOLKIT_PROGRAMS else None
        extra_key = digest_of(named, os.environ.get("PATH"), toolkit, self._compiler_variables)
        key = f"tool {role} {self._slot}"
        tracker = self._workspace.tracker
        if tracker.is_valid(key, extra_key):
            _, variables = tracker.value(key)
            if any(self._environment.get(name) != value for name, value in variables.items()):
                tracker.forget(key)
        tool, _ = tracker.memoize(key, extra_key, lambda: self._find(role, named, toolkit))
        return tool

    def _find(self, role: str, named: str, toolkit: Toolkit | None) -> tuple[Tool, dict[str, str | None]]:
        """Also return the variables that a wrapper script reads, as they may choose the compiler behind it."""
        from scons_ascend.toolchain import identify

        tracker = self._workspace.tracker
        if named:
            argv = identify.command_named(named, _NAMED_BY[role], tracker)
        elif toolkit:
            argv = (toolkit.program(_TOOLKIT_PROGRAMS[role], tracker),)
        elif role == "cxx":
            argv = (self._on_path(_HOST_COMPILERS, "Install g++ or clang++, or name one with cxx=."),)
        else:
            argv = (self._on_path((role,), "Install it."),)
        tool = identify.identify(argv, self._environment, tracker, is_compiler=role in _COMPILER_ROLES)
        if toolkit:
            tool = tool._replace(identity=f"{tool.identity} CANN {toolkit.version}")
        if role not in _COMPILER_ROLES:
            return tool, {}
        names = identify.behind_scripts(argv, self._environment, tracker).variables
        return tool, {name: self._environment.get(name) for name in names}

    def _on_path(self, names: tuple[str, ...], fix: str) -> str:
        from scons_ascend.toolchain.identify import which

        for name in names:
            if path := which(name, self._workspace.tracker):
                return path
        raise AscendError(f"{' or '.join(names)} is not on PATH", fix=fix)

    def _probed(self, role: str, tool: Tool) -> Tool:
        """Add which flags a compiler refuses, and where it finds the standard headers."""
        toolchain = self._toolchain
        if role == "cxx" and toolchain.builds_for_npu:
            toolchain = self._workspace.catalog().cpu_toolchain()

        def probe() -> Tool:
            from scons_ascend.toolchain import identify

            return identify.probe(tool, toolchain, self._environment, self._workspace.tracker)

        extra_key = digest_of(tool, toolchain.probed, toolchain.commands.get("probe"), self._compiler_variables)
        return self._workspace.tracker.memoize(f"probe {role} {toolchain.key} {self._slot}", extra_key, probe)

    def _compiles_empty_file(self, tool: Tool, template: list[str]) -> bool:
        import tempfile

        from scons_ascend.formats.placeholders import fill
        from scons_ascend.toolchain.identify import output_of

        flags = []
        for missed_dir in tool.missed_dirs:
            flags += ["-isystem", missed_dir]
        values = {**self._toolchain.values, "source": "probe.cpp", "output": "probe.o", "flags": flags}
        with tempfile.TemporaryDirectory(prefix="scons-ascend-") as folder:
            open(f"{folder}/probe.cpp", "w").close()
            works, _ = output_of([*tool.argv, *fill(template, values)], self._environment, folder)
        return works
