"""One run's view of a project: its variables, declarations, toolchains and toolkit, each found when first needed."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Mapping
from functools import cached_property

from scons_ascend import PACKAGE
from scons_ascend.errors import AscendError, diagnostic
from scons_ascend.files.io import digest_of
from scons_ascend.files.tracker import FileTracker
from scons_ascend.manifest.project import Project
from scons_ascend.manifest.variables import Variables
from scons_ascend.manifest.versions import satisfies
from scons_ascend.model import Pattern, Soc
from scons_ascend.toolchain.catalog import Catalog
from scons_ascend.toolchain.toolkit import BELOW, Search, candidates, find_toolkit
from scons_ascend.workspace.configuration import Configuration


def _code_files(folder: str = PACKAGE) -> list[os.DirEntry[str]]:
    """Return every Python file of this package, at any depth."""
    files = []
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
        if entry.name.endswith(".py"):
            files.append(entry)
        elif entry.name != "__pycache__" and entry.is_dir():
            files += _code_files(entry.path)
    return files


class Workspace:
    """The current folder must be ``root``, the folder of the SConstruct, whenever a method is called."""

    def __init__(self, root: str, variables: Variables, notify: Callable[[str], None]) -> None:
        self.root = root
        self.variables = variables
        self.notify = notify
        self.project = Project()
        #: Variables that the SCons environment adds to those of the process.
        self.extra_environment: Mapping[str, str] = {}
        stats = [(entry.path, entry.stat().st_ctime_ns) for entry in _code_files()]
        #: Kept answers are good for this copy of the code, this Python and this place alone.
        self.version = digest_of(stats, sys.version, root, variables.build_dir)
        self.tracker = self.open_tracker()

    def open_tracker(self) -> FileTracker:
        return FileTracker(os.path.join(self.variables.build_dir, ".state", "project"), self.version)

    def add_manifest(self, manifest: Pattern) -> Project:
        def read() -> Project:
            from scons_ascend.manifest.reader import read_manifests

            return read_manifests(manifest, self.tracker, self.variables.build_dir)

        project = self.tracker.memoize(f"project {manifest.folder} {manifest.text}", "", read)
        self.project.extend(project)
        return project

    @cached_property
    def code(self) -> str:
        """A digest of this package's code, for the steps that it carries out itself."""
        return self.tracker.memoize("code", "", lambda: digest_of([self.tracker.digest(e.path) for e in _code_files()]))

    def catalog(self) -> Catalog:
        def read() -> Catalog:
            from scons_ascend.toolchain.reader import read_catalog

            return read_catalog(self.project.toolchains, self.tracker)

        return self.tracker.memoize("catalog", repr(self.project.toolchains), read)

    def search(self) -> Search:
        places = candidates(self.variables.cann)

        def find() -> Search:
            from scons_ascend.toolchain.identify import command_named

            named = self.variables.compiler
            compiler = command_named(named, "compiler= or PYASC_COMPILER", self.tracker)[0] if named else ""
            return find_toolkit(places, compiler, self.tracker)

        # A link such as 'latest' can move to another release whose top folder lists the same names.
        real = [
            os.path.realpath(f"{folder}/{below}") for _, folder in places if os.path.isdir(folder) for below in BELOW
        ]
        return self.tracker.memoize("toolkit", repr((places, real, self.variables.compiler, os.get_exec_path())), find)

    def socs(self) -> tuple[list[Soc], str]:
        """Return the SoCs to build for, and a notice if they are the fallback."""
        catalog = self.catalog()
        if names := self.variables.soc.replace(",", " ").split():
            return list(dict.fromkeys(catalog.find(name) for name in names)), ""
        socs = list(dict.fromkeys(catalog.find(*word) for word in self.project.socs))
        if self.project.fallback:
            fallback = catalog.find(*self.project.fallback)
            wanted = [soc for soc in socs if catalog.toolchains[soc.family].needs_toolkit]
            if (wanted or not socs) and not self.variables.cann and not self.search().toolkit:
                instead = f" instead of {', '.join(soc.spelling for soc in wanted)}" if wanted else ""
                notice = f"no CANN toolkit is installed, so this builds for '{fallback.name}'{instead}"
                return [fallback], diagnostic("note", notice)
        if socs:
            return socs, ""
        from scons_ascend.toolchain.npu_smi import detect_soc

        if detected := detect_soc(catalog):
            return [catalog.find(detected)], ""
        fix = "Pass soc=a2 (or soc=host for the CPU), set SOC_VERSION, or add 'socs: [a2]' to the manifest."
        raise AscendError("nothing says which SoC to build for, and npu-smi shows none", fix=fix)

    def configs(self, socs: list[Soc]) -> list[Configuration]:
        return [Configuration(self, soc, self.catalog().toolchains[soc.family]) for soc in socs]

    def check_toolkit(self, config: Configuration) -> None:
        """Refuse a missing or unwanted toolkit before anything is compiled."""
        if self.variables.paper:
            raise AscendError("paper=1 builds nothing", fix="Name the target 'plan', or leave paper=1 out.")
        if not (toolkit := config.toolkit):
            return
        for line in self.search().wrong:
            self.notify(diagnostic("warning", f"{line}; using {toolkit.root}"))
        for wanted in self.project.cann:
            if not toolkit.version:
                self.notify(diagnostic("warning", f"no file in {toolkit.root} states its version", wanted.at))
            elif not satisfies(toolkit.version, wanted):
                message = f"this project needs CANN {wanted.text}, but {toolkit.root} is {toolkit.version}"
                raise AscendError(message, wanted.at, "Choose another toolkit with cann=DIR, or change the range.")
