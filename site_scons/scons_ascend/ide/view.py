"""The view that 'scons ide' chose, and the check that tells later builds whether its database is still current.

Every build imports this file, so whatever plans or writes is imported only once something has changed.
"""

from __future__ import annotations

import copy
import json
import os
from collections.abc import Callable, Mapping, Sequence

from scons_ascend.errors import AscendError
from scons_ascend.files.tracker import Memory, digest_of, write_atomically
from scons_ascend.workspace.configuration import Setup
from scons_ascend.workspace.workspace import Workspace

DATABASE = "compile_commands.json"
#: The variables that make up a view.
_VIEW = ("soc", "cann", "profile", "run_mode", "core", "variant", "compiler", "linker", "cxx")

Foreign = Mapping[str, Callable[[], list[str]]]


def view_of(setups: Sequence[Setup]) -> dict[str, str]:
    """Return variables that lead to the same setups in any environment."""
    variables = setups[0].workspace.variables._replace(
        soc=",".join(setup.soc.name for setup in setups),
        cann=next((setup.toolkit.root for setup in setups if setup.toolkit), ""),
    )
    return {name: getattr(variables, name) for name in _VIEW}


class Editor:
    def __init__(self, workspace: Workspace, foreign: Foreign) -> None:
        self._workspace = workspace
        self._foreign = foreign
        self._file = f"{workspace.variables.build_dir}/.state/editor"
        self._memory = Memory(f"{self._file}.files", workspace.version)

    def choose(self, setups: Sequence[Setup]) -> int:
        """Make these setups the view, and return the number of files in it."""
        view = view_of(setups)
        write_atomically(self._file, json.dumps(view).encode())
        return self._write(view, take_over=True)

    def refresh(self) -> None:
        try:
            with open(self._file, "rb") as file:
                stored = json.load(file)
            view = {name: str(stored[name]) for name in _VIEW}
        except (ValueError, KeyError, TypeError):
            raise AscendError("the record of its view is damaged") from None
        if not self._memory.knows("view", self._salt(view)):
            self._write(view, take_over=False)
        self._memory.save()

    def _write(self, view: dict[str, str], take_over: bool) -> int:
        from scons_ascend.ide import database, target_views

        workspace = copy.copy(self._workspace)
        workspace.variables = workspace.variables._replace(**view)  # type: ignore[arg-type]
        # A new name in the top folder has its kernels planned again, so this one comes first.
        if not os.path.lexists(DATABASE):
            write_atomically(DATABASE, b"[]\n")
        described, behind = target_views.describe(workspace, self._foreign, repr(view))
        written = database.write(workspace, described, take_over)
        with self._memory.watch() as seen:
            for path in (*behind, *written):
                self._memory.look(path, ours=path in written)
                self._memory.digest(path)
        self._memory.settle()
        self._memory.keep("view", self._salt(view), seen)
        self._memory.save()
        return len(described.sources.keys() | described.headers.keys())

    def _salt(self, view: dict[str, str]) -> str:
        project = self._workspace.project
        declared = ("".join(project.sums.values()), project.profiles, project.uses, self._workspace.catalog().digest)
        return digest_of(view, declared, sorted(self._foreign))
