"""Loads a tiling library as opc does, and writes the layouts of an operator's tiling structs as JSON.

Usage: layouts_child.py LIBRARY OUTPUT TYPE...
"""

import ctypes
import json
import re
import sys
from pathlib import Path
from typing import Any

#: The status that says that the library does not load.
DOES_NOT_LOAD = 3
_BUFFER_SIZE = 1 << 20
#: The toolkit registers a nested struct under its name with this ending.
_NESTED_SUFFIX = "Op"


def _layout(register: ctypes.CDLL, name: str) -> Any:
    buffer = ctypes.create_string_buffer(_BUFFER_SIZE)
    if not register.AscendCPyInterfaceGetTilingDefInfo(name.encode(), buffer, ctypes.c_size_t(_BUFFER_SIZE)):
        return None
    return json.loads(buffer.value)


def _possible_names(library: str, operator_type: str) -> set[str]:
    """A struct for one key is registered as <Type>_<key>. The registry lists nothing, but the name is in the file."""
    found = re.findall(rb"%s_\d+(?=\0)" % re.escape(operator_type).encode(), Path(library).read_bytes())
    return {operator_type, *(name.decode() for name in found)}


def main(library: str, output: str, *operator_types: str) -> None:
    try:
        register = ctypes.CDLL("libregister.so")
        ctypes.CDLL(library)
    except OSError as error:
        print(error)
        sys.exit(DOES_NOT_LOAD)
    layouts = {}
    pending: list[str] = []
    for operator_type in operator_types:
        pending += _possible_names(library, operator_type)
    while pending:
        name = pending.pop()
        if name not in layouts and (layout := _layout(register, name)):
            layouts[name] = layout
            pending += [field["structType"] + _NESTED_SUFFIX for field in layout["fields"] if "structType" in field]
    Path(output).write_text(json.dumps(layouts, indent=2, sort_keys=True) + "\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
