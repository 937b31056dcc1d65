"""The files that a compiler reads and leaves out of its depfile: its assembler's, and GCC's precompiled headers."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Sequence
from itertools import pairwise

from scons_ascend import NATIVE
from scons_ascend.engine.deps.lookups import Trace
from scons_ascend.files.portable_paths import PortablePaths
from scons_ascend.files.tracker import FileTracker
from scons_ascend.formats.cxx.includes import Include

#: In C and C++, the directive stands in a string, where its own quotes are escaped.
_ASSEMBLER_READ = re.compile(rb'\.(incbin|include)\s*\\?"([^"\\\n]+)')


def follow_precompiled_header(trace: Trace, source: str, includes: Sequence[Include]) -> None:
    """GCC takes NAME.gch in the place of the first header of a source."""
    if includes and includes[0].is_header:
        first = includes[0]
        trace.follow_unlisted(os.path.dirname(source), first._replace(name=f"{first.name}.gch"))


def follow_precompiled_flag(trace: Trace, arguments: Sequence[str], roots: PortablePaths) -> None:
    """The first header may also be one that -include names. Nobody else precompiles the build's own headers."""
    own_folders = (f"{NATIVE}/", f"{roots.folders['build']}/")
    for flag, name in pairwise(arguments):
        if flag != "-include" or name.startswith(own_folders):
            continue
        folder = os.curdir
        if os.path.isabs(name):
            folder, name = os.path.split(name)
        trace.follow_unlisted(folder, Include(f"{name}.gch"))


class AssemblerReads:
    """The files that .incbin and .include name. An assembler seeks them where it runs, and with -I."""

    def __init__(self, tracker: FileTracker) -> None:
        self._tracker = tracker
        self._directives_by_digest: dict[str | None, list[Include]] = {}

    def follow(self, trace: Trace, paths: Iterable[str]) -> None:
        pending = list(paths)
        seen = set(pending)
        while pending:
            for directive in self._directives(pending.pop()):
                files = trace.follow_unlisted(os.curdir, directive)
                if not directive.is_data:
                    pending += set(files) - seen
                    seen.update(files)

    def _directives(self, path: str) -> list[Include]:
        digest = self._tracker.digest(path)
        if digest not in self._directives_by_digest:
            matches = _ASSEMBLER_READ.findall(self._tracker.read(path) or b"")
            directives = [Include(os.fsdecode(name), is_data=word == b"incbin") for word, name in matches]
            self._directives_by_digest[digest] = directives
        return self._directives_by_digest[digest]
