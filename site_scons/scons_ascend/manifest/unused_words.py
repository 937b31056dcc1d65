"""Explaining the ``name=value`` words of a command line that would have no effect."""

from __future__ import annotations

import difflib
import re
from collections.abc import Collection, Mapping
from typing import NamedTuple

from scons_ascend.errors import AscendError
from scons_ascend.manifest import keys, options
from scons_ascend.manifest.variables import FROM_ENVIRONMENT, FULL_PREFIX, HELP

#: Names from the environment and from the vendor's CMake projects, each with the variable that does its job.
_OTHER_NAMES = {
    **{name: variable for variable, name in FROM_ENVIRONMENT.items()},
    "ASCEND_HOME_PATH": "cann",
    "ASCEND_TOOLKIT_HOME": "cann",
    "ASCEND_INSTALL_PATH": "cann",
    "ASCEND_CANN_PACKAGE_PATH": "cann",
    "CMAKE_ASC_ARCHITECTURES": "soc",
    "CMAKE_ASC_RUN_MODE": "run_mode",
    "CMAKE_BUILD_TYPE": "profile",
    "CMAKE_CXX_COMPILER": "cxx",
    "CMAKE_INSTALL_PREFIX": "prefix",
}
_PROFILE_OF_SETTING = {"debug": "debug", "dump": "print", "sanitize": "sanitize"}
#: The names through which a script gets at the command line.
_READS_WORDS = re.compile(r"\b(ARGUMENTS|ARGLIST|Variables|argv)\b")


class UnusedWord(NamedTuple):
    message: str
    fix: str


def unknown_words(names: Collection[str], prefix: str, scripts: str | None) -> list[UnusedWord]:
    """Explain names that are none of the tool's variables. ``scripts`` is the text of the project's Python code.

    A name that the scripts spell out is the project's own. Scripts can also compute names, so if they read the
    command line at all, only a name that looks like one of ours, with our prefix, is reported. The same holds if
    the scripts are not known.
    """
    reads_words = scripts is None or bool(_READS_WORDS.search(scripts))
    unused = []
    for name in names:
        if reads_words and (_is_spelt_in(scripts or "", name) or not name.startswith((prefix, FULL_PREFIX))):
            continue
        fix = _fix_for(name.removeprefix(FULL_PREFIX).removeprefix(prefix), prefix)
        if not fix and (not reads_words or name.startswith(FULL_PREFIX)):
            fix = "No script of the project reads it either. 'scons -h' lists the variables."
        if fix:
            unused.append(UnusedWord(f"the tool has no variable '{name}'", fix))
    return unused


def refuse_unknown_options(names: Collection[str], known: options.Options, prefix: str, scripts: str) -> None:
    """In a project with options, a word that nothing reads is most likely a mistyped one, and so an error."""
    reads_words = bool(_READS_WORDS.search(scripts))
    for name in names:
        close = difflib.get_close_matches(name.lower(), known, n=1, cutoff=0.7)
        if reads_words and (_is_spelt_in(scripts, name) or not close):
            continue
        if close:
            hint = f"Did you mean {close[0]}=?"
        else:
            hint = _fix_for(name.removeprefix(FULL_PREFIX).removeprefix(prefix), prefix)
        raise AscendError(f"there is no option or variable '{name}'", fix=f"{hint}\n{options.listing(known)}".strip())


def idle_words(needs: Mapping[str, str], scripts: str) -> list[UnusedWord]:
    """Explain variables of the tool that do nothing by themselves. ``needs`` says what each one lacks."""
    unused = []
    for name, need in needs.items():
        if not _is_spelt_in(scripts, name):
            unused.append(UnusedWord(f"{name}= has no effect without {need}", f"Add {need}, or leave {name}= out."))
    return unused


def _is_spelt_in(scripts: str, name: str) -> bool:
    return f'"{name}"' in scripts or f"'{name}'" in scripts


def _fix_for(name: str, prefix: str) -> str:
    """Return what to write instead of a name, or nothing if it looks like none of ours."""
    if name.upper() in _OTHER_NAMES:
        return f"Did you mean {prefix}{_OTHER_NAMES[name.upper()]}=?"
    setting = name.lower()
    if setting in _PROFILE_OF_SETTING:
        return f"'{setting}' is a setting of the manifest. {prefix}profile={_PROFILE_OF_SETTING[setting]} turns it on."
    if setting in keys.SETTINGS:
        return f"'{setting}' is a setting. Put it in the manifest, under 'defaults', a profile or a target."
    for variable in difflib.get_close_matches(setting, HELP, n=1, cutoff=0.84):
        return f"Did you mean {prefix}{variable}=?"
    return ""
