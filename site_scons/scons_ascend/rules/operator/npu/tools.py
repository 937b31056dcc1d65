"""Finding the toolkit's tools for operator packages, and the flags that its host API needs."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Sequence

from scons_ascend.engine.plan import Plan
from scons_ascend.errors import AscendError
from scons_ascend.files import globs
from scons_ascend.files.io import digest_of
from scons_ascend.formats.placeholders import Values, fill
from scons_ascend.model import Command, Tool
from scons_ascend.rules.library.linker_flags import has_library, search_flags
from scons_ascend.toolchain.toolkit import Toolkit

#: Makes the toolkit's programs print their errors. They would otherwise write them to a log in the home folder.
SHOW_ERRORS = {"ASCEND_SLOG_PRINT_TO_STDOUT": "1", "ASCEND_GLOBAL_LOG_LEVEL": "3"}
#: Keeps the toolkit's Python programs from writing beside their code, and from ordering their output by chance.
STEADY_PYTHON = {"PYTHONDONTWRITEBYTECODE": "1", "PYTHONHASHSEED": "0"}


class OperatorTools:
    def __init__(self, plan: Plan, toolkit: Toolkit) -> None:
        self._plan = plan
        self.toolkit = toolkit
        self._places = {"cann": toolkit.root, "host": toolkit.host}

    def option(self, name: str) -> list[str]:
        return fill(self._plan.toolchain.options.get(name, ()), self._places)

    def command(self, template: str, tool: Tool, values: Values) -> Command:
        """Fill a template of the toolchain that has one command."""
        (_, *arguments), *_ = self._plan.toolchain.commands[template]
        return Command(tool, tuple(fill(arguments, {**self._places, **values})))

    def op_build(self) -> Tool:
        path = self._first("op_build_places", self._plan.tracker.is_file)
        return Tool((path,), identity=digest_of(self._plan.tracker.digest(path), self.toolkit.version))

    def generator_folder(self) -> str:
        return self._first("generator_places", self._plan.tracker.is_dir)

    def generators(self) -> Tool:
        """Return the Python that runs the generators. Its identity is theirs."""
        return Tool((sys.executable, "-B"), identity=self._digest(self.generator_folder(), ["*.py"]))

    def opc(self) -> Tool:
        """Its identity takes in the compiler and the linker, which it runs."""
        path = self._first("opc_places", self._plan.tracker.is_file)
        patterns = []
        # All lines of a family count, so that the identity is the same for each of them.
        for line in self._plan.toolchain.packages.values():
            patterns += fill(self.option("opc_files"), {"chip": line.chip})
        compiler = self._plan.tool("compiler")
        identity = digest_of(
            self._plan.tracker.digest(path),
            self._digest(self.toolkit.root, list(dict.fromkeys(patterns))),
            compiler.identity,
            self._plan.tool("linker").identity,
        )
        return Tool((path,), identity, version=compiler.version)

    def host_flags(self) -> list[str]:
        flags = self.option("operator_host")
        for name in self.option("operator_host_dirs"):
            folder = f"{self.toolkit.root}/{name}"
            if self._plan.tracker.is_dir(folder):
                flags += ["-isystem", folder]
        return flags

    def definition_link_flags(self) -> list[str]:
        return self._link_flags([], "operator_libraries", "operator_optional_libraries")

    def registry_link_flags(self) -> list[str]:
        """A tiling or proto library has a registry of its own, which the loader reads."""
        registry = self.option("operator_registry_link")
        return self._link_flags(registry, "operator_libraries", "operator_optional_libraries")

    def api_link_flags(self) -> list[str]:
        """This library needs the driver, so the build cannot try to load it. The linker names what it lacks."""
        checks = ["-Wl,-z,defs", "-Wl,--warn-unresolved-symbols"]
        return self._link_flags(checks, "operator_api_libraries", "operator_optional_api_libraries")

    def _link_flags(self, first_flags: Sequence[str], required: str, optional: str) -> list[str]:
        folder = f"{self.toolkit.root}/lib64"
        flags = [*self.option("operator_link"), *search_flags(folder), *first_flags, "-Wl,--no-as-needed"]
        flags += [f"-l{name}" for name in self.option(required)]
        flags.append("-Wl,--as-needed")
        flags += [f"-l{name}" for name in self.option(optional) if has_library(self._plan, [folder], name)]
        return flags

    def _first(self, option: str, exists: Callable[[str], bool]) -> str:
        places = self.option(option)
        for path in places:
            if exists(path):
                return path
        what = option.removesuffix("_places")
        tried = "".join(f"Tried {path}\n" for path in places)
        message = f"the toolkit at {self.toolkit.root} has no {what} for operator packages"
        raise AscendError(
            message, self._plan.target.at, f"{tried}Install the whole toolkit, or name one with cann=DIR."
        )

    def _digest(self, folder: str, patterns: Sequence[str]) -> str:
        tracker = self._plan.tracker

        def hash_files() -> str:
            digests = []
            for pattern in patterns:
                for path in globs.expand(folder, pattern, tracker):
                    digests.append((os.path.relpath(path, folder), tracker.digest(path)))
            return digest_of(digests)

        return tracker.memoize(f"digest of {folder} {patterns}", "", hash_files)
