"""Completing an entry's parameters from what the compiler recorded in the image."""

import struct
from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

from scons_ascend.formats.elf import Symbol
from scons_ascend.formats.kernel_json import JsonParameter, with_offsets

#: The order of Kind in native/layout.h.
_PARAMETER_KINDS = ("struct", "pointer", "int", "uint", "float", "bool")
#: One parameter in a wrapper's layout section: its kind, its size and its alignment.
_LAYOUT_ROW = struct.Struct("<3I")


class _Measurement(NamedTuple):
    kind: str
    size: int
    align: int


def completed_parameters(
    declared: Sequence[JsonParameter] | None, layout: bytes, symbol: Symbol
) -> tuple[JsonParameter, ...] | None:
    """Fill in the sizes that the source does not tell, and place the parameters by the kernel ABI.

    The sizes come from ``layout``, which is the wrapper's layout section, or else from the symbol's metadata.
    """
    slots = symbol.parameters
    if declared is None:
        if slots is None:
            return None
        declared = [JsonParameter(name=f"arg{index}") for index in range(len(slots))]

    # The layout section has a row for each parameter of unknown size, in their order.
    measurements = _measurements(layout)
    parameters = []
    for index, parameter in enumerate(declared):
        if parameter.size is None and measurements:
            row = measurements.popleft()
            parameter = parameter._replace(kind=row.kind, size=row.size, align=row.align)
        elif parameter.size is None and slots and len(slots) == len(declared):
            slot = slots[index]
            kind = "pointer" if slot.kind == "pointer" else "unknown"
            parameter = parameter._replace(kind=kind, size=slot.size, align=slot.align)
        parameters.append(parameter)
    return with_offsets(parameters)


def _measurements(layout: bytes) -> deque[_Measurement]:
    whole_rows = len(layout) // _LAYOUT_ROW.size
    rows: deque[_Measurement] = deque()
    for kind_number, size, align in _LAYOUT_ROW.iter_unpack(layout[: whole_rows * _LAYOUT_ROW.size]):
        rows.append(_Measurement(_PARAMETER_KINDS[kind_number], size, align))
    return rows
