"""The project's headers that a source includes, and what the editor must read before each of them."""

from __future__ import annotations

import os
from collections.abc import Sequence
from functools import partial

from scons_ascend.engine.plan import Plan
from scons_ascend.files.tracker import FileTracker
from scons_ascend.formats.cxx.includes import Include, includes_in
from scons_ascend.formats.cxx.lexer import Source
from scons_ascend.rules.common import command_lines
from scons_ascend.rules.common.header_search import Folder, find_headers
from scons_ascend.rules.common.prescan import text_of

#: Compilers refuse includes that are nested more deeply.
_MAX_DEPTH = 200


def included(plan: Plan, source: str, arguments: Sequence[str]) -> dict[str, list[str]]:
    """Return the project headers that a source may include, each with the headers that always come before it.

    Many headers of kernels include nothing. They expect that the source has included Ascend C.
    """
    walk = _IncludeWalk(plan, _project_folders(plan, arguments))
    walk.visit(source, earlier=[], depth=0)
    del walk.earlier_headers[source]
    return walk.earlier_headers


def _project_folders(plan: Plan, arguments: Sequence[str]) -> list[Folder]:
    """Return the include path, without the system's folders and those of the headers that a build writes."""
    left_out = (plan.layout.include, plan.config.workspace.layout.provisional_headers)
    folders = []
    for flag in ("-iquote", "-I"):
        for path in command_lines.values_after(arguments, flag):
            if not path.startswith(left_out):
                folders.append(Folder(plan.config.roots.shown(path) or ".", certain=True))
    return folders


class _IncludeWalk:
    """Follows includes in the order of the preprocessor, and reads each file once."""

    def __init__(self, plan: Plan, folders: list[Folder]) -> None:
        #: For each file that was reached, the headers that are always read before it.
        self.earlier_headers: dict[str, list[str]] = {}
        self._tracker = plan.tracker
        self._root = plan.config.workspace.root
        self._folders = folders
        #: The files whose includes have all been followed.
        self._finished: set[str] = set()

    def visit(self, path: str, earlier: list[str], depth: int) -> None:
        self.earlier_headers[path] = list(earlier)
        read_so_far = list(earlier)
        for include in header_includes(path, self._tracker):
            headers = find_headers(include, path, self._folders, self._tracker.is_file)
            for header in headers:
                if header not in self.earlier_headers and depth < _MAX_DEPTH:
                    self.visit(header, read_so_far, depth + 1)
            for name in self._always_read(include, headers):
                if name not in read_so_far:
                    read_so_far.append(name)
        self._finished.add(path)

    def _always_read(self, include: Include, headers: list[str]) -> list[str]:
        """Return what an include is sure to read, as values for -include. ``headers`` are its files in the project."""
        if include.is_conditional:
            return []
        if not headers:
            # It is a header of the toolkit or the system, which clangd finds by its name.
            return [include.name]
        # An unfinished header is one that led here. Reading it first would read the later headers twice.
        return [os.path.join(self._root, header) for header in headers if header in self._finished]


def header_includes(path: str, tracker: FileTracker) -> list[Include]:
    return tracker.memoize(f"header includes {path}", "", partial(_read_includes, path, tracker))


def _read_includes(path: str, tracker: FileTracker) -> list[Include]:
    source = Source.from_file(text_of(path, tracker))
    return [include for include in includes_in(source) if include.is_header]
