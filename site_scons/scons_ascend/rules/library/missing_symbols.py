"""Finding the symbols that a shared library or a module needs, and that nothing will provide when it is loaded.

The linker lets these pass, so without this they would show only at import.
"""

from __future__ import annotations

import ctypes
import os
import re
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from scons_ascend.errors import diagnostic
from scons_ascend.formats.elf_tables import ElfFile, open_elf
from scons_ascend.rules.common.symbol_names import demangled

_SYMBOLS_SHOWN = 10
#: The program that loads a sanitized library brings these.
_SANITIZER_SYMBOL = re.compile(r"__(?:[amtl]san|ubsan|sanitizer)_")
_LAST_NAME = re.compile(r"(?:aclrtlaunch_)?(?P<name>\w+)(?:\[\w+:\w+\])?\s*(?:[<(]|$)")


class LeftOutCode(NamedTuple):
    """Sources that another SoC or other options would bring into a link."""

    #: It continues a sentence about one of the files, as in "belongs to 'fast', which is skipped".
    reason: str
    files: tuple[str, ...]


def missing_symbols_warning(output: str, folders: Sequence[str], left_out: Sequence[LeftOutCode]) -> str:
    """Return an empty text if nothing is missing. ``folders`` are where the libraries of the link are."""
    try:
        symbols = _missing_symbols(open_elf(output), folders)
    except ValueError:
        # This is no ELF file of a kind that we read, such as one for 32 bits.
        return ""
    if not symbols:
        return ""
    names = demangled("\n".join(symbols)).splitlines()
    shown = ", ".join(names[:_SYMBOLS_SHOWN])
    if len(names) > _SYMBOLS_SHOWN:
        shown += f" and {len(names) - _SYMBOLS_SHOWN} more"
    message = f"{os.path.basename(output)} will not load by itself: no library of its link provides {shown}"
    fix = _causes(names, left_out) or ["Add the source that defines it, or its library to 'libraries' or 'link_flags'."]
    fix.append("If the program that loads it provides that, add -Wl,-z,undefs to 'link_flags'.")
    return diagnostic("warning", message, fix="\n".join(fix)) + "\n"


def _missing_symbols(library: ElfFile, folders: Sequence[str]) -> list[str]:
    missing = {name for name in library.unbound_references() if not _is_provided_by_the_process(name)}
    direct = library.needed_libraries()
    seen = set(direct)
    pending = deque(direct)
    while missing and pending:
        name = pending.popleft()
        needed = _find_library(name, folders)
        if needed is None:
            if name in direct:
                # It may provide any of them.
                return []
            continue
        missing -= needed.dynamic_definitions()
        pending += [further for further in needed.needed_libraries() if further not in seen]
        seen.update(pending)
    return sorted(missing)


def _is_provided_by_the_process(symbol: str) -> bool:
    if symbol.startswith(("Py", "_Py")):
        return hasattr(ctypes.pythonapi, symbol)
    return bool(_SANITIZER_SYMBOL.match(symbol))


def _find_library(name: str, folders: Sequence[str]) -> ElfFile | None:
    for folder in (*folders, os.curdir):
        with suppress(OSError, ValueError):
            return open_elf(os.path.join(folder, name))
    return None


def _causes(names: Sequence[str], left_out: Sequence[LeftOutCode]) -> list[str]:
    """Name the left-out files whose text has one of the symbols' names."""
    words = {match["name"] for match in map(_LAST_NAME.search, names) if match}
    causes = []
    for code in left_out:
        for file in code.files:
            with suppress(OSError):
                if found := words.intersection(re.findall(r"\w+", Path(file).read_text("utf-8", "replace"))):
                    causes.append(f"{min(found)} is in {file}, which {code.reason}.")
    return causes
