"""The placeholders that a target's defines, output_name and install_dir may hold, such as {this.dir}."""

from __future__ import annotations

import os
import re

from scons_ascend.errors import AscendError, Position, diagnostic, suggest
from scons_ascend.manifest.project import each_file, mentions
from scons_ascend.model import SettingsLayer, Target
from scons_ascend.workspace.configuration import Configuration

_PLACEHOLDER = re.compile(r"\{(?P<name>[\w.+-]+)\}")
_NESTED_LAYER_KEYS = ("cube", "vec")


def with_names_filled(text: str, target: Target) -> str:
    """Fill {this.name} and {this.stem}. Any other placeholder is an error."""
    names = _names(target)
    return _PLACEHOLDER.sub(lambda match: _value_among(names, match["name"], target.at), text)


def with_defines_filled(layer: SettingsLayer, target: Target, config: Configuration) -> SettingsLayer:
    """Fill the defines of a layer and of its cube and vec settings. Braces that name nothing are C++, and stay."""
    values = dict(layer.values)
    for name, text in layer.values.get("defines", {}).items():
        if text and "{" in text:
            values["defines"] = {**values["defines"], name: _filled_define(text, target, config, layer.at)}
    for key in _NESTED_LAYER_KEYS:
        if key in values:
            values[key] = with_defines_filled(values[key], target, config)
    if values == layer.values:
        return layer
    return layer._replace(values=values)


def _filled_define(text: str, target: Target, config: Configuration, at: Position) -> str:
    def replacement(placeholder: re.Match[str]) -> str:
        is_in_string = '"' in text[: placeholder.start()]
        looks_like_path = is_in_string or text.startswith("/", placeholder.end())
        value = _value_in_define(placeholder["name"], looks_like_path, target, config, at)
        if value is None:
            return placeholder.group()
        if is_in_string:
            return re.sub(r'["\\]', r"\\\g<0>", value)
        return value

    return _PLACEHOLDER.sub(replacement, text)


def _value_in_define(
    name: str, looks_like_path: bool, target: Target, config: Configuration, at: Position
) -> str | None:
    """Return None for braces that stay as they are."""
    workspace = config.workspace
    if name.startswith("this."):
        return _value_among({**_names(target), **_folders(target, workspace.root)}, name, at)
    if name != "cann" and workspace.project.kinds.get(name) != "generator":
        return None

    if not looks_like_path:
        fix = "To get the folder, put it inside a string. If it is C++, put a space after the brace."
    elif name == "cann" and config.toolkit:
        return config.toolkit.root
    elif name == "cann":
        fix = "This build has no toolkit. Put the define under a 'when' with 'socs' or 'cann'."
    elif any(word.text == name for word in mentions(target, "needs")):
        return config.layout.gen(name)
    else:
        fix = f"Add 'needs: [{name}]' to get the generator's folder."
    if not workspace.variables.paper:
        workspace.notify(diagnostic("warning", f"{{{name}}} stays text in a define of '{target.name}'", at, fix))
    return None


def _names(target: Target) -> dict[str, str]:
    names = {"this.name": target.display_name}
    if each_file(target):
        names["this.stem"] = target.name.split(".")[1]
    else:
        names["this.stem"] = target.display_name.split(".")[0]
    return names


def _folders(target: Target, root: str) -> dict[str, str]:
    folder = os.path.normpath(os.path.join(root, target.folder))
    folders = {"this.dir": folder, "this.source_dir": folder}
    if path := each_file(target):
        folders["this.source_dir"] = os.path.dirname(os.path.normpath(os.path.join(root, path)))
    return folders


def _value_among(values: dict[str, str], name: str, at: Position) -> str:
    if name not in values:
        choices = [f"{{{known}}}" for known in values]
        raise AscendError(f"there is no placeholder {{{name}}} here", at, suggest(f"{{{name}}}", choices))
    return values[name]
