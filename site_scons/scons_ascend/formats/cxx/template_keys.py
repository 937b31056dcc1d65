"""Template tiling keys: a key packs the template arguments of a kernel's entry.

A source declares the arguments with ASCENDC_TPL_ARGS_DECL, and selects the combinations to build with ASCENDC_TPL_SEL.
In a scan those macros leave lists such as ``@@ASCENDC_TPL_BOOL_SEL_fast@@ = {0, 1}``, which are read here.
"""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from scons_ascend.errors import AscendError, Position
from scons_ascend.formats.cxx.constants import constant_value
from scons_ascend.formats.cxx.lexer import Source
from scons_ascend.formats.tensor_types import ELEMENT_TYPES, FORMATS

KEY_BITS = 64

_KINDS = "DTYPE|DATATYPE|FORMAT|UINT|BOOL|SHARED_KERNEL_TYPE|KERNEL_TYPE|TILING_STRUCT"
_SELECTION_START = r"@@\s*\{"
_LIST_NAME = rf"@@\s*ASCENDC_TPL_(?P<kind>{_KINDS})_(?P<use>DECL|SEL)_?(?P<name>[^@]*)@@"
_LIST_ITEMS = r"\s*=\s*\{(?P<items>[^{}]*)\}"
_MARK = f"{_SELECTION_START}|{_LIST_NAME}{_LIST_ITEMS}"
_FIXED_BITS = {"DTYPE": 8, "DATATYPE": 8, "FORMAT": 8, "SHARED_KERNEL_TYPE": 8, "BOOL": 1}
#: The values of ASCENDC_TPL_UI_RANGE, ASCENDC_TPL_UI_LIST and ASCENDC_TPL_UI_MIX.
_RANGES, _LIST, _RANGES_AND_LIST = 0, 1, 2
#: What ASCENDC_TPL_OUTPUT(0) and ASCENDC_TPL_INPUT(0) stand for.
_FIRST_OUTPUT, _FIRST_INPUT = 900_000_000, 100_000_000
_KERNEL_TYPES = {0: "aiv_only", 1: "aic_only", 4: "mix_aiv_1_0", 5: "mix_aic_1_0", 6: "mix_aic_1_1", 7: "mix_aic_1_2"}
_NAMED_VALUES = {
    **{f"C_{each.macro}": each.number for each in ELEMENT_TYPES.values()},
    **{f"C_FORMAT_{name}": number for name, number in FORMATS.items()},
}


class Field(NamedTuple):
    """A template parameter."""

    name: str
    #: The word in its macro, such as UINT.
    kind: str
    bits: int
    values: tuple[int, ...]
    #: The tensor whose type or format it is, such as "input0". It is empty if the declaration names none.
    tensor: str = ""


class TensorCondition(NamedTuple):
    """A key is of use only where a tensor has this type or format."""

    #: Such as "input0" or "output1".
    tensor: str
    #: "dtype" or "format".
    aspect: str
    number: int


class TemplateKey(NamedTuple):
    key: int
    #: The C++ text of each template argument.
    arguments: tuple[str, ...]
    at: Position
    #: These two are empty unless the selection chooses them.
    kernel_type: str = ""
    tiling_struct: str = ""
    conditions: tuple[TensorCondition, ...] = ()


class _List(NamedTuple):
    kind: str
    name: str
    items: str
    at: Position

    def error(self, problem: str, fix: str = "") -> AscendError:
        return AscendError(f"the template argument '{self.name}' {problem}", self.at, fix)


def encode(fields: Sequence[Field], values: Sequence[int]) -> int:
    """The first field takes the lowest bits. A UINT holds the index of its value, and any other the value."""
    key = 0
    used_bits = 0
    for field, value in zip(fields, values, strict=True):
        code = field.values.index(value) if field.kind == "UINT" else value
        key |= code << used_bits
        used_bits += field.bits
    return key


def template_keys_in(source: Source) -> tuple[TemplateKey, ...]:
    """Return the selected keys of a preprocessed source, in the order of their selection."""
    if "@@" not in source.statements:
        return ()
    declarations, selections = _lists_in(source)
    fields = [_declared_field(each) for each in declarations]
    if (total := sum(field.bits for field in fields)) > KEY_BITS:
        message = f"the template arguments take {total} bits, and a tiling key has {KEY_BITS}"
        raise AscendError(message, declarations[0].at, "Declare fewer or narrower arguments.")

    keys: dict[int, TemplateKey] = {}
    for selection in filter(None, selections):
        for key in _selected_keys(fields, selection):
            if key.key in keys:
                message = f"the template arguments <{', '.join(key.arguments)}> are selected twice"
                raise AscendError(message, key.at, "Let each combination be in one ASCENDC_TPL_ARGS_SEL.")
            keys[key.key] = key
    return tuple(keys.values())


def _lists_in(source: Source) -> tuple[list[_List], list[list[_List]]]:
    """Return the lists of the declaration, and those of each selection."""
    declarations = []
    selections: list[list[_List]] = []
    for mark in re.finditer(_MARK, source.statements):
        if not mark["kind"]:
            selections.append([])
            continue
        # The preprocessor may have broken a name with a namespace into several lines.
        name = " ".join(mark["name"].split())
        found = _List(mark["kind"], name, mark["items"], source.position(mark.start()))
        if mark["use"] == "DECL":
            declarations.append(found)
        elif selections:
            selections[-1].append(found)
    return declarations, selections


