"""Finding the calls in a file that work only in some builds: printing, asserts, and waiting for other cores."""

from __future__ import annotations

import re
from collections.abc import Iterable

from scons_ascend.formats.cxx.lexer import Source

PRINTING = ("printf", "PRINTF", "DumpTensor", "DumpAccChkPoint")
#: In a file that also has host code, a bare printf may be the host's.
PRINTING_ON_DEVICE = ("AscendC::printf", "AscendC::PRINTF", "DumpTensor", "DumpAccChkPoint")
BUFFER_START = "InitDump"
ASSERTING = ("assert", "ascendc_assert")
#: These wait in hardware. SyncAll does so only when it has no arguments.
HARDWARE_WAITS = ("SyncAll", "CrossCoreSetFlag", "CrossCoreWaitFlag", "ffts_cross_core_sync", "wait_flag_dev")
MATMUL_START = "REGIST_MATMUL_OBJ"
WORKSPACE_CLEARING = "clearWorkspace"

_NAMES = (*PRINTING, BUFFER_START, *ASSERTING, *HARDWARE_WAITS, MATMUL_START, WORKSPACE_CLEARING)


def notable_calls(source: Source, wanted: Iterable[str] = _NAMES) -> dict[str, int]:
    """Return the line of the first call of each wanted name. Calls under an #if are left out."""
    names = [name for name in wanted if name in source.code]
    if not names:
        return {}
    call = re.compile(rf"\b(?P<name>{'|'.join(names)})\s*(<[^;()]*>\s*)?\(\s*(?P<no_arguments>\))?")
    conditional = _conditional_parts(source)
    lines: dict[str, int] = {}
    for match in call.finditer(source.statements):
        waits_in_software = match["name"] == "SyncAll" and not match["no_arguments"]
        if not waits_in_software and not any(match.start() in part for part in conditional):
            lines.setdefault(match["name"], source.line(match.start()))
    return lines


def _conditional_parts(source: Source) -> list[range]:
    """Return the offsets between each #if and its #endif. An include guard does not count."""
    directives = source.directives
    if [directive.name for directive in directives[:2]] == ["ifndef", "define"]:
        directives = directives[2:]
    parts = []
    starts = []
    for directive in directives:
        if directive.name.startswith("if"):
            starts.append(directive.start)
        elif directive.name == "endif" and starts:
            parts.append(range(starts.pop(), directive.start))
    return parts
