"""The toolkit's description of one chip, from which run_mode=emu takes the counts of its cores."""

from __future__ import annotations

import configparser

from scons_ascend.errors import AscendError, Position
from scons_ascend.files.tracker import FileTracker
from scons_ascend.model import Soc, Toolchain
from scons_ascend.toolchain.toolkit import Toolkit

_SECTION = "SoCInfo"
#: The file's name for each fact that differs between the chips of a family.
_KEYS = {"cube_cores": "cube_core_cnt", "vector_cores": "vector_core_cnt", "l2_size": "l2_size"}


def fitted_to_chip(toolchain: Toolchain, soc: Soc, toolkit: Toolkit, tracker: FileTracker) -> Toolchain:
    """Return a family's emulation with the cores of one SoC, for the machine model and for tiling code."""
    facts = _read_facts(f"{toolkit.root}/{toolkit.host}/data/platform_config/{soc.spelling}.ini", tracker)
    defines = {
        **toolchain.defines,
        "SCONS_ASCEND_CUBE_CORES": str(facts["cube_cores"]),
        "SCONS_ASCEND_VECTOR_CORES": str(facts["vector_cores"]),
    }
    platform: dict[str, int] = {}
    for line in toolchain.packages.values():
        platform.update(line.platform or {})
    packages = {}
    if own_line := toolchain.packages.get(soc.line):
        packages[soc.line] = own_line._replace(like=(own_line.soc,), platform={**platform, **facts})
    return toolchain._replace(defines=defines, packages=packages)


def _read_facts(path: str, tracker: FileTracker) -> dict[str, int]:
    fix = "run_mode=emu takes the counts of the chip's cores from there. Name a toolkit that knows this SoC."
    content = tracker.read(path)
    if content is None:
        raise AscendError("this file is missing", Position(path), fix)
    parser = configparser.ConfigParser(strict=False, allow_no_value=True, interpolation=None)
    try:
        parser.read_string(content.decode("utf-8-sig", "replace"))
        return {fact: parser.getint(_SECTION, key) for fact, key in _KEYS.items()}
    except (configparser.Error, ValueError, TypeError):
        message = f"this file has no section [{_SECTION}] with numbers for {', '.join(_KEYS.values())}"
        raise AscendError(message, Position(path), fix) from None
