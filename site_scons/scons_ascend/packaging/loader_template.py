"""Finds this package's build for a chip. scons-ascend writes this file into the package as ``_ascend.py``."""

from __future__ import annotations

import ctypes
import importlib
import os
from types import ModuleType
from typing import Any

_BUILDS: list[dict[str, Any]] = []

#: The SoCs that the package was built for.
SOCS: list[str] = [build["soc"] for build in _BUILDS]


def load(module: str, soc: str | None = None) -> ModuleType:
    """Import a compiled module for ``soc``, else SOC_VERSION, else this machine's chip, else the only build."""
    return importlib.import_module(".".join(filter(None, (__package__, _build_for(soc)["folder"], module))))


def folder(soc: str | None = None) -> str:
    """Return the folder that holds ``lib`` and ``kernels`` for a SoC, chosen as in ``load``."""
    return os.path.join(os.path.dirname(__file__), str(_build_for(soc)["folder"]))


def _build_for(soc: str | None) -> dict[str, Any]:
    name = (soc or os.environ.get("SOC_VERSION") or _chip()).lower()
    exact = [build for build in _BUILDS if build["soc"] == (name or "host")]
    able = [build for build in _BUILDS if {name, "ascend" + name} & set(build["runs_on"])]
    for build in (*exact, *able, *(_BUILDS if not name and len(_BUILDS) == 1 else ())):
        return build
    wanted = f"not for {name}" if name else "and nothing says which to use; set SOC_VERSION"
    raise ImportError(f"{__package__} was built for {' and '.join(SOCS)}, {wanted}")


def _chip() -> str:
    if SOCS == ["host"]:
        return ""
    try:
        ask = ctypes.CDLL("libascendcl.so").aclrtGetSocName
    except (OSError, AttributeError):
        return ""
    ask.restype = ctypes.c_char_p
    return str((ask() or b"").decode())
