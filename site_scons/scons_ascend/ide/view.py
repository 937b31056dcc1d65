"""The view that 'scons ide' chose, and the check that its database is still current.

Every build imports this file. The code that plans or writes is imported only after a change.
"""

from __future__ import annotations

import copy
import json
import os
from collections.abc import Mapping, Sequence
from typing import Any

from scons_ascend.engine.plan import ExternalFiles
from scons_ascend.errors import AscendError
from scons_ascend.files.io import digest_of, write_atomically
from scons_ascend.files.tracker import FileTracker
from scons_ascend.workspace.configuration import Configuration
from scons_ascend.workspace.layout import DATABASE
from scons_ascend.workspace.programs import compiler_variables_in
from scons_ascend.workspace.workspace import Workspace

#: A view is a value for each of these variables.
_VIEW_VARIABLES = ("soc", "cann", "profile", "run_mode", "core", "variant", "compiler", "linker", "cxx")
#: The key of the tracker's answer that says that the database is current.
_ANSWER = "view"


def view_of(configs: Sequence[Configuration]) -> dict[str, str]:
    """Return variables that lead to the same configurations in any environment."""
    variables = configs[0].workspace.variables
    view = {name: getattr(variables, name) for name in _VIEW_VARIABLES}
    view["soc"] = ",".join(config.soc.name for config in configs)
    view["options"] = _typed_options(configs[0].workspace)
    view["cann"] = _toolkit_root(configs)
    return view


def _typed_options(workspace: Workspace) -> str:
    """Return words such as fast=1. An option that was not typed follows the manifest's default."""
    return " ".join(f"{name}={value}" for name, value in workspace.option_values().items() if workspace.words.get(name))


def _toolkit_root(configs: Sequence[Configuration]) -> str:
    for config in configs:
        if config.toolkit:
            return config.toolkit.root
    return ""


def with_variables(workspace: Workspace, variables: Mapping[str, Any]) -> Workspace:
    """Return a copy of a workspace in which some variables have other values."""
    changed = copy.copy(workspace)
    changed.variables = workspace.variables._replace(**variables)
    return changed


class Editor:
    def __init__(self, workspace: Workspace, external: ExternalFiles) -> None:
        self._workspace = workspace
        self._external = external
        self._view_file = workspace.layout.editor_view
        self._tracker = FileTracker(workspace.layout.editor_inputs, workspace.version)

    def choose(self, configs: Sequence[Configuration]) -> int:
        """Make these configurations the view, and return the number of files in it."""
        view = view_of(configs)
        write_atomically(self._view_file, json.dumps(view).encode())
        return self._write_database(view, take_over=True)

    def refresh(self) -> None:
        """Write the database again if anything that it depends on has changed."""
        view = self._read_view()
        if not self._tracker.is_valid(_ANSWER, self._extra_key(view)):
            self._write_database(view, take_over=False)
        self._tracker.save()

    def _read_view(self) -> dict[str, str]:
        try:
            with open(self._view_file, "rb") as file:
                stored = json.load(file)
            view = {name: str(stored[name]) for name in _VIEW_VARIABLES}
            return {**view, "options": str(stored.get("options", ""))}
        except (ValueError, KeyError, TypeError, RecursionError):
            raise AscendError("the record of its view is damaged") from None

    def _write_database(self, view: dict[str, str], take_over: bool) -> int:
        """Return the number of files in the view."""
        from scons_ascend.ide import database, target_views

        workspace = with_variables(self._workspace, {name: view[name] for name in _VIEW_VARIABLES})
        workspace.words = dict(word.partition("=")[::2] for word in view["options"].split())
        # A new file in the top folder makes the plans of the kernels there out of date.
        # So the database must exist before they are planned.
        if not os.path.lexists(DATABASE):
            write_atomically(DATABASE, b"[]\n")
        description, inputs = target_views.describe(workspace, self._external, repr(view))
        written = database.write(workspace, description, take_over)
        self._mark_current(view, inputs, written)
        return len(description.commands())

    def _mark_current(self, view: dict[str, str], inputs: set[str], written: set[str]) -> None:
        """Record that the database is current until one of these files changes."""
        with self._tracker.watch() as watched:
            for path in (*inputs, *written):
                self._tracker.refresh(path, ours=path in written)
                self._tracker.digest(path)
        self._tracker.invalidate()
        self._tracker.keep(_ANSWER, self._extra_key(view), watched)
        self._tracker.save()

    def _extra_key(self, view: dict[str, str]) -> str:
        """Hash all that the database depends on besides files."""
        project = self._workspace.project
        environments = []
        for environment in self._workspace.environments:
            environments.append((environment.settings, compiler_variables_in(environment.variables)))
        return digest_of(
            view,
            "".join(project.sums.values()),
            project.profiles,
            project.uses,
            project.options,
            environments,
            list(project.environment_numbers.values()),
            self._workspace.catalog().digest,
            sorted(self._external),
        )
