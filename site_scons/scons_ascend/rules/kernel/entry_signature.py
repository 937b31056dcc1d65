"""The name and the parameters of the function that is launched for an entry."""

from __future__ import annotations

from scons_ascend.formats.cxx import parameter_types
from scons_ascend.formats.cxx.declarations import Entry, Parameter
from scons_ascend.formats.kernel_json import JsonParameter
from scons_ascend.rules.kernel.kernel_pass import WrapperFeatures

FFTS_PARAMETER = Parameter("__gm__ uint8_t*", "scons_ascend_ffts", supplied="ffts")
DUMP_PARAMETER = Parameter("__gm__ uint8_t*", "scons_ascend_dump", supplied="dump")


def function_name(entry: Entry, tiling_key: int | None, wrapper: WrapperFeatures | None) -> str:
    """Only a wrapper can give each tiling key a function."""
    if tiling_key is None or wrapper is None:
        return entry.name
    return f"{entry.name}_{tiling_key}{wrapper.after_key}"


def launched_parameters(entry: Entry, wrapper: WrapperFeatures | None) -> tuple[JsonParameter, ...]:
    """Return the entry's own parameters, and those that its wrapper adds."""
    parameters = list(entry.parameters)
    if wrapper and wrapper.ffts:
        parameters.insert(0, FFTS_PARAMETER)
    if wrapper and wrapper.dump:
        parameters.append(DUMP_PARAMETER)
    return tuple(map(parameter_types.describe, parameters))


def layout_section(function: str) -> str:
    """Name the section in which a wrapper records the sizes of parameters that only the compiler knows."""
    return f".scons_ascend.layout.{function}"


def unsized_parameters(entry: Entry) -> list[Parameter]:
    """Return the parameters whose size only the compiler knows."""
    return [parameter for parameter in entry.parameters if not parameter_types.is_known(parameter)]
