"""Picking the flags of a real compile that matter to a parser, and that any clang knows."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Iterable

from scons_ascend import NATIVE
from scons_ascend.engine.plan import Plan
from scons_ascend.ide.compiles import CompileStep
from scons_ascend.rules.common import command_lines
from scons_ascend.rules.common.compile import Compile
from scons_ascend.rules.common.prescan import text_of
from scons_ascend.rules.library.compile_actions import CompileWithPrecompiled

_MACRO_FLAGS = ("-D", "-U")
_FOLDER_FLAGS = ("-I", "-iquote", "-isystem", "-idirafter")
_OTHER_PATH_FLAGS = ("-include", "-imacros", "--sysroot")
_ANY_FLAG_WITH_VALUE = "|".join(_MACRO_FLAGS + _FOLDER_FLAGS + _OTHER_PATH_FLAGS)
#: The value is empty if it stands in the next word.
_WITH_VALUE = re.compile(rf"(?P<flag>{_ANY_FLAG_WITH_VALUE})=?(?P<value>.*)", re.DOTALL)
_KEPT_AS_IT_IS = re.compile(
    r"""
      -std=.* | -O\w? | -pthread | -w
    | -W(?!error|fatal|[alp],).*  # Warnings. -Wa, -Wl and -Wp hold flags for other programs.
    | -m(arch=.*|avx.*|sse.*|fma|f16c)
    | -f(no-)?(exceptions|rtti|(un)?signed-char|char8_t|fast-math|ms-extensions)
    """,
    re.VERBOSE,
)
_DROPPED_WITH_NEXT_WORD = ("-Xclang", "-Xlinker", "-Xassembler", "-mllvm", "-o", "-MF", "-x")
#: The headers that the build puts around a source for its own purposes.
_BUILD_HEADERS = (
    f"{NATIVE}/layout.h",
    f"{NATIVE}/scan.h",
    f"{NATIVE}/cpu/include/scons_ascend/chevrons.h",
)
#: The environment variables that list include folders, each with the flag that does the same.
_FOLDER_VARIABLES = {"CPATH": "-I", "CPLUS_INCLUDE_PATH": "-isystem"}
_MAX_RESPONSE_FILE_DEPTH = 8


def parser_flags(plan: Plan, step: CompileStep) -> list[str]:
    scan_flags = command_lines.option(plan, step.command.tool, "scan")
    flags = []
    words = iter(_with_response_files_expanded(plan, step.command.args))
    for word in words:
        match = _WITH_VALUE.fullmatch(word)
        if word in _DROPPED_WITH_NEXT_WORD:
            next(words, None)
        elif match and word not in scan_flags:
            value = match["value"] or next(words, "")
            flags += _flag_with_value(plan, step.action, match["flag"], value)
        elif _KEPT_AS_IT_IS.fullmatch(word):
            flags.append(word)
    return flags + _flags_for_variables(plan)


def _flags_for_variables(plan: Plan) -> list[str]:
    """The editor may have been started without the variables that the build had."""
    flags = []
    for name, flag in _FOLDER_VARIABLES.items():
        for folder in plan.config.compiler_variables.get(name, "").split(":"):
            if folder:
                flags += _folder_flags(plan, flag, folder)
    return flags


def _flag_with_value(plan: Plan, action: Compile, flag: str, value: str) -> list[str]:
    """Return the words that the editor gets for a flag. There may be none."""
    if flag in _MACRO_FLAGS:
        return [flag + value]
    if flag in _FOLDER_FLAGS:
        return _folder_flags(plan, flag, value)
    if isinstance(action, CompileWithPrecompiled) and value == action.included_name:
        return [flag, action.precompiled]
    if value == action.source or value.startswith(f"{plan.gen}/") or value in _BUILD_HEADERS:
        return []
    return [flag, value]


def _folder_flags(plan: Plan, flag: str, path: str) -> list[str]:
    workspace = plan.config.workspace
    folder = os.path.normpath(os.path.join(workspace.root, path))
    if folder == plan.layout.include:
        os.makedirs(folder, exist_ok=True)
        # The provisional headers come second, so that the real ones count once they are built.
        return [flag, folder, flag, workspace.layout.provisional_headers]
    if not _is_system_folder(plan, folder):
        return [flag, folder]
    if os.path.isdir(folder):
        return ["-isystem", folder]
    return []


def _is_system_folder(plan: Plan, folder: str) -> bool:
    """Tell whether a folder belongs to this package or to the toolkit."""
    toolkit = plan.config.toolkit
    if toolkit and folder.startswith(f"{toolkit.root}/"):
        return True
    return folder.startswith(f"{NATIVE}/")


def _with_response_files_expanded(plan: Plan, words: Iterable[str], depth: int = 0) -> list[str]:
    """Replace each @file with the words in it, since clangd may refuse some of them."""
    expanded = []
    for word in words:
        if not word.startswith("@"):
            expanded.append(word)
        elif depth < _MAX_RESPONSE_FILE_DEPTH:
            inner_words = _words_in_file(plan, word.removeprefix("@"))
            expanded += _with_response_files_expanded(plan, inner_words, depth + 1)
    return expanded


def _words_in_file(plan: Plan, path: str) -> list[str]:
    try:
        return shlex.split(text_of(path, plan.tracker))
    except ValueError:
        # A quote is not closed. The editor does without these flags.
        return []
