"""The project headers that a source might include, whatever its #if lines say."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from scons_ascend.files.tracker import FileTracker
from scons_ascend.formats.cxx.includes import Define, Include, defines_in, include_named_by, includes_in
from scons_ascend.formats.cxx.lexer import Source
from scons_ascend.rules.common.header_search import Folder, find_headers
from scons_ascend.rules.common.prescan import text_of

#: An #include line within a generator's script or template. That is not C++, and the line may stand in a string.
_MENTIONED_INCLUDE = re.compile(r'#[ \t]*include[ \t]*\\?["<]([\w./+-]+)\\?[">]')


class Included(NamedTuple):
    #: Each header, and a file that includes it.
    files: dict[str, str]
    #: The places where a header was sought and is not.
    absent: set[str]
    #: Whether some name is computed in a way that only the preprocessor can follow.
    has_unknown_name: bool


class _Directives(NamedTuple):
    """What one file includes and defines."""

    includes: list[Include]
    #: The macros that stand for an included name.
    name_macros: list[str]
    defines: list[Define]


class Request(NamedTuple):
    """An include that has to be looked up."""

    #: The file that has the include. It is empty if a flag asks for the header.
    asker: str
    include: Include


class _ComputedRequests(NamedTuple):
    requests: list[Request]
    has_unknown_name: bool


class Includes:
    def __init__(self, tracker: FileTracker, is_made: Callable[[str], bool]) -> None:
        """A file that ``is_made`` by the build counts as being there, and is never read."""
        self._tracker = tracker
        self._is_made = is_made
        self._known: dict[str, _Directives] = {}

    def follow(
        self,
        sources: Iterable[str],
        requests: Iterable[Request],
        search: Sequence[Folder],
        defines: Sequence[Define],
    ) -> Included:
        """Return the sources and their headers. ``requests`` are includes from outside the sources."""
        found = Included(files=dict.fromkeys(sources, ""), absent=set(), has_unknown_name=False)
        pending = []
        for path in found.files:
            pending += self._requests_of(path)
        pending += requests

        # A header that a computed name leads to may define or use more such names.
        followed: set[Request] = set()
        while True:
            self._add_headers(found, pending, search)
            followed.update(pending)
            computed = self._computed_requests(list(found.files), defines)
            pending = [request for request in computed.requests if request not in followed]
            if not pending:
                return found._replace(has_unknown_name=computed.has_unknown_name)

    def mentioned_in(self, path: str) -> list[Request]:
        """Return the includes that a generator may copy from one of its inputs into its output."""
        requests = []
        for name in _MENTIONED_INCLUDE.findall(self._text(path)):
            requests.append(Request(path, Include(name, quoted=True)))
            # The output lies in another folder, so a header beside the input hides nothing.
            requests.append(Request(path, Include(name, quoted=False)))
        return requests

    def _add_headers(self, found: Included, requests: Iterable[Request], search: Sequence[Folder]) -> None:
        """Add to ``found`` the headers that some includes lead to, directly or through other headers."""

        def exists(path: str) -> bool:
            if self._is_made(path) or self._tracker.is_file(path):
                return True
            found.absent.add(path)
            return False

        pending = deque(requests)
        while pending:
            asker, include = pending.popleft()
            for header in find_headers(include, asker, search, exists):
                if header not in found.files:
                    found.files[header] = asker
                    pending.extend(self._requests_of(header))

    def _computed_requests(self, paths: Sequence[str], given: Sequence[Define]) -> _ComputedRequests:
        """Return an include for each definition of a macro that stands for a file's name."""
        if not any(self._directives(path).name_macros for path in paths):
            return _ComputedRequests(requests=[], has_unknown_name=False)
        values = self._macro_values(paths, given)
        requests = []
        has_unknown_name = False
        for path in paths:
            for macro in self._directives(path).name_macros:
                for value in values.get(macro, ()):
                    if include := include_named_by(value):
                        requests.append(Request(path, include))
                    else:
                        has_unknown_name = True
        return _ComputedRequests(requests, has_unknown_name)

    def _macro_values(self, paths: Iterable[str], given: Sequence[Define]) -> dict[str, list[str]]:
        defines = list(given)
        for path in paths:
            defines += self._directives(path).defines
        values: dict[str, list[str]] = {}
        for define in defines:
            values.setdefault(define.name, []).append(define.value)
        return values

    def _requests_of(self, path: str) -> list[Request]:
        return [Request(path, include) for include in self._directives(path).includes]

    def _directives(self, path: str) -> _Directives:
        if path not in self._known:
            source = Source.from_file(self._text(path))
            directives = _Directives(includes=[], name_macros=[], defines=defines_in(source))
            for include in includes_in(source):
                if include.name:
                    directives.includes.append(include)
                elif include.macro:
                    directives.name_macros.append(include.macro)
            self._known[path] = directives
        elif not self._is_made(path):
            # The caller's answer rests on the file, although another caller has read it.
            self._tracker.digest(path)
        return self._known[path]

    def _text(self, path: str) -> str:
        if self._is_made(path):
            return ""
        return text_of(path, self._tracker)
