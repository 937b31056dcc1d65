"""Write the reference pages from the code's own definitions: python docs/reference/generate.py"""

import argparse
import importlib
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from scons_ascend.cli.main import COMMANDS
from scons_ascend.manifest import keys
from scons_ascend.manifest.variables import FROM_ENVIRONMENT, HELP
from scons_ascend.rules.registry import KINDS

Schema = Mapping[str, Any]

NOTICE = "<!-- generate.py writes this page from the code. Edit the descriptions there. -->"
#: The guide that explains each section of a manifest.
SECTION_GUIDES = {
    "kernels": "kernels.md",
    "libraries": "libraries.md",
    "programs": "libraries.md",
    "packages": "operators.md",
    "generated": "kernels.md#generators",
    "options": "options.md",
    "uses": "libraries.md#outside-packages",
    "profiles": "kernels.md#profiles",
}
COMMAND_GUIDES = {
    "init": "first-kernel.md",
    "watch": "watch.md",
    "doctor": "toolchains.md#the-doctor",
    "run": "testing.md#running-a-program",
    "socs": "toolchains.md#soc-names",
    "inspect": "runtime.md#inspecting-images",
    "repair": "wheels.md#publishing",
    "affected": "graph.md",
    "why": "graph.md",
    "graph": "graph.md",
    "report": "graph.md#the-report",
    "matrix": "ci.md#the-matrix",
    "cache": "cache.md#size-and-commands",
}
#: These keys hold a mapping with keys of its own, which get rows too.
NESTED_KEYS = ("pyasc", "mlir")


def as_markdown(text: str) -> str:
    """Descriptions are plain text, with names in single quotes."""
    return re.sub(r"(?<!\w)'([^']+)'(?!\w)|[*<]", _marked_up, text)


def _marked_up(match: re.Match[str]) -> str:
    quoted = match[1]
    if quoted:
        return f"`{quoted}`"
    return "\\" + match[0]


def capitalised(text: str) -> str:
    return text[0].upper() + text[1:]


def table(heads: list[str], rows: Iterable[list[str]]) -> str:
    lines = [f"| {' | '.join(heads)} |", "|---" * len(heads) + "|"]
    for row in rows:
        lines.append(f"| {' | '.join(row)} |")
    return "\n".join(lines)


def page(title: str, parts: list[str]) -> str:
    return "\n\n".join([f"# {title}", NOTICE, *parts]) + "\n"


def keys_of(schema: Schema) -> dict[str, Schema]:
    """Return the known keys of a mapping, looking through lists and through mappings of names."""
    if "properties" in schema:
        return dict(schema["properties"])
    if "additionalProperties" in schema:
        return keys_of(schema["additionalProperties"])
    found: dict[str, Schema] = {}
    for alternative in schema.get("anyOf", ()):
        found.update(keys_of(alternative))
    return found


def choices_of(schema: Schema) -> list[str]:
    if schema.get("type") == "boolean":
        return ["true", "false"]
    if "enum" in schema:
        return [str(value) for value in schema["enum"]]
    for alternative in schema.get("anyOf", ()):
        if choices := choices_of(alternative):
            return choices
    return []


def key_rows(known: Mapping[str, Schema], prefix: str = "") -> list[list[str]]:
    rows = []
    for name, schema in known.items():
        choices = ", ".join(f"`{choice}`" for choice in choices_of(schema))
        rows.append([f"`{prefix}{name}`", as_markdown(schema["description"]), choices])
        if name in NESTED_KEYS:
            rows += key_rows(keys_of(schema), f"{name}.")
    return rows


def key_table(known: Mapping[str, Schema]) -> str:
    return table(["Key", "Meaning", "Choices"], key_rows(known))


def keys_page() -> str:
    top_level = keys_of(keys.manifest_type(KINDS.values()).schema)
    settings = keys_of(top_level["defaults"])
    conditions = {name: schema for name, schema in keys_of(settings["when"]).items() if name not in settings}
    parts = [
        "This page lists every key. [The manifest](../manifest.md) explains how they work together.",
        "## Top level",
        key_table(top_level),
        "## Settings",
        "See [Settings](../manifest.md#settings) for their defaults and their order.",
        key_table(settings),
        "## Conditions",
        "These go in an item of [`when`](../manifest.md#conditions). In a package, `operators` is a condition too.",
        key_table(conditions),
    ]
    for section, guide in SECTION_GUIDES.items():
        known = keys_of(top_level[section])
        introduction = f"[The guide](../{guide}) has examples."
        if settings.keys() <= known.keys():
            known = {name: schema for name, schema in known.items() if name not in settings}
            introduction += " Each entry also takes all the [settings](#settings)."
        parts += [f"## `{section}`", introduction, key_table(known)]
    return page("Manifest keys", parts)


def variables_page() -> str:
    rows = []
    for name, (example, meaning) in HELP.items():
        if meaning.startswith("or "):
            meaning = f"one of {example}, {meaning}"
        environment_variable = ""
        if name in FROM_ENVIRONMENT:
            environment_variable = f"`{FROM_ENVIRONMENT[name]}`"
        rows.append([f"`{name}={example}`", as_markdown(capitalised(meaning)), environment_variable])
    introduction = (
        "Give these on the [command line](../manifest.md#command-line), as in `scons soc=a2 explain=1`. If a variable\n"
        "is not given there, the environment variable in the last column sets it."
    )
    return page("Variables", [introduction, table(["Example", "Meaning", "Environment"], rows)])


def argument_rows(command: str) -> list[list[str]]:
    parser = argparse.ArgumentParser(add_help=False)
    importlib.import_module(f"scons_ascend.cli.commands.{command}").add_arguments(parser)
    rows = []
    for action in parser._actions:
        words = []
        if action.option_strings:
            words.append(", ".join(action.option_strings))
        if action.choices:
            words.append(r" \| ".join(action.choices))
        elif action.nargs != 0:
            words.append(str(action.metavar or action.dest.upper()))
        if not action.help:
            raise ValueError(f"the argument '{action.dest}' of '{command}' has no help text")
        rows.append([f"`{' '.join(words)}`", as_markdown(capitalised(action.help))])
    return rows


def commands_page() -> str:
    parts = ["`scons` builds. The command `scons-ascend` holds the tools around a build."]
    for command, purpose in COMMANDS.items():
        parts += [
            f"## `scons-ascend {command}`",
            f"{capitalised(purpose)}. See [the guide](../{COMMAND_GUIDES[command]}).",
            table(["Argument", "Meaning"], argument_rows(command)),
        ]
    return page("Commands", parts)


def pages() -> dict[str, str]:
    return {"keys.md": keys_page(), "variables.md": variables_page(), "commands.md": commands_page()}


if __name__ == "__main__":
    for file_name, text in pages().items():
        Path(__file__).with_name(file_name).write_text(text, encoding="utf-8")
