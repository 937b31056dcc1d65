"""A single-source file that tests the macros of a core, on soc=host, where all cores share one compile of it."""

from __future__ import annotations

import re
from collections import Counter

from scons_ascend.engine.plan import Plan
from scons_ascend.errors import AscendError, Position
from scons_ascend.formats.cxx.kernel_functions import TYPE_KEYWORDS
from scons_ascend.formats.cxx.lexer import Source
from scons_ascend.rules.common import command_lines
from scons_ascend.rules.common.prescan import Prescan, text_of
from scons_ascend.workspace.settings import Settings

_CORE_OF_KEYWORD = {"__vector__": "vec", "__cube__": "cube"}
_ENTRY = "__global__"
_KEYWORD = re.compile(rf"\b(?:{'|'.join((_ENTRY, *TYPE_KEYWORDS))})\b")


def flags_for_guards(plan: Plan, read: Prescan, settings: Settings) -> list[str]:
    """Return a core's flags if all kernels run on that core. Otherwise guarded code is left out, which is a hazard."""
    guards = _first_guards(plan, read)
    if not guards:
        return []
    core = _core_of_all_kernels(plan, read)
    if core:
        return list(plan.toolchain.cores[core].flags)

    for at, macro in guards.items():
        message = f"{macro} is not defined on the CPU, where all cores share one compile of this file"
        fix = "Test ASCEND_IS_AIC or ASCEND_IS_AIV instead, give the file a 'type' with one core, or use run_mode=emu."
        if settings.hazards == "error":
            raise AscendError(message, at, fix)
        plan.warn(message, at, fix)
    return []


def _first_guards(plan: Plan, read: Prescan) -> dict[Position, str]:
    """Find the first test of a core's macro in each file."""
    core_macros = command_lines.core_macros(plan.toolchain)
    guards = {}
    for path, file in read.files.items():
        tested = [macro for macro in file.guards if macro in core_macros]
        if tested:
            guards[Position(plan.config.roots.shown(path), file.guards[tested[0]])] = tested[0]
    return guards


def _core_of_all_kernels(plan: Plan, read: Prescan) -> str | None:
    """That is a core whose keyword is there once for each kernel, while no other type's keyword is there at all."""
    counts: Counter[str] = Counter()
    for path in read.files:
        counts.update(_KEYWORD.findall(Source.from_file(text_of(path, plan.tracker), path).code))
    kernel_count = counts[_ENTRY]
    for keyword, core in _CORE_OF_KEYWORD.items():
        if counts == {_ENTRY: kernel_count, keyword: kernel_count}:
            return core
    return None
