"""One run's view of a project: its variables, declarations, toolchains and toolkit, each found when first needed."""

import os
import sys
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple, Protocol

from scons_ascend import NATIVE, PACKAGE
from scons_ascend.errors import AscendError, Position, diagnostic
from scons_ascend.files.io import digest_of, read_bytes
from scons_ascend.files.tracker import FileTracker
from scons_ascend.manifest.project import DeclarableKind, Project
from scons_ascend.manifest.variables import Variables
from scons_ascend.model import NOTHING, EnvironmentSettings, Pattern, SettingsLayer, Soc, Target, Toolchain
from scons_ascend.toolchain.catalog import Catalog
from scons_ascend.toolchain.toolkit import BELOW, Search, candidates, find_toolkit
from scons_ascend.workspace.layout import BuildLayout, OutputLayout


class KnownKind(DeclarableKind, Protocol):
    """What a workspace needs of a kind of target. engine/target_kind.py explains each member."""

    plans_alone: bool
    takes_settings: bool
    takes_toolchain_settings: bool

    def products(self, target: Target, layout: OutputLayout, toolchain: Toolchain) -> tuple[str, ...]: ...

    def runnable(self, target: Target, layout: OutputLayout, toolchain: Toolchain) -> str: ...

    def packages(self, target: Target) -> Iterable[str]: ...


class SocChoice(NamedTuple):
    """The SoCs to build for."""

    socs: list[Soc]
    #: Whether they are the manifest's fallback, taken because no toolkit is installed.
    is_fallback: bool = False
    #: The SoCs that the fallback stands in for.
    instead_of: tuple[Soc, ...] = ()


def _code_files(folder: str = PACKAGE) -> list[str]:
    """Return every Python file of this package, at any depth."""
    files = []
    for entry in os.scandir(folder):
        if entry.name.endswith(".py"):
            files.append(entry.path)
        elif entry.name != "__pycache__" and entry.path != NATIVE and entry.is_dir():
            files += _code_files(entry.path)
    return files


class Workspace:
    """The current folder must be ``root``, the folder of the SConstruct, whenever a method is called."""

    def __init__(
        self, root: str, variables: Variables, kinds: Mapping[str, KnownKind], notify: Callable[[str], None]
    ) -> None:
        self.root = root
        self.variables = variables
        self.kinds = kinds
        self.notify = notify
        self.layout = BuildLayout(variables.build_dir)
        self.project = Project()
        #: The ``name=value`` words of the command line, among which the project's options are.
        self.words: Mapping[str, str] = NOTHING
        #: What each SCons environment adds to its targets. ``project.environment_numbers`` points into this list.
        self.environments = [EnvironmentSettings()]
        self._code_files = sorted(_code_files())
        code_times = [os.stat(path).st_ctime_ns for path in self._code_files]
        #: Kept answers are good for this copy of the code, this Python and this place alone.
        self.version = digest_of(PACKAGE, code_times, sys.version, root, variables.build_dir)
        if variables.cache == "force":
            # Without the kept answers, every program is probed again.
            with suppress(OSError):
                os.unlink(self.layout.project_state)
        self.tracker = FileTracker(self.layout.project_state, self.version)

    def read_manifest(self, manifest: Pattern) -> Project:
        """Return what a manifest and those that it lists declare."""

        def read() -> dict[str, Any]:
            from scons_ascend.manifest.reader import read_manifests

            return read_manifests(manifest, self.kinds.values(), self.tracker, self.layout.root).as_data()

        return Project.from_data(self.tracker.memoize(f"project {manifest.folder} {manifest.text}", "", read))

    def add_manifest(self, manifest: Pattern) -> Project:
        declared = self.read_manifest(manifest)
        self.project.extend(declared)
        return declared

    def option_values(self) -> dict[str, str]:
        if not self.project.options:
            return {}
        from scons_ascend.manifest.options import chosen_values

        return chosen_values(self.project.options, self.words)

    def environment_of(self, target_name: str) -> EnvironmentSettings:
        return self.environments[self.project.environment_numbers.get(target_name, 0)]

    @cached_property
    def code(self) -> str:
        """A digest of this package's code, for the steps that it carries out itself."""

        def hash_files() -> str:
            file_digests = [digest_of(read_bytes(path)) for path in self._code_files]
            return digest_of(file_digests)

        # The tracker need not watch these files: it starts afresh when one changes, as ``version`` does.
        return self.tracker.memoize("code", "", hash_files)

    def catalog(self) -> Catalog:
        def read() -> Catalog:
            from scons_ascend.toolchain.reader import read_catalog

            return read_catalog(self.project.toolchains, self.tracker)

        return self.tracker.memoize("catalog", repr(self.project.toolchains), read)

    def package_definitions(self) -> dict[str, SettingsLayer]:
        """Return the outside packages that libraries can use: the shipped ones and the project's own."""
        from scons_ascend.toolchain.outside_packages import shipped_definitions

        return {**shipped_definitions(self.tracker), **self.project.uses}

    def search(self) -> Search:
        """Look for the toolkit."""
        places = candidates(self.variables.cann)

        def find() -> Search:
            from scons_ascend.toolchain.identify import command_named

            compiler = ""
            if self.variables.compiler:
                compiler = command_named(self.variables.compiler, "compiler= or PYASC_COMPILER", self.tracker)[0]
            return find_toolkit(places, compiler, self.tracker)

        # A link such as 'latest' can move to another release whose top folder lists the same names.
        real_folders = []
        for _, folder in places:
            if os.path.isdir(folder):
                real_folders += [os.path.realpath(f"{folder}/{below}") for below in BELOW]
        extra_key = repr((places, real_folders, self.variables.compiler, os.get_exec_path()))
        return self.tracker.memoize("toolkit", extra_key, find)

    def choose_socs(self) -> SocChoice:
        """Take the SoCs from soc=, else from the manifest or its fallback, else from npu-smi."""
        catalog = self.catalog()
        for warning in catalog.warnings:
            self.notify(warning)
        names = self.variables.soc.replace(",", " ").split()
        if names:
            return SocChoice(list(dict.fromkeys(self._named_soc(name) for name in names)))

        listed = list(dict.fromkeys(self._named_soc(word.text, word.at) for word in self.project.socs))
        if self.project.fallback:
            fallback = catalog.find(self.project.fallback.text, self.project.fallback.at)
            npus = tuple(soc for soc in listed if catalog.toolchain_of(soc).needs_toolkit)
            wants_toolkit = bool(npus) or not listed
            if wants_toolkit and not self.variables.cann and not self.search().toolkit:
                return SocChoice([fallback], is_fallback=True, instead_of=npus)
        if listed:
            return SocChoice(listed)

        from scons_ascend.toolchain.npu_smi import detect_soc

        detected = detect_soc(catalog)
        if not detected.name:
            fix = "Pass soc=a2 (or soc=host for the CPU), set SOC_VERSION, or add 'socs: [a2]' to the manifest."
            message = "nothing says which SoC to build for, and npu-smi shows none"
            raise AscendError(message, fix=f"{detected.trouble}\n{fix}".strip())
        return SocChoice([catalog.find(detected.name)])

    def _named_soc(self, name: str, at: Position | None = None) -> Soc:
        catalog = self.catalog()
        soc = catalog.find(name, at)
        if readings := catalog.other_readings(name):
            message = f"'{name}' is taken for {soc.spelling}, but chips of another generation have that name too"
            self.notify(diagnostic("warning", message, at, readings))
        return soc
