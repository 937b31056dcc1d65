"""What the settings that may apply to a target tell of its files, include folders and macros."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from scons_ascend.engine.plan import Plan
from scons_ascend.formats.cxx.includes import Define
from scons_ascend.model import SettingsLayer, Tool
from scons_ascend.query.project_paths import project_path
from scons_ascend.rules.common import command_lines
from scons_ascend.rules.common.header_search import Folder
from scons_ascend.workspace.settings import PossibleLayer, Settings, merge

#: The real compiler's own folders are no part of the project.
_COMPILER_WITHOUT_FOLDERS = Tool(argv=(), identity="")


class PossibleFlags:
    """The flags of all steps of a target, taken together."""

    def __init__(self, plan: Plan, possible: Sequence[PossibleLayer], packages: Sequence[SettingsLayer]) -> None:
        """``packages`` has the definitions of the outside packages that the target uses."""
        self._plan = plan
        self._possible = possible
        self._packages = packages
        self._settings = settings = merge(Settings, [each.layer for each in possible])
        self._compile_flags = [*settings.flags, *settings.device_flags, *settings.host_flags]
        self._compile_flags += self._of_packages("flags")

    def named_files(self, more_flags: Iterable[str]) -> list[str]:
        """Return the files that the flags name, whether they exist or another builder makes them."""
        flags = [*self._compile_flags, *self._settings.link_flags, *self._settings.device_link_flags]
        flags += [f"-L{folder}" for folder in self._of_packages("library_dirs")]
        flags += self._of_packages("link_flags")
        flags += [f"-l{name}" for name in self._of_packages("libraries")]
        flags += more_flags
        existing = command_lines.named_files(self._plan, flags)
        return [*existing, *self._plan.external]

    def forced_includes(self) -> list[str]:
        """Return the names of the headers that are included ahead of each source."""
        names = command_lines.values_after(self._compile_flags, "-include")
        return names + command_lines.values_after(self._compile_flags, "-imacros")

    def defines(self) -> list[Define]:
        """Return every value that a macro may have, including those that a later layer replaces."""
        defines = []
        for each in self._possible:
            for name, value in each.layer.values.get("defines", {}).items():
                defines.append(Define(name, value or ""))
        for text in command_lines.values_after(self._compile_flags, "-D"):
            name, _, value = text.partition("=")
            defines.append(Define(name, value))
        return defines

    def include_path(self, external_folders: Sequence[str]) -> list[Folder]:
        """Return the project's part of the include path, in the compiler's order."""
        all_folders = self._search_order([*external_folders, *self._settings.include_dirs])
        # A folder is certain only if nothing but the layers that always apply decide its position.
        uncertain_layers = [each.layer for each in self._possible if not each.is_certain]
        uncertain_dirs = merge(Settings, uncertain_layers).include_dirs
        uncertain_folders = self._search_order([*external_folders, *uncertain_dirs])

        include_path = []
        for folder in all_folders:
            # A placeholder stands for the folder of a generator, a package or the toolkit.
            if not folder.startswith("{"):
                path = project_path(self._plan.config, folder)
                include_path.append(Folder(path, certain=folder not in uncertain_folders))
        return include_path

    def _search_order(self, include_dirs: Iterable[str]) -> tuple[str, ...]:
        flags = [f"-I{folder}" for folder in include_dirs]
        flags += [f"-isystem{folder}" for folder in self._of_packages("include_dirs")]
        flags += self._compile_flags
        return command_lines.search_path(self._plan, _COMPILER_WITHOUT_FOLDERS, flags)

    def _of_packages(self, key: str) -> list[str]:
        items: list[str] = []
        for package in self._packages:
            items += package.values.get(key, ())
        return items
