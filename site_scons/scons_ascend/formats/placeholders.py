"""Filling the {placeholders} of a toolchain file. Values are inserted once and never read again as templates."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence

Values = Mapping[str, str | Sequence[str]]

_PLACEHOLDER = re.compile(r"\{(?P<name>[\w.+-]+)\}")


def fill_text(template: str, values: Values) -> str:
    """Replace each placeholder whose value is a string. Any other brace is text."""
    if "{" not in template:
        return template

    def replacement(placeholder: re.Match[str]) -> str:
        value = values.get(placeholder["name"])
        if isinstance(value, str):
            return value
        return placeholder.group()

    return _PLACEHOLDER.sub(replacement, template)


def fill(templates: Iterable[str], values: Values) -> list[str]:
    """Fill a list of arguments. A placeholder that is a whole argument may stand for a list of arguments."""
    arguments: list[str] = []
    for template in templates:
        value = None
        if template.startswith("{") and template.endswith("}"):
            name = template[1:-1]
            value = values.get(name)
        if value is None or isinstance(value, str):
            arguments.append(fill_text(template, values))
        else:
            arguments.extend(value)
    return arguments
