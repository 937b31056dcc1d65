"""The structs that a kernel registers with REGISTER_TILING_DEFAULT and REGISTER_TILING_FOR_TILINGKEY."""

from __future__ import annotations

import re
from typing import NamedTuple

from scons_ascend.formats.cxx.lexer import Source

#: What those macros leave in a scan starts with this word.
_MARK = "__enable_custom_tiling"
_REGISTRATION = rf'\b{_MARK}\s(?P<struct>[^=;]*)=\s*(?P<condition>default|"+)'


class RegisteredStruct(NamedTuple):
    name: str
    #: A condition for the preprocessor, such as "TILING_KEY_VAR == 1". It is empty for the default.
    condition: str = ""


def registered_structs_in(source: Source) -> tuple[RegisteredStruct, ...]:
    if _MARK not in source.statements:
        return ()
    found = []
    for match in re.finditer(_REGISTRATION, source.statements):
        condition = ""
        if match["condition"] != "default":
            condition = source.with_literals(match["condition"], match.start("condition")).strip('"')
        found.append(RegisteredStruct(" ".join(match["struct"].split()), condition))
    return tuple(dict.fromkeys(found))
