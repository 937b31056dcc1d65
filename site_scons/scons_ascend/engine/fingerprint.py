"""All that is known to matter to a step before it runs, and how that differs from last time."""

from __future__ import annotations

import os
import shlex
from collections.abc import Mapping
from typing import Any

from scons_ascend.engine.records import Fingerprint
from scons_ascend.engine.step import Step
from scons_ascend.files.io import digest_of
from scons_ascend.files.portable_paths import PortablePaths
from scons_ascend.files.tracker import FileTracker
from scons_ascend.workspace.configuration import Configuration


def fingerprint(
    step: Step, config: Configuration, tracker: FileTracker, added_inputs: Mapping[str, str]
) -> Fingerprint:
    """``added_inputs`` has the signatures of what a SConscript made the step depend on."""
    tools = {os.path.basename(command.tool.argv[0]): command.tool.identity for command in step.commands}
    if step.action.uses_our_code:
        tools["scons-ascend"] = config.workspace.code

    inputs = {config.roots.portable(path): tracker.digest(path) for path in step.inputs}
    inputs.update(added_inputs)

    fields = {name: digest_of(value)[:16] for name, value in step.action.counted_fields().items()}
    if step.action.uses_output_names:
        fields["file names"] = " ".join(os.path.basename(path) for path in step.outputs)

    return Fingerprint(tools, _arguments(step, config.roots), _variables(step, config), inputs, fields)


def _arguments(step: Step, roots: PortablePaths) -> list[str]:
    """Return the words of all commands, in a form that does not depend on where the project is."""
    placeholders = {path: f"<output {index}>" for index, path in enumerate(step.written)}
    words = []
    for command in step.commands:
        words.append(os.path.basename(command.tool.argv[0]))
        for word in command.args:
            if word in placeholders:
                words.append(placeholders[word])
            elif word.startswith("-D"):
                # A define is the user's text, even where it looks like a path.
                words.append(word)
            else:
                words.append(roots.portable(word))
    return words


def _variables(step: Step, config: Configuration) -> dict[str, str]:
    # Only compiler drivers are asked for their version, and only they read these variables.
    if not any(command.tool.version for command in step.commands):
        return {}
    variables = {}
    for name, value in config.for_target(step.owner).compiler_variables.items():
        if name in step.action.variables:
            variables[name] = config.roots.portable(value)
    return variables


def differences(old: Fingerprint, new: Fingerprint, roots: PortablePaths) -> list[str]:
    """Give a reason for each way in which two fingerprints differ."""
    if old == new:
        return []
    reasons = [f"the tool {name} changed" for name in _changed_keys(old.tools, new.tools)]
    reasons += _argument_differences(old.arguments, new.arguments, roots)
    reasons += [f"the variable {name} changed" for name in _changed_keys(old.variables, new.variables)]
    for path in _changed_keys(old.inputs, new.inputs):
        if path not in old.inputs:
            reasons.append(f"{roots.shown(path)} is a new input")
        elif path not in new.inputs:
            reasons.append(f"{roots.shown(path)} is no longer an input")
        else:
            reasons.append(f"{roots.shown(path)} changed")
    reasons += [f"its {name.replace('_', ' ')} changed" for name in _changed_keys(old.fields, new.fields)]
    return reasons


def _argument_differences(old: list[str], new: list[str], roots: PortablePaths) -> list[str]:
    if old == new:
        return []
    import difflib

    reasons = []
    matcher = difflib.SequenceMatcher(None, old, new, autojunk=False)
    for change, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        before = shlex.join(roots.shown(word) for word in old[old_start:old_end])
        after = shlex.join(roots.shown(word) for word in new[new_start:new_end])
        if change == "replace":
            reasons.append(f"{before} became {after}")
        elif change == "insert":
            reasons.append(f"{after} was added")
        elif change == "delete":
            reasons.append(f"{before} was removed")
    return reasons


def _changed_keys(old: Mapping[str, Any], new: Mapping[str, Any]) -> list[str]:
    changed = []
    for name in {**old, **new}:
        if name not in old or name not in new or old[name] != new[name]:
            changed.append(name)
    return changed
