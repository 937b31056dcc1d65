"""The view that 'scons ide' chose, and the check that tells later builds whether its database is still current.

Every build imports this file, so whatever plans or writes is imported only once something has changed.
"""

from __future__ import annotations

import copy
import json
import os
from collections.abc import Sequence

from scons_ascend.engine.plan import ExternalFiles
from scons_ascend.errors import AscendError
from scons_ascend.files.io import digest_of, write_atomically
from scons_ascend.files.tracker import FileTracker
from scons_ascend.workspace.configuration import Configuration
from scons_ascend.workspace.layout import DATABASE
from scons_ascend.workspace.programs import compiler_variables_in
from scons_ascend.workspace.workspace import Workspace

#: The variables that make up a view.
_VIEW = ("soc", "cann", "profile", "run_mode", "core", "variant", "compiler", "linker", "cxx")


def view_of(configs: Sequence[Configuration]) -> dict[str, str]:
    """Return variables that lead to the same setups in any environment."""
    variables = configs[0].workspace.variables._replace(
        soc=",".join(config.soc.name for config in configs),
        cann=next((config.toolkit.root for config in configs if config.toolkit), ""),
    )
    return {name: getattr(variables, name) for name in _VIEW}


class Editor:
    def __init__(self, workspace: Workspace, external: ExternalFiles) -> None:
        self._workspace = workspace
        self._external = external
        self._file = f"{workspace.variables.build_dir}/.state/editor"
        self._tracker = FileTracker(f"{self._file}.files", workspace.version)

    def choose(self, configs: Sequence[Configuration]) -> int:
        """Make these setups the view, and return the number of files in it."""
        view = view_of(configs)
        write_atomically(self._file, json.dumps(view).encode())
        return self._write(view, take_over=True)

    def refresh(self) -> None:
        try:
            with open(self._file, "rb") as file:
                stored = json.load(file)
            view = {name: str(stored[name]) for name in _VIEW}
        except (ValueError, KeyError, TypeError):
            raise AscendError("the record of its view is damaged") from None
        if not self._tracker.is_valid("view", self._extra_key(view)):
            self._write(view, take_over=False)
        self._tracker.save()

    def _write(self, view: dict[str, str], take_over: bool) -> int:
        from scons_ascend.ide import database, target_views

        workspace = copy.copy(self._workspace)
        workspace.variables = workspace.variables._replace(**view)  # type: ignore[arg-type]
        # A new name in the top folder has its kernels planned again, so this one comes first.
        if not os.path.lexists(DATABASE):
            write_atomically(DATABASE, b"[]\n")
        described, behind = target_views.describe(workspace, self._external, repr(view))
        written = database.write(workspace, described, take_over)
        with self._tracker.watch() as seen:
            for path in (*behind, *written):
                self._tracker.refresh(path, ours=path in written)
                self._tracker.digest(path)
        self._tracker.invalidate()
        self._tracker.keep("view", self._extra_key(view), seen)
        self._tracker.save()
        return len(described.sources.keys() | described.headers.keys())

    def _extra_key(self, view: dict[str, str]) -> str:
        project = self._workspace.project
        environments = [(each.settings, compiler_variables_in(each.variables)) for each in self._workspace.environments]
        declared = (
            "".join(project.sums.values()),
            project.profiles,
            project.uses,
            environments,
            self._workspace.catalog().digest,
        )
        return digest_of(view, declared, sorted(self._external))
