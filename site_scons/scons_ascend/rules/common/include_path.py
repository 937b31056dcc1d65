"""The include path of a compile, in the order in which the compiler says that it searches."""

from __future__ import annotations

from collections.abc import Sequence

from scons_ascend.engine.plan import Plan
from scons_ascend.formats.include_flags import in_plain_spelling
from scons_ascend.model import Tool
from scons_ascend.rules.common.command_lines import search_path, tidy_folder, values_after, with_response_files
from scons_ascend.toolchain.header_order import HeaderOrder, filled

#: The flags that move a compiler's own folders. Those of the second kind may have their value in the next word.
_MOVING_FLAGS = ("-nostdinc", "-nostdlibinc", "-nobuiltininc", "-stdlib=", "--gcc-", "--target=", "-m32", "-specs=")
_MOVING_FLAGS_WITH_VALUE = ("--sysroot", "-isysroot", "-target", "-B", "-resource-dir")
#: The languages that have other folders than the one which a toolchain's probe compiles.
_OTHER_LANGUAGES = ("c", "assembler-with-cpp")


def include_path(plan: Plan, tool: Tool, flags: Sequence[str], language: str = "") -> tuple[str, ...]:
    """``language`` is the host compiler's name for it. It is empty for the language of the toolchain's kernels."""
    plain_flags = in_plain_spelling(with_response_files(plan, flags))
    order = HeaderOrder(tool.header_order)
    moving_flags = _moving_flags(plain_flags)
    if order.places and (moving_flags or language in _OTHER_LANGUAGES):
        order = plan.config.programs.header_order(tool, language, moving_flags)
        for folder in order.missing:
            plan.tracker.digest(folder)
    if not order.places:
        return search_path(plan, tool, flags)
    folders = filled(order, lambda flag: [tidy_folder(folder) for folder in values_after(plain_flags, flag)])
    return tuple(map(tidy_folder, folders))


def _moving_flags(flags: Sequence[str]) -> list[str]:
    moving = []
    remaining = iter(flags)
    for flag in remaining:
        if flag in _MOVING_FLAGS_WITH_VALUE:
            moving += [flag, next(remaining, "")]
        elif flag.startswith((*_MOVING_FLAGS, *_MOVING_FLAGS_WITH_VALUE)):
            moving.append(flag)
    return moving
