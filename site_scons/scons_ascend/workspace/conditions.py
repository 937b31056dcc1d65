"""Deciding the conditions of a ``when`` item or an ``if``. The build and the queries both decide them here."""

from __future__ import annotations

import os
from collections.abc import Mapping
from enum import Enum
from typing import Protocol

from scons_ascend.errors import AscendError, suggest
from scons_ascend.files import globs
from scons_ascend.manifest.versions import satisfies
from scons_ascend.model import Located, Pattern, SettingsLayer, Soc, Toolchain
from scons_ascend.toolchain.toolkit import Toolkit
from scons_ascend.workspace.workspace import Workspace

CONDITION_KEYS = ("socs", "profiles", "options", "cann", "files")


class Circumstances(Protocol):
    """What conditions are about. A ``Configuration`` has it."""

    workspace: Workspace
    soc: Soc
    profile: str
    toolchain: Toolchain

    @property
    def toolkit(self) -> Toolkit | None: ...


class Verdict(Enum):
    YES = "yes"
    NO = "no"
    UNKNOWN = "unknown"


def evaluate(item: SettingsLayer, config: Circumstances, source: str | None) -> Verdict:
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
    if "options" in conditions:
        verdicts.append(_verdict(options_agree(item, config)))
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


def decide(item: SettingsLayer, config: Circumstances, source: str) -> Verdict:
    """Evaluate conditions for a build. Refuse those that are wrong, or that its toolkit cannot decide."""
    profiles = [*config.toolchain.profiles, *config.workspace.project.profiles]
    for word in item.values.get("profiles", ()):
        if word.text not in profiles:
            raise AscendError(f"there is no profile '{word.text}'", word.at, suggest(word.text, profiles))
    verdict = evaluate(item, config, source)
    if verdict is Verdict.UNKNOWN and config.toolkit:
        raise AscendError(
            f"no file in {config.toolkit.root} states its version, so this condition cannot be decided",
            item.values["cann"].at,
            "Reinstall the toolkit, or remove the condition.",
        )
    return verdict


def options_in(item: SettingsLayer) -> Mapping[Located, tuple[Located, ...]]:
    """Return the options that some conditions test, each with the values that it may have."""
    wanted: Mapping[Located, tuple[Located, ...]] = item.values.get("options", {})
    return wanted


def options_agree(item: SettingsLayer, config: Circumstances) -> bool:
    from scons_ascend.manifest import options

    workspace = config.workspace
    # Every name and value is looked at, so that a typo in any of them is reported.
    agreements = []
    for name, words in options_in(item).items():
        option = options.declared(name, workspace.project.options)
        values = [options.spelled_value(name.text, option, word.text, word.at) for word in words]
        agreements.append(options.chosen_value(name.text, option, workspace.words) in values)
    return all(agreements)


def _verdict(holds: bool) -> Verdict:
    return Verdict.YES if holds else Verdict.NO


def _verdict_on_version(wanted: Located, config: Circumstances) -> Verdict:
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
