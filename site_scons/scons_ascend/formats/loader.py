"""What the runtime's loader makes of a device image: the names that it can look up, and how it starts each.

The rules follow the public source of the runtime. A toolchain file says which of them hold in which release.
"""

from collections.abc import Iterable
from typing import NamedTuple

from scons_ascend.errors import AscendError
from scons_ascend.formats.elf import Image, Symbol
from scons_ascend.model import LoaderRules

#: The cube and vector cores per block that the loader starts for a mixed entry whose metadata gives none.
DEFAULT_RATIO = (1, 2)

# The kernel types of the metadata. `tlv.Symbol` explains them.
_AI_CORE = 1
_CUBE = 2
_VECTOR = 3
MIXED_TYPES = (4, 5)
#: The types of an entry whose other half the compiler dropped as empty.
ROLLBACKS = (6, 7)
_CORE_OF_TYPE = {_CUBE: "cube", _VECTOR: "vec", 6: "cube", 7: "vec"}
_RATIOS_OF_TYPE = {4: ((1, 2), (1, 1), (1, 0)), 5: ((2, 1), (1, 1), (0, 1))}

#: The loader finds these anywhere in a name, and tries them in this order.
MARKS = {"cube": "_mix_aic", "vec": "_mix_aiv"}
_VECTOR_MAGIC = "RT_DEV_BINARY_MAGIC_ELF_AIVEC"


class Task(NamedTuple):
    """How a chip with separate cube and vector cores starts a function."""

    #: The cube cores and the vector cores of one block.
    ratio: tuple[int, ...]
    #: Whether its cores can wait for each other.
    is_mixed: bool


class LoadedImage(NamedTuple):
    #: The task of each name that can be looked up.
    tasks: dict[str, Task]
    #: The functions whose lack of metadata made the loader ignore that of all the others.
    spoilers: list[str]


class _Half(NamedTuple):
    """One symbol, as the loader understands it."""

    name: str
    core: str
    is_mixed: bool
    ratio: tuple[int, ...]


def load(image: Image, magic: str, rules: LoaderRules, has_split_cores: bool) -> LoadedImage:
    """Raise an AscendError if the loader would refuse the image."""
    symbols = list(image.symbols)
    spoilers = []
    if rules.strict_metadata and _has_types(image, has_split_cores):
        _check_metadata(image, rules, has_split_cores)
        if len(image.described) != len(symbols):
            spoilers = [symbol.name for symbol in symbols if symbol.name not in image.described]
            symbols = list(map(_without_metadata, symbols))
    elif rules.strict_metadata:
        symbols = list(map(_without_metadata, symbols))

    halves_by_name: dict[str, list[_Half]] = {}
    for symbol in symbols:
        half = _half_of(symbol, magic, rules)
        halves_by_name.setdefault(half.name, []).append(half)
    if rules.distinct_numbers:
        _check_numbers(halves_by_name)
    return LoadedImage({name: _task_of(halves) for name, halves in halves_by_name.items()}, spoilers)


def _has_types(image: Image, has_split_cores: bool) -> bool:
    """Tell whether a strict loader finds metadata that it cares to read."""
    types = {symbol.kernel_type for symbol in image.symbols} - {None, 0}
    if has_split_cores:
        types.discard(_AI_CORE)
    return bool(types)


def _without_metadata(symbol: Symbol) -> Symbol:
    return symbol._replace(kernel_type=None, cross_core_sync=False, ratio=None)


def _check_metadata(image: Image, rules: LoaderRules, has_split_cores: bool) -> None:
    if rules.refuses_spare_metadata and len(image.described) < len(image.symbols):
        # Such a loader compares the counts first, and then reads no further.
        return
    if rules.refuses_spare_metadata and len(image.described) > len(image.symbols):
        spare = sorted(set(image.described) - {symbol.name for symbol in image.symbols})
        raise AscendError(f"it has metadata for '{spare[0]}', but no such function")
    for symbol in image.symbols:
        kernel_type = symbol.kernel_type
        if not kernel_type:
            continue
        if has_split_cores == (kernel_type == _AI_CORE):
            raise AscendError(f"'{symbol.name}' has the kernel type {kernel_type}, which is for other chips")
        allowed_ratios = _RATIOS_OF_TYPE.get(kernel_type, (None,))
        if kernel_type not in _CORE_OF_TYPE and symbol.ratio not in allowed_ratios:
            shown = ratio_text(symbol.ratio or (0, 0))
            raise AscendError(f"'{symbol.name}' has the ratio {shown}, which its kernel type {kernel_type} cannot have")


def ratio_text(ratio: tuple[int, ...]) -> str:
    cube_cores, vector_cores = ratio
    return f"{cube_cores}:{vector_cores}"


def _half_of(symbol: Symbol, magic: str, rules: LoaderRules) -> _Half:
    kernel_type = symbol.kernel_type or 0
    ratio = symbol.ratio or DEFAULT_RATIO
    name, marked_core = without_mark(symbol.name)
    if kernel_type in _CORE_OF_TYPE:
        if rules.strict_metadata and kernel_type not in ROLLBACKS:
            name = symbol.name
        return _Half(name, _CORE_OF_TYPE[kernel_type], symbol.cross_core_sync, ratio)
    if marked_core:
        return _Half(name, marked_core, True, ratio)
    if kernel_type in MIXED_TYPES:
        raise AscendError(f"'{symbol.name}' is of a mixed type, but has no {' or '.join(MARKS.values())} in its name")
    core = "vec" if magic == _VECTOR_MAGIC else "cube"
    return _Half(name, core, False, ratio)


def without_mark(symbol_name: str) -> tuple[str, str]:
    """Return the name to look up, and the core that the symbol is marked for, if any."""
    for core, mark in MARKS.items():
        before, found, after = symbol_name.rpartition(mark)
        if found:
            return before + after, core
    return symbol_name, ""


def _task_of(halves: list[_Half]) -> Task:
    first = halves[0]
    if len(halves) == 1:
        ratio = (1, 0) if first.core == "cube" else (0, 1)
        return Task(ratio, first.is_mixed)
    cores = sorted(half.core for half in halves if half.is_mixed)
    if len(halves) > 2 or cores != ["cube", "vec"]:
        raise AscendError(f"{len(halves)} of its functions go by the name '{first.name}'", fix="Rename one of them.")
    return Task(first.ratio, is_mixed=True)


def _check_numbers(names: Iterable[str]) -> None:
    names_by_number: dict[int, str] = {}
    for name in names:
        _, _, ending = name.rpartition("_")
        if not (ending.isascii() and ending.isdigit()):
            continue
        number = int(ending)
        if number in names_by_number:
            message = f"'{names_by_number[number]}' and '{name}' end in the same number"
            raise AscendError(message, fix="Rename one of them, or make them two kernels.")
        names_by_number[number] = name
