"""Letting clangd read code that has the qualifiers ``[aicore]`` and ``[host, aicore]``, as PTO and catlass do.

A header with such a qualifier gets a copy without it. An overlay file makes clang read the copy under the header's own
name, so messages and links still lead to the header. The copy also mends two idioms of those libraries.
"""

from __future__ import annotations

import json
import os
import re
from collections.abc import Sequence
from functools import partial

from scons_ascend import NATIVE
from scons_ascend.engine.plan import Plan
from scons_ascend.files.io import digest_of
from scons_ascend.formats.cxx.qualifiers import without_qualifiers
from scons_ascend.ide.header_views import header_includes
from scons_ascend.rules.common import command_lines
from scons_ascend.rules.common.header_search import Folder, find_headers
from scons_ascend.workspace.layout import BuildLayout

#: The editor hands over the text of an open file, so no copy can serve. With these flags, a qualifier at the start of a
#: declaration is read as an empty list of attributes.
_OPEN_FILE_FLAGS = ("-fms-extensions", "-Daicore=[]", "-DSCONS_ASCEND_OPEN_QUALIFIERS", f"-I{NATIVE}/editor/open_file")
#: In the editor __gm__ stands for nothing, so this would be a second definition of the template itself.
_SPECIALISATION_ON_GM = re.compile(r"(?P<start>\b(?:struct|class)\s+\w+\s*<\s*(?:const\s+)?)__gm__\b")
#: Older copies of catlass give this pack another type than the template's own. A new clang finds that ambiguous.
_PACK_OF_OLDER_CATLASS = re.compile(r"size_t(?=\.\.\. Ns>\s*struct MakeIntegerSequenceImpl<)")


class PlainHeaders:
    """Finds the headers that need a copy, for one command line of the editor."""

    def __init__(self, plan: Plan, arguments: Sequence[str]) -> None:
        self._plan = plan
        self._tracker = plan.tracker
        self._folders = []
        for flag in ("-iquote", "-I", "-isystem"):
            for path in command_lines.values_after(arguments, flag):
                self._folders.append(Folder(path, certain=True))

    def included_by(self, source: str) -> dict[str, str]:
        """Return the text of the copy of each such header that a source may include, by the header's absolute path."""
        copies = {}
        search_key = digest_of(self._folders)
        # Most sources include the same few headers, so the answer is kept for each of those.
        for header in self._headers_named_in(source):
            find = partial(self._qualified_headers_from, header)
            for path in self._tracker.memoize(f"qualified headers {header} {search_key}", "", find):
                copies[path] = _plain(self._text_of(path))
        return copies

    def flags_to_open(self, path: str) -> list[str]:
        """Return the flags that a file needs while it is open in the editor."""
        text = self._text_of(path)
        if without_qualifiers(text) != text:
            return list(_OPEN_FILE_FLAGS)
        return []

    def _qualified_headers_from(self, first: str) -> list[str]:
        reached = {first}
        pending = [first]
        while pending:
            for header in self._headers_named_in(pending.pop()):
                if header not in reached:
                    reached.add(header)
                    pending.append(header)
        return sorted(header for header in reached if self._needs_copy(header))

    def _headers_named_in(self, path: str) -> list[str]:
        asker = os.path.join(self._plan.config.workspace.root, path)
        headers = []
        for include in header_includes(path, self._tracker):
            headers += find_headers(include, asker, self._folders, self._tracker.is_file)
        return [header for header in headers if not self._is_ascend_c(header)]

    def _is_ascend_c(self, path: str) -> bool:
        """Ascend C has thousands of headers, and has its qualifiers behind macros that the prelude defines."""
        toolkit = self._plan.config.toolkit
        if toolkit and path.startswith(f"{toolkit.root}/"):
            return not path.startswith(f"{toolkit.root}/include/")
        return path.startswith(f"{NATIVE}/")

    def _needs_copy(self, path: str) -> bool:
        def check() -> bool:
            text = self._text_of(path)
            return _plain(text) != text

        return self._tracker.memoize(f"needs a plain copy {path}", "", check)

    def _text_of(self, path: str) -> str:
        """Line endings stay as they are, since clangd finds places in a header by their offsets."""
        return (self._tracker.read(path) or b"").decode("utf-8", "surrogateescape")


def _plain(text: str) -> str:
    """Every character keeps its place."""
    text = without_qualifiers(text)
    text = _SPECIALISATION_ON_GM.sub(r"\g<start>__GM__", text)
    return _PACK_OF_OLDER_CATLASS.sub("T     ", text)


def copy_name(header: str) -> str:
    return f"{digest_of(header)[:8]}-{os.path.basename(header)}"


def overlay_text(layout: BuildLayout, headers: Sequence[str]) -> str:
    """Return the file for clang's -ivfsoverlay."""
    entries = []
    for header in sorted(headers):
        copy = f"{layout.plain_headers}/{copy_name(header)}"
        entries.append({"type": "file", "name": header, "external-contents": copy})
    return (
        json.dumps({"version": 0, "use-external-names": False, "roots": entries}, indent=1, ensure_ascii=False) + "\n"
    )
