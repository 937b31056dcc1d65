"""One SoC and profile: its folders, its environment and its programs."""

from __future__ import annotations

import os
from functools import cached_property
from importlib.machinery import EXTENSION_SUFFIXES
from typing import TYPE_CHECKING

from scons_ascend import PACKAGE
from scons_ascend.errors import AscendError, suggest
from scons_ascend.files.io import digest_of
from scons_ascend.files.portable_paths import PortablePaths
from scons_ascend.manifest.project import mentions
from scons_ascend.manifest.variables import TOKEN_VARIABLE
from scons_ascend.model import Located, SettingsLayer, Soc, Target, Tool, Toolchain
from scons_ascend.toolchain.toolkit import Toolkit, header_roots

if TYPE_CHECKING:
    from scons_ascend.workspace.workspace import Workspace

NATIVE = os.path.join(PACKAGE, "native")

#: Environment variables that change what a compiler or linker writes.
COMPILER_VARIABLES = (
    *("CPATH", "CPLUS_INCLUDE_PATH", "C_INCLUDE_PATH", "LIBRARY_PATH", "LD_RUN_PATH"),
    *("COMPILER_PATH", "GCC_EXEC_PREFIX", "CCC_OVERRIDE_OPTIONS", "SOURCE_DATE_EPOCH"),
)
#: The first two would send dependency output elsewhere.
_WITHHELD = ("DEPENDENCIES_OUTPUT", "SUNPRO_DEPENDENCIES", TOKEN_VARIABLE)
_TOOLKIT_PROGRAMS = {"compiler": ("bisheng", "ccec"), "linker": ("ld.lld",)}
_SOURCES = {"compiler": "compiler= or PYASC_COMPILER", "linker": "linker= or PYASC_LINKER", "cxx": "cxx= or CXX"}


def kinds_of(target: Target) -> tuple[str, ...]:
    return ("program",) if target.kind == "program" else tuple(dict.fromkeys(target.get("kind") or ("shared",)))


def _file_name(kind: str, name: str) -> str:
    names = {"shared": "lib/lib{}.so", "static": "lib/lib{}.a", "python": "lib/{}" + EXTENSION_SUFFIXES[0]}
    return names.get(kind, "bin/{}").format(name)


