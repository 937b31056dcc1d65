"""Telling where the value of a variable came from."""

from __future__ import annotations

import os
from collections.abc import Mapping

_ENVIRONMENT_VARIABLES = {
    "soc": "SOC_VERSION",
    "compiler": "PYASC_COMPILER",
    "linker": "PYASC_LINKER",
    "cxx": "CXX",
}


def origin_of(name: str, words: Mapping[str, str]) -> str:
    """Name the word or the environment variable that gives a value. Return "" if none does."""
    if name not in _ENVIRONMENT_VARIABLES:
        return ""
    if words.get(name):
        return f"{name}="
    if os.environ.get(_ENVIRONMENT_VARIABLES[name]):
        return _ENVIRONMENT_VARIABLES[name]
    return ""
