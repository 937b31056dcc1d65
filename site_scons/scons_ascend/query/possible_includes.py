"""The project headers that a source might include, whatever its #if lines say."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from scons_ascend.files.tracker import FileTracker
from scons_ascend.rules.common.prescan import text_of

_NAME = r'(?:"([^"\n]+)"|<([^>\n]+)>|(\w+))'
_DIRECTIVE = re.compile(
    rf"(?:^[ \t]*#[ \t]*(?:include|import|embed)|__has_include)(_next)?\b[ \t(]*{_NAME}", re.MULTILINE
)
#: An #include line within a generator's script or template, where it may stand in a string.
_QUOTED_DIRECTIVE = re.compile(r'#[ \t]*include[ \t]*\\?["<]([\w./+-]+)\\?[">]')
_DEFINE = re.compile(r"^[ \t]*#[ \t]*define[ \t]+(\w+)(.*)", re.MULTILINE)
_COMMENT_OR_STRING = re.compile(
    r'("(?:\\.|[^"\\\n])*"|\'(?:\\.|[^\'\\\n])\'|<[\w./+-]+>)|//[^\n]*|/\*.*?\*/', re.DOTALL
)


class Folder(NamedTuple):
    path: str
    #: Whether every compile of the target searches it. Only then does a header in it hide later ones.
    certain: bool


class _Include(NamedTuple):
    name: str
    quoted: bool
    #: Whether it is an #include_next.
    goes_on: bool = False


class _Text(NamedTuple):
    includes: list[_Include]
    #: The macros that stand for an included name.
    computed: list[str]
    defines: list[tuple[str, str]]


class Included(NamedTuple):
    #: Each header, and a file that includes it.
    files: dict[str, str]
    #: The places where a header was sought and is not.
    absent: set[str]
    #: Whether some name is computed in a way that only the preprocessor can follow.
    unknown: bool


class Includes:
    def __init__(self, tracker: FileTracker, is_made: Callable[[str], bool]) -> None:
        """A file that ``is_made`` by the build counts as being there, and is never read."""
        self._tracker = tracker
        self._is_made = is_made
        self._texts: dict[str, _Text] = {}

    def follow(
        self,
        sources: Iterable[str],
        names: Iterable[tuple[str, str]],
        search: Sequence[Folder],
        defines: Iterable[tuple[str, str]],
    ) -> Included:
        """``names`` has what is included from outside the sources, each with the file that asks for it."""
        files = dict.fromkeys(sources, "")
        absent: set[str] = set()
        queue = [(path, include) for path in files for include in self._text(path).includes]
        queue += [(asker, _Include(name, True)) for name, asker in names]
        defines = list(defines)
        asked: set[tuple[str, _Include]] = set()
        while True:
            for asker, include in queue:
                asked.add((asker, include))
                for path in self._hits(os.path.dirname(asker), include, search, absent):
                    if path not in files:
                        files[path] = asker
                        queue += [(path, inner) for inner in self._text(path).includes]
            computed = [(path, macro) for path in files for macro in self._text(path).computed]
            known = [*defines, *(pair for path in files for pair in self._text(path).defines)] if computed else []
            meanings = [(path, name) for path, macro in computed for name in _meanings(macro, known)]
            queue = [(path, name) for path, name in meanings if name and (path, name) not in asked]
            if not queue:
                return Included(files, absent, not all(name for _, name in meanings))

    def mentioned(self, path: str) -> list[str]:
        """Return the names that a generator's input may put into #include lines."""
        return [] if self._is_made(path) else _QUOTED_DIRECTIVE.findall(text_of(path, self._tracker))

    def _hits(self, here: str, include: _Include, search: Sequence[Folder], absent: set[str]) -> Iterator[str]:
        for folder in (*[Folder(here, True)] * include.quoted, *search):
            path = resolved(os.path.join(folder.path, include.name))
            if self._is_made(path) or self._tracker.is_file(path):
                yield path
                if folder.certain and not include.goes_on:
                    return
            else:
                absent.add(path)

    def _text(self, path: str) -> _Text:
        if path not in self._texts:
            text = "" if self._is_made(path) else text_of(path, self._tracker).replace("\\\n", "")
            text = _COMMENT_OR_STRING.sub(lambda match: match[1] or " ", text)
            found = _DIRECTIVE.findall(text)
            self._texts[path] = _Text(
                [
                    _Include(quoted or angled, bool(quoted), bool(on))
                    for on, quoted, angled, macro in found
                    if not macro
                ],
                [macro for *_, macro in found if macro],
                _DEFINE.findall(text),
            )
        return self._texts[path]


def resolved(path: str) -> str:
    """Take the dots out of a path. After a link, '..' leads to the parent of where the link points."""
    plain = os.path.normpath(path)
    if "/../" not in path or (real := os.path.realpath(path)) == os.path.realpath(plain):
        return plain
    return real if os.path.isabs(path) else os.path.relpath(real)


def _meanings(macro: str, defines: Sequence[tuple[str, str]]) -> list[_Include | None]:
    """Return a name for each definition of a macro, and None for one that is not a plain name."""
    matches = [re.fullmatch(r'"([^"]+)"|<([^>]+)>', value.strip()) for name, value in defines if name == macro]
    return [_Include(match[1] or match[2], bool(match[1])) if match else None for match in matches]