class Configuration:
    def __init__(self, workspace: Workspace, soc: Soc, toolchain: Toolchain) -> None:
        self.workspace = workspace
        self.soc = soc
        self.toolchain = toolchain
        self.profile = workspace.variables.profile
        self.profile_layers = self._profile(self.profile, None, ())
        self.out = os.path.join(workspace.variables.build_dir, soc.name, self.profile)
        self._tools: dict[str, Tool] = {}

    @cached_property
    def toolkit(self) -> Toolkit | None:
        if not self.toolchain.needs_toolkit or self.workspace.variables.paper:
            return None
        toolkit = self.workspace.search().require(self.soc.spelling)
        if not toolkit.has_headers and not self.workspace.variables.compiler:
            fix = "".join(f"Tried {folder}\n" for folder in header_roots(toolkit.root, toolkit.host))
            raise AscendError(f"the toolkit at {toolkit.root} has no Ascend C headers", fix=fix + "Reinstall it.")
        return toolkit

    @cached_property
    def environment(self) -> dict[str, str]:
        """The environment of every step. It is the same whether or not set_env.sh was sourced."""
        variables = {**os.environ, **self.workspace.extra_environment, "PWD": self.workspace.root}
        if toolkit := self.toolkit:
            root = toolkit.root
            variables.update(ASCEND_HOME_PATH=root, ASCEND_TOOLKIT_HOME=root, ASCEND_OPP_PATH=f"{root}/opp")
            for name, first in (("PATH", (toolkit.bin, f"{root}/bin")), ("LD_LIBRARY_PATH", (f"{root}/lib64",))):
                variables[name] = os.pathsep.join(filter(None, (*first, variables.get(name))))
        return {name: value for name, value in variables.items() if name not in _WITHHELD}

    @cached_property
    def compiler_variables(self) -> dict[str, str]:
        return {name: self.environment[name] for name in COMPILER_VARIABLES if self.environment.get(name)}

    @cached_property
    def roots(self) -> PortablePaths:
        """The folders whose place must not matter, by name. Later ones may lie inside earlier ones."""
        toolkit = {"cann": self.toolkit.root} if self.toolkit else {}
        return PortablePaths(
            {"project": self.workspace.root, **self._packages(), **toolkit, "scons-ascend": NATIVE, "build": self.out}
        )

    def products(self, target: Target) -> tuple[str, ...]:
        """Return the public files of a target. They are known without planning it."""
        if target.kind == "kernel":
            stem = f"{self.out}/kernels/{target.name}"
            return (stem + self.toolchain.image_suffix, stem + ".json")
        if target.kind in ("library", "program"):
            return tuple(f"{self.out}/{_file_name(kind, target.name)}" for kind in kinds_of(target))
        if target.kind == "image":
            return (target.get("output"), os.path.splitext(target.get("output"))[0] + ".json")
        return (target.get("output"),) if target.kind == "object" else ()

    def builds(self, target: Target) -> bool:
        """Tell whether a target's ``socs`` filters admit this SoC."""
        catalog = self.workspace.catalog()
        filters = [layer.values["socs"] for layer in target.layers if "socs" in layer.values]
        filters += [(target.get("soc"),)] if target.get("soc") else []
        return all([catalog.matches(self.soc, words) for words in filters])  # noqa: C419 (checks every filter)

    def answer(self, question: str) -> object:
        """Answer what a plan asks about this machine. The plan is made anew when an answer changes."""
        subject, _, name = question.partition(" ")
        if subject == "use":
            from scons_ascend.toolchain.outside_packages import find_package

            return find_package(name, self.workspace)
        if subject == "variable":
            return os.environ.get(name)
        return self.tool(name) if subject == "tool" else self._accepts(name)

    def tool(self, role: str) -> Tool:
        """Return the program for a role: compiler, linker, cxx, or the name of a program on PATH."""
        if role not in self._tools:
            tracker = self.workspace.tracker
            named = getattr(self.workspace.variables, role) if role in _SOURCES else ""
            toolkit = self.toolkit if role in _TOOLKIT_PROGRAMS else None
            place = (named, os.environ.get("PATH"), toolkit, self.compiler_variables)
            tool = tracker.memoize(f"tool {role}", digest_of(place), lambda: self._find(role, named, toolkit))
            if role in ("compiler", "cxx"):
                toolchain = self.toolchain if role == "compiler" else self.host_toolchain
                asked = digest_of(tool, toolchain.probed, toolchain.commands.get("probe"), self.compiler_variables)
                tool = tracker.memoize(f"probe {role} {toolchain.family}", asked, lambda: self._probe(tool, toolchain))
            self._tools[role] = tool
        return self._tools[role]

    @property
    def host_toolchain(self) -> Toolchain:
        catalog = self.workspace.catalog()
        return (
            self.toolchain
            if not self.toolchain.needs_toolkit
            else next(t for t in catalog.toolchains.values() if not t.needs_toolkit)
        )

    def _packages(self) -> dict[str, str]:
        """Find the packages that libraries use. pip gives them a new place in each isolated build."""
        linked_targets = self.workspace.project.linked_targets()
        names = {word.text for target in linked_targets for word in mentions(target, "uses")}
        names |= {"pybind11" for target in linked_targets if "python" in kinds_of(target)}
        if not names:
            return {}
        from scons_ascend.toolchain import outside_packages

        known = outside_packages.definitions(self.workspace)
        words = outside_packages.with_needs(
            (Located(name, known[name].at) for name in sorted(names) if name in known), known
        )
        roots = {f"package-{word.text}": outside_packages.root_of(known[word.text].values) for word in words}
        return {name: root for name, root in roots.items() if root}

    def _accepts(self, job: str) -> bool:
        """Tell whether the compiler gets through one of the toolchain's commands on an empty file."""
        tool, (_, *template) = self.tool("compiler"), self.toolchain.commands[job][0]

        def attempt() -> bool:
            import tempfile

            from scons_ascend.formats.placeholders import fill
            from scons_ascend.toolchain.identify import output_of

            with tempfile.TemporaryDirectory(prefix="scons-ascend-") as folder:
                open(f"{folder}/probe.cpp", "w").close()
                flags = [word for missed in tool.missed_dirs for word in ("-isystem", missed)]
                values = {**self.toolchain.values, "source": "probe.cpp", "output": "probe.o", "flags": flags}
                return output_of([*tool.argv, *fill(template, values)], self.environment, folder)[0]

        extra_key = digest_of(tool, template, self.toolchain.values, self.compiler_variables)
        return self.workspace.tracker.memoize(f"accepts {job} {self.toolchain.family}", extra_key, attempt)

    def _find(self, role: str, named: str, toolkit: Toolkit | None) -> Tool:
        from scons_ascend.toolchain import identify

        tracker = self.workspace.tracker
        if named:
            argv = identify.command_named(named, _SOURCES[role], tracker)
        elif toolkit:
            argv = (toolkit.program(_TOOLKIT_PROGRAMS[role], tracker),)
        else:
            names = ("g++", "clang++", "c++") if role == "cxx" else (role,)
            if not (path := next(filter(None, (identify.which(name, tracker) for name in names)), None)):
                fix = "Install g++ or clang++, or name one with cxx=." if role == "cxx" else "Install it."
                raise AscendError(f"{' or '.join(names)} is not on PATH", fix=fix)
            argv = (path,)
        tool = identify.identify(argv, self.environment, tracker, is_compiler=role in ("compiler", "cxx"))
        return tool._replace(identity=f"{tool.identity} CANN {toolkit.version}") if toolkit else tool

    def _probe(self, tool: Tool, toolchain: Toolchain) -> Tool:
        from scons_ascend.toolchain import identify

        return identify.probe(tool, toolchain, self.environment)

    def _profile(self, name: str, user: SettingsLayer | None, chain: tuple[str, ...]) -> tuple[SettingsLayer, ...]:
        shipped, own = self.toolchain.profiles.get(name), self.workspace.project.profiles.get(name)
        at = user.values["extends"].at if user else None
        if name in chain:
            raise AscendError(f"profiles extend each other: {' -> '.join((*chain, name))}", at, "Remove one link.")
        if not shipped and not own:
            choices = [*self.toolchain.profiles, *self.workspace.project.profiles]
            raise AscendError(f"there is no profile '{name}'", at, suggest(name, choices))
        base = self._profile(own.values["extends"].text, own, (*chain, name)) if own and "extends" in own.values else ()
        return (*base, *filter(None, (shipped, own)))
