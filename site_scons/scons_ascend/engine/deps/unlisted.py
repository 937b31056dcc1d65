"""The files that a compiler reads and leaves out of its depfile: those of .incbin, and GCC's precompiled headers."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Sequence

from scons_ascend.engine.deps.lookups import files_named
from scons_ascend.files.tracker import FileTracker
from scons_ascend.formats.cxx.includes import Include

#: In C and C++, the directive stands in a string, where its own quotes are escaped.
_INCBIN = re.compile(rb'\.incbin\s*\\?"([^"\\\n]+)')


class UnlistedReads:
    def __init__(self, tracker: FileTracker) -> None:
        self._tracker = tracker
        self._binary_names_by_digest: dict[str | None, list[str]] = {}

    def binaries(self, paths: Iterable[str], search: Sequence[str]) -> list[str]:
        """Return the files that .incbin names in some sources. An assembler seeks them where it runs, and with -I."""
        found = []
        for path in paths:
            for name in self._binary_names(path):
                found += files_named(name, (os.curdir, *search), self._tracker)
        return found

    def precompiled_headers(self, source: str, includes: Sequence[Include], search: Sequence[str]) -> list[str]:
        """GCC takes NAME.gch in the place of the first header of a source."""
        if not includes or not includes[0].is_header:
            return []
        return files_named(f"{includes[0].name}.gch", (os.path.dirname(source) or os.curdir, *search), self._tracker)

    def _binary_names(self, path: str) -> list[str]:
        digest = self._tracker.digest(path)
        if digest not in self._binary_names_by_digest:
            names = _INCBIN.findall(self._tracker.read(path) or b"")
            self._binary_names_by_digest[digest] = [os.fsdecode(name) for name in names]
        return self._binary_names_by_digest[digest]
