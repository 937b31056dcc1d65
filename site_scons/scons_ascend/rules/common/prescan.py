"""A quick read of a source and the project headers that it might include, without running anything.

It follows every #include, whatever the conditions, so it sees at least what the compiler will. Most kernels turn out
to be plain, and are compiled with no preprocessor run ahead of the passes.
"""

import itertools
import os
import re
from collections import deque
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from scons_ascend.files.tracker import FileTracker
from scons_ascend.formats.cxx.calls import notable_calls
from scons_ascend.formats.cxx.declarations import SYNCHRONISING_NAMES, KernelDeclarations, declarations_in
from scons_ascend.formats.cxx.includes import Include, defines_in, includes_in
from scons_ascend.formats.cxx.kernel_functions import ENTRY_KEYWORD, TYPE_KEYWORDS
from scons_ascend.formats.cxx.lexer import Source, has_word
from scons_ascend.rules.common.header_search import Folder, find_headers

_ENTRY_START = re.compile(r"__global__(?P<head>[^{;]*)(?P<first_condition>\{\s*#[ \t]*if.*)?")
_TILING_MACRO = "GET_TILING_DATA"
_TEMPLATE_KEYS_MACRO = "ASCENDC_TPL_ARGS_SEL"
_SPECIAL_TEXTS = ("KERNEL_TASK_TYPE", "TILING_KEY_", "REGISTER_TILING_", "set_ffts_base_addr", _TEMPLATE_KEYS_MACRO)


class FilePrescan(NamedTuple):
    #: The includes of headers whose names are known.
    includes: tuple[Include, ...]
    has_computed_include: bool
    #: Whether the file has a word that bears on a kernel's type, its tiling keys or its wrapper.
    has_special_words: bool
    entry_keywords: int
    #: The first line at which each __MACRO__ is tested.
    guards: dict[str, int]
    #: The first line of each call that works only in some builds.
    calls: dict[str, int]
    #: Whether it uses GET_TILING_DATA or a relative, and whether it defines one itself.
    reads_tiling: bool
    defines_tiling_macro: bool
    selects_template_keys: bool


class Prescan(NamedTuple):
    files: dict[str, FilePrescan]
    #: The base name of everything that is included, found or not.
    names: set[str]
    #: The source's entries, or None if only the preprocessor can tell.
    plain: KernelDeclarations | None

    @property
    def may_test_the_core(self) -> bool:
        return any(file.guards or file.has_computed_include for file in self.files.values())

    @property
    def lacks_tiling_macros(self) -> bool:
        files = self.files.values()
        return any(file.reads_tiling for file in files) and not any(file.defines_tiling_macro for file in files)

    @property
    def selects_template_keys(self) -> bool:
        return any(file.selects_template_keys for file in self.files.values())


def text_of(path: str, tracker: FileTracker) -> str:
    return (tracker.read(path) or b"").decode("utf-8-sig", "surrogateescape").replace("\r\n", "\n")


def prescan(source: str, search: Sequence[str], arguments: Sequence[str], tracker: FileTracker) -> Prescan:
    """``search`` has the project's include folders, and ``arguments`` the user's defines and flags."""
    main = Source.from_file(text_of(source, tracker), source)
    files = {source: _prescan_file(main)}
    folders = [Folder(path, certain=True) for path in search]
    names = set()

    pending = deque(("", include) for include in _forced_includes(arguments))
    pending.extend((source, include) for include in files[source].includes)
    while pending:
        includer, include = pending.popleft()
        names.add(os.path.basename(include.name))
        for header in find_headers(include, includer, folders, tracker.is_file):
            if header not in files:
                files[header] = _prescan_header(header, tracker)
                pending.extend((header, inner) for inner in files[header].includes)

    return Prescan(files, names, _plain_declarations(main, list(files.values()), arguments))


def _forced_includes(arguments: Sequence[str]) -> list[Include]:
    includes = []
    for flag, value in itertools.pairwise(arguments):
        if flag in ("-include", "-imacros"):
            includes.append(Include(value))
    return includes


def _prescan_header(path: str, tracker: FileTracker) -> FilePrescan:
    return tracker.memoize(f"prescan {path}", "", lambda: _prescan_file(Source.from_file(text_of(path, tracker))))


def _prescan_file(source: Source) -> FilePrescan:
    headers = []
    has_computed_include = False
    for include in includes_in(source):
        if include.is_header:
            headers.append(include)
        elif include.macro and not include.is_test and not include.is_data:
            has_computed_include = True
    reads_tiling = _TILING_MACRO in source.code
    return FilePrescan(
        includes=tuple(headers),
        has_computed_include=has_computed_include,
        has_special_words=_has_special_words(source.code),
        entry_keywords=len(ENTRY_KEYWORD.findall(source.code)),
        guards=_tested_macros(source),
        calls=notable_calls(source),
        reads_tiling=reads_tiling,
        defines_tiling_macro=reads_tiling and any(each.name.startswith(_TILING_MACRO) for each in defines_in(source)),
        selects_template_keys=_TEMPLATE_KEYS_MACRO in source.code,
    )


def _has_special_words(code: str) -> bool:
    if any(text in code for text in _SPECIAL_TEXTS):
        return True
    return has_word(code, (*TYPE_KEYWORDS, *SYNCHRONISING_NAMES))


def _tested_macros(source: Source) -> dict[str, int]:
    lines: dict[str, int] = {}
    for directive in source.directives:
        if directive.name.startswith(("if", "elif")):
            for macro in re.findall(r"\b__\w+__\b", source.code[directive.argument_start : directive.end]):
                lines.setdefault(macro, source.line(directive.start))
    return lines


def _plain_declarations(
    main: Source, files: Sequence[FilePrescan], arguments: Sequence[str]
) -> KernelDeclarations | None:
    """Return what the source declares, unless the preprocessor might come to another result."""
    if any(file.has_special_words or file.has_computed_include for file in files):
        return None
    if any(map(_may_declare_something, arguments)) or _has_conditional_entry(main):
        return None
    found = declarations_in(main)
    entry_names = {entry.name for entry in found.entries}
    # A keyword that is left over belongs to a macro, a prototype or an entry in a header.
    if sum(file.entry_keywords for file in files) != len(entry_names):
        return None
    if not entry_names.isdisjoint(_macro_names(main, arguments)):
        return None
    return found


def _may_declare_something(argument: str) -> bool:
    is_response_file = argument.startswith("@")
    return is_response_file or "__global__" in argument or _has_special_words(argument)


def _has_conditional_entry(source: Source) -> bool:
    """Tell whether an entry has a directive in its head, or a body that may be for other chips alone."""
    for match in _ENTRY_START.finditer(source.code):
        condition = match["first_condition"] or ""
        if "#" in match["head"] or "__CCE_AICORE__" in condition or "__NPU_ARCH__" in condition:
            return True
    return False


def _macro_names(source: Source, arguments: Iterable[str]) -> list[str]:
    in_source = [define.name for define in defines_in(source)]
    return in_source + re.findall(r"-D(\w+)", " ".join(arguments))
