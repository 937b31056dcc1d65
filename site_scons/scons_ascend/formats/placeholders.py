"""Filling the {placeholders} of a toolchain file. Values are inserted once and never read again as templates."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence

Values = Mapping[str, str | Sequence[str]]
_PLACEHOLDER = re.compile(r"\{([\w.+-]+)\}")


def fill_text(template: str, values: Values) -> str:
    """Replace the known placeholders. Any other brace is text."""

    def replace(match: re.Match[str]) -> str:
        value = values.get(match[1])
        return value if isinstance(value, str) else match[0]

    return _PLACEHOLDER.sub(replace, template) if "{" in template else template


def fill(templates: Iterable[str], values: Values) -> list[str]:
    """Fill a list of arguments. A placeholder that stands alone may stand for several."""
    filled: list[str] = []
    for template in templates:
        value = values.get(template[1:-1]) if template[:1] == "{" and template[-1] == "}" else None
        filled += [fill_text(template, values)] if value is None or isinstance(value, str) else value
    return filled
