"""The keys of an entry that is a template. The stand-in knows BOOL, DTYPE and UINT fields."""

import itertools
import re

from .request import CompileError

FIELD = re.compile(r"@@ASCENDC_TPL_(BOOL|DTYPE|UINT)_(?:DECL|SEL)_(\w+)@@\s*=\s*\{([^}]*)\}")
FIXED_WIDTHS = {"BOOL": 1, "DTYPE": 8}
LIST_FORM = 1


def template_arguments(text):
    """Return the template's arguments by key. The result is empty if the text declares none."""
    declaration = re.search(r"@@ASCENDC_TPL_ARGS_DECL_\w+@@([^;]*)", text)
    selections = re.search(r"@@ASCENDC_TPL_LISTS@@([^;]*)", text)
    if not (declaration and selections):
        return {}
    if unknown := re.search(r"(?<!@)\bASCENDC_TPL_\w+", declaration[1] + selections[1]):
        raise CompileError(f"the stand-in does not know {unknown[0]}")
    fields = FIELD.findall(declaration[1])
    arguments_by_key = {}
    for selection in selections[1].split("@@{")[1:]:
        chosen = {name: values_of(kind, numbers_in(words)) for kind, name, words in FIELD.findall(selection)}
        for arguments in itertools.product(*(chosen[name] for _, name, _ in fields)):
            key = str(key_of(fields, arguments))
            if key in arguments_by_key:
                raise CompileError(f"the tiling key {key} is selected twice")
            arguments_by_key[key] = arguments
    return arguments_by_key


def numbers_in(words):
    return [int(word) for word in words.split(",")]


def values_of(kind, numbers):
    """For UINT, the numbers are a form and then a list, or a form, a count of ranges, their ends and a list."""
    if kind != "UINT":
        return numbers
    form, *rest = numbers
    if form == LIST_FORM:
        return rest
    range_count, *rest = rest
    values = []
    for _ in range(range_count):
        first, last, *rest = rest
        values += range(first, last + 1)
    return values + rest


def key_of(fields, arguments):
    """The first field takes the lowest bits. A UINT field holds the index of its value."""
    key = 0
    used_bits = 0
    for (kind, _, words), value in zip(fields, arguments, strict=True):
        if kind == "UINT":
            width, *numbers = numbers_in(words)
            code = values_of(kind, numbers).index(value)
        else:
            width = FIXED_WIDTHS[kind]
            code = value
        key |= code << used_bits
        used_bits += width
    return key
