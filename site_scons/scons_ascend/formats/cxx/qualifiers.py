"""The qualifiers in brackets that say where a function runs: ``[aicore]`` and ``[host, aicore]``.

Only the device compiler knows them, and no macro can stand in for them.
"""

import re

from scons_ascend.formats.cxx.lexer import Source

QUALIFIER = r"\[\s*(?:host\s*,\s*)?aicore\s*\]"


def without_qualifiers(text: str) -> str:
    """Put spaces in the place of each qualifier, so that all other text keeps its line and its column."""
    if "aicore" not in text:
        return text
    code = Source(text).code
    for qualifier in re.finditer(QUALIFIER, code):
        start, end = qualifier.span()
        spaces = re.sub(r"\S", " ", text[start:end])
        text = text[:start] + spaces + text[end:]
    return text
