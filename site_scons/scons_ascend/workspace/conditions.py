"""Deciding the conditions of a ``when`` item. The build and the queries both decide them here."""

from __future__ import annotations

import os
from enum import Enum

from scons_ascend.files import globs
from scons_ascend.manifest.versions import satisfies
from scons_ascend.model import Located, Pattern, SettingsLayer
from scons_ascend.workspace.configuration import Configuration

CONDITION_KEYS = ("socs", "profiles", "cann", "files")


class Verdict(Enum):
    YES = "yes"
    NO = "no"
    UNKNOWN = "unknown"


def evaluate(item: SettingsLayer, config: Configuration, source: str | None) -> Verdict:
    """Tell whether all conditions of a ``when`` item hold.

    ``source`` is the file that is compiled. It is empty for the target as a whole, where a condition on
    ``files`` does not hold. It is None if it may be any of the target's files.
    """
    conditions = item.values
    verdicts = []
    if "socs" in conditions:
        verdicts.append(_verdict(config.workspace.catalog().matches(config.soc, conditions["socs"])))
    if "profiles" in conditions:
        verdicts.append(_verdict(any(word.text == config.profile for word in conditions["profiles"])))
    if "files" in conditions:
        verdicts.append(_verdict_on_files(conditions["files"], source))
    if Verdict.NO in verdicts:
        return Verdict.NO
    # This one comes last, because it has to find the toolkit.
    if "cann" in conditions:
        verdicts.append(_verdict_on_version(conditions["cann"], config))
    if Verdict.NO in verdicts:
        return Verdict.NO
    if Verdict.UNKNOWN in verdicts:
        return Verdict.UNKNOWN
    return Verdict.YES


def _verdict(holds: bool) -> Verdict:
    return Verdict.YES if holds else Verdict.NO


def _verdict_on_version(wanted: Located, config: Configuration) -> Verdict:
    if not config.toolchain.needs_toolkit:
        return Verdict.NO
    if not config.toolkit or not config.toolkit.version:
        return Verdict.UNKNOWN
    return _verdict(satisfies(config.toolkit.version, wanted))


def _verdict_on_files(patterns: tuple[Pattern, ...], source: str | None) -> Verdict:
    if source is None:
        return Verdict.UNKNOWN
    if not source:
        return Verdict.NO
    return _verdict(any(_selects(pattern, source) for pattern in patterns))


def _selects(pattern: Pattern, source: str) -> bool:
    """A pattern with no folder in it is compared with the source's base name."""
    if "/" not in pattern.text:
        return globs.matches_across_folders(os.path.basename(source), pattern.text)
    whole_pattern = os.path.normpath(os.path.join(pattern.folder, pattern.text))
    return globs.matches_across_folders(source, whole_pattern)