def _declared_field(declaration: _List) -> Field:
    numbers = _numbers(declaration)
    tensor = ""
    if declaration.kind == "UINT":
        bits, *words = numbers
        values = _written_out(declaration, words)
        largest_code = len(values) - 1
    else:
        bits = _FIXED_BITS.get(declaration.kind, 0)
        values = [number for number in numbers if number < _FIRST_INPUT]
        largest_code = max(values, default=0)
        for number in numbers:
            tensor = tensor or _tensor_named_by(number)
    if len(set(values)) < len(values):
        raise declaration.error("lists a value twice")
    if largest_code.bit_length() > bits:
        raise declaration.error(f"has values that do not fit in its {bits} bits")
    return Field(declaration.name, declaration.kind, bits, tuple(values), tensor)


def _tensor_named_by(number: int) -> str:
    if number >= _FIRST_OUTPUT:
        return f"output{number - _FIRST_OUTPUT}"
    if number >= _FIRST_INPUT:
        return f"input{number - _FIRST_INPUT}"
    return ""


def _numbers(found: _List) -> list[int]:
    numbers = []
    for item in filter(None, map(str.strip, found.items.split(","))):
        number = _NAMED_VALUES.get(item, constant_value(item))
        if number is None or number < 0:
            fix = "Use a number or a macro for one. Types and formats are named like C_DT_FLOAT and C_FORMAT_ND."
            raise found.error(f"has the value '{item}', which is no number after preprocessing", fix)
        numbers.append(number)
    if not numbers:
        raise found.error("has no values")
    return numbers


def _written_out(found: _List, words: Sequence[int]) -> list[int]:
    """Return the values of a UINT. ``words`` starts with the form in which they are given."""
    if len(words) < 2 or words[0] not in (_RANGES, _LIST, _RANGES_AND_LIST):
        raise found.error("needs ASCENDC_TPL_UI_LIST, _UI_RANGE or _UI_MIX, and then its values")
    form, *rest = words
    if form == _LIST:
        return rest
    range_count, *rest = rest
    ends, single_values = rest[: 2 * range_count], rest[2 * range_count :]
    if len(ends) < 2 * range_count or (single_values and form == _RANGES):
        raise found.error(f"announces {range_count} ranges, but {len(rest)} numbers follow")
    values: list[int] = []
    for first, last in zip(ends[::2], ends[1::2], strict=True):
        values += range(first, last + 1)
    return values + single_values


def _selected_keys(fields: Sequence[Field], selection: Sequence[_List]) -> Iterator[TemplateKey]:
    start = TemplateKey(key=0, arguments=(), at=selection[0].at)
    lists_by_name = {}
    for found in selection:
        if found.kind == "TILING_STRUCT":
            start = start._replace(tiling_struct=found.name)
        elif found.kind == "KERNEL_TYPE":
            start = start._replace(kernel_type=_kernel_type(_numbers(found)[0], found.at))
        elif any(field.name == found.name and field.kind == found.kind for field in fields):
            lists_by_name[found.name] = found
        else:
            raise found.error(f"is selected as {found.kind}, but ASCENDC_TPL_ARGS_DECL does not declare it so")

    choices = []
    for field in fields:
        if field.name not in lists_by_name:
            raise AscendError(f"this selection leaves out the template argument '{field.name}'", start.at)
        choices.append(_selected_values(field, lists_by_name[field.name]))
    for values in itertools.product(*choices):
        yield _with_values(start, fields, values)


def _selected_values(field: Field, found: _List) -> list[int]:
    values = _numbers(found)
    if field.kind == "UINT":
        values = _written_out(found, values)
    for value in values:
        if value not in field.values:
            raise found.error(f"is selected with the value {value}, which its declaration does not list")
    return values


def _with_values(start: TemplateKey, fields: Sequence[Field], values: Sequence[int]) -> TemplateKey:
    arguments = []
    conditions = []
    kernel_type = start.kernel_type
    for field, value in zip(fields, values, strict=True):
        arguments.append(f"TypeFromId<{value}>::type" if field.kind == "DATATYPE" else str(value))
        if field.kind == "SHARED_KERNEL_TYPE":
            kernel_type = _kernel_type(value, start.at)
        if field.tensor and field.kind in ("DATATYPE", "FORMAT"):
            aspect = "dtype" if field.kind == "DATATYPE" else "format"
            conditions.append(TensorCondition(field.tensor, aspect, value))
    key = encode(fields, values)
    return start._replace(key=key, arguments=tuple(arguments), kernel_type=kernel_type, conditions=tuple(conditions))


def _kernel_type(number: int, at: Position) -> str:
    if number not in _KERNEL_TYPES:
        fix = f"Use one of: {', '.join(f'ASCENDC_TPL_{name.upper()}' for name in _KERNEL_TYPES.values())}."
        raise AscendError(f"{number} is no kernel type that a selection can have", at, fix)
    return _KERNEL_TYPES[number]
