"""A quick read of a source and the project headers that it might include, without running anything.

It follows every #include, whatever the conditions, so it sees at least what the compiler will. Most kernels turn out
to be plain, and are compiled with no preprocessor run ahead of the passes.
"""

from __future__ import annotations

import itertools
import os
import re
from collections.abc import Sequence
from typing import NamedTuple

from scons_ascend.files.tracker import FileTracker
from scons_ascend.formats.cxx.declarations import SYNCHRONISES, KernelDeclarations, read_source, without_noise

_INCLUDE = re.compile(r'^[ \t]*#[ \t]*include(?:_next)?[ \t]*(?:"([^"\n]+)"|<([^>\n]+)>|(\w))', re.MULTILINE)
_SIGNS = re.compile(rf"KERNEL_TASK_TYPE|TILING_KEY_|\b__(?:vector|cube|mix)__\b|set_ffts_base_addr|{SYNCHRONISES}")
#: An entry whose head has a condition in it, or whose body may be for another generation's chips alone.
_CONDITIONAL_ENTRY = re.compile(r"__global__[^{;]*(?:#|\{\s*#[ \t]*if.*\b__(?:CCE_AICORE|NPU_ARCH)__\b)")
_GUARD = re.compile(r"^[ \t]*#[ \t]*(?:if|elif)(?:\\\n|[^\n])*", re.MULTILINE)


class FilePrescan(NamedTuple):
    #: Each name, and whether it is in quotes.
    includes: tuple[tuple[str, bool], ...]
    has_computed_include: bool
    has_signs: bool
    entry_keywords: int
    #: The first line at which each __MACRO__ is tested.
    guards: dict[str, int]


class Prescan(NamedTuple):
    files: dict[str, FilePrescan]
    #: The base name of everything that is included, found or not.
    names: set[str]
    #: The source's entries, or None if only the preprocessor can tell.
    plain: KernelDeclarations | None

    @property
    def may_test_the_core(self) -> bool:
        return any(file.guards or file.has_computed_include for file in self.files.values())


def text_of(path: str, tracker: FileTracker) -> str:
    return (tracker.read(path) or b"").decode("utf-8-sig", "surrogateescape").replace("\r\n", "\n")


def prescan(source: str, search: Sequence[str], arguments: Sequence[str], tracker: FileTracker) -> Prescan:
    """``search`` has the project's include folders, and ``arguments`` the user's defines and flags."""
    forced = [after for flag, after in itertools.pairwise(arguments) if flag in ("-include", "-imacros")]
    text = text_of(source, tracker)
    files = {source: _skim_text(text)}
    queue = [("", name, True) for name in forced]
    queue += [(os.path.dirname(source), *include) for include in files[source].includes]
    for folder, name, quoted in queue:
        paths = (os.path.normpath(os.path.join(start, name)) for start in ([folder] if quoted else []) + [*search])
        path = next(filter(tracker.is_file, paths), None)
        if path and path not in files:
            files[path] = _skim_header(path, tracker)
            queue += [(os.path.dirname(path), *include) for include in files[path].includes]
    found = read_source(text, source)
    names = {entry.name for entry in found.entries}
    is_plain = (
        not any(file.has_signs or file.has_computed_include for file in files.values())
        and sum(file.entry_keywords for file in files.values()) == len(names)
        and not any(_SIGNS.search(word) or "__global__" in word or word[:1] == "@" for word in arguments)
        and names.isdisjoint(
            re.findall(r"#[ \t]*define[ \t]+(\w+)", text) + re.findall(r"-D(\w+)", " ".join(arguments))
        )
        and not _CONDITIONAL_ENTRY.search(without_noise(text))
    )
    return Prescan(files, {os.path.basename(name) for _, name, _ in queue}, found if is_plain else None)


def _skim_header(path: str, tracker: FileTracker) -> FilePrescan:
    return tracker.memoize(f"skim {path}", "", lambda: _skim_text(text_of(path, tracker)))


def _skim_text(text: str) -> FilePrescan:
    includes = _INCLUDE.findall(text)
    code = without_noise(text)
    guards: dict[str, int] = {}
    for match in _GUARD.finditer(code):
        for macro in re.findall(r"\b__\w+__\b", match[0]):
            if macro not in guards:
                guards[macro] = code.count("\n", 0, match.start()) + 1
    return FilePrescan(
        includes=tuple((quoted or angled, bool(quoted)) for quoted, angled, computed in includes if not computed),
        has_computed_include=any(computed for _, _, computed in includes),
        has_signs=_SIGNS.search(code) is not None,
        entry_keywords=len(re.findall(r"\b(?:__global__|cce_kernel)\b", code)),
        guards=guards,
    )
