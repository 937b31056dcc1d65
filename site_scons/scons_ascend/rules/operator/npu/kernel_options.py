"""The flags of an operator's kernel, from its settings and its CMake files, sorted by who reads them."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from scons_ascend.engine.plan import Plan
from scons_ascend.formats.depfile import split_depfile_flags
from scons_ascend.rules.common import command_lines
from scons_ascend.rules.operator.resolved import Operator
from scons_ascend.workspace.settings import CORE_KEYS, Settings, merge, place_of

#: opc passes flags through an ini file, a Python file, a Makefile and a shell. Only these survive all that.
_HARMLESS = re.compile(r"[\w+=:./-]+", re.ASCII)
_TWIN_OPTION = "--op_relocatable_kernel_binary="
_KEYS_OPTION = "--tiling_key="
#: The options of the vendor's CMake that go to opc as they are.
_FOR_OPC = ("--op_super_kernel_options", "--kernel-template-input")
#: Those that stand for a word of opc's --op_debug_config.
_DEBUG_WORDS = {"--oom": "oom", "--save-temp-files": "dump_cce"}


class KernelOptions(NamedTuple):
    #: The compiler's flags.
    flags: list[str]
    opc_flags: list[str]
    has_twins: bool
    tiling_keys: list[str]


def kernel_options(operator: Operator, operator_type: str, source: str, more_flags: Sequence[str]) -> KernelOptions:
    flags = []
    opc_flags = []
    debug_words = []
    has_twins = False
    tiling_keys: list[str] = []
    # The manifest comes last, so that it wins.
    for flag in (*operator.cmake.options_for(operator_type), *_flags_of_settings(operator, source), *more_flags):
        if flag.startswith(_TWIN_OPTION):
            has_twins = flag.lower().endswith("=true")
        elif flag.startswith(_KEYS_OPTION):
            tiling_keys = _keys_in(flag.removeprefix(_KEYS_OPTION))
        elif flag.startswith(_FOR_OPC):
            opc_flags.append(flag)
        elif flag in _DEBUG_WORDS:
            debug_words.append(_DEBUG_WORDS[flag])
        else:
            flags.append(flag)
    if debug_words:
        opc_flags.append(f"--op_debug_config={','.join(debug_words)}")
    if operator.keys.relocatable is not None:
        has_twins = operator.keys.relocatable
    if operator.keys.tiling_keys:
        tiling_keys = [key.text for key in operator.keys.tiling_keys]
    if tiling_keys:
        opc_flags.append(_KEYS_OPTION + ",".join(tiling_keys))
    flags, _ = split_depfile_flags(flags)
    return KernelOptions(_with_last_auto_sync(operator.plan, flags), opc_flags, has_twins, tiling_keys)


def stand_ins_for(plan: Plan, flags: Sequence[str]) -> dict[str, str]:
    """Give a name to each flag that opc would damage, or that holds a place on this machine.

    opc gets the names, and the relay puts the flags back. So an adapter is the same in every checkout.
    """
    stand_ins: dict[str, str] = {}
    for flag in flags:
        if not _HARMLESS.fullmatch(flag) or plan.config.roots.portable(flag) != flag:
            stand_ins.setdefault(flag, f"-DSCONS_ASCEND_FLAG_{len(stand_ins)}")
    return stand_ins


def _flags_of_settings(operator: Operator, source: str) -> list[str]:
    plan = operator.plan
    layers = operator.layers_for(source)
    settings = merge(Settings, layers)
    chosen = operator.explicit_settings(source)
    for key in (*CORE_KEYS, "auto_sync_log"):
        if key in chosen:
            message = f"'{key}' has no effect on the kernels of operators, which opc compiles"
            plan.warn(message, place_of(layers, key), "Use 'flags', or test the core's macro in the source.")

    options = plan.toolchain.options
    flags = [f"-I{folder}" for folder in operator.include_dirs(source)]
    if "opt_level" in chosen:
        flags.append(f"-O{settings.opt_level}")
    if "auto_sync" in chosen:
        flags += options.get("operator_auto_sync" if settings.auto_sync else "operator_no_auto_sync", ())
    if "dump" in chosen:
        flags += options.get("dump" if settings.dump else "no_dump", ())
    if settings.debug:
        flags += options.get("operator_debug", ())
    if settings.sanitize:
        flags += options.get("operator_sanitize", ())
    return [*flags, *command_lines.define_flags(settings.defines), *settings.flags, *settings.device_flags]


def _with_last_auto_sync(plan: Plan, flags: list[str]) -> list[str]:
    """opc looks for these flags wherever they stand, so one that is overridden has to go."""
    options = plan.toolchain.options
    choices = (*options.get("operator_auto_sync", ()), *options.get("operator_no_auto_sync", ()))
    chosen = [flag for flag in flags if flag in choices]
    return [flag for flag in flags if flag not in choices or flag == chosen[-1]]


def _keys_in(text: str) -> list[str]:
    """Read a list such as 1,5-7."""
    keys: list[str] = []
    for word in text.split(","):
        first, _, last = word.partition("-")
        if first.isdecimal() and last.isdecimal():
            keys += map(str, range(int(first), int(last) + 1))
        else:
            keys.append(word)
    return keys
