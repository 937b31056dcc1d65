"""A project's own options: switches and choices that the command line sets, and conditions test."""

from __future__ import annotations

from collections.abc import Mapping

from scons_ascend.errors import AscendError, Position
from scons_ascend.manifest.variables import OFF_WORDS, ON_WORDS
from scons_ascend.model import Located, SettingsLayer

#: The declaration of each option, by its name. One that has no 'choices' is a switch.
Options = Mapping[str, SettingsLayer]


def chosen_values(options: Options, words: Mapping[str, str]) -> dict[str, str]:
    """Return the value of every option. ``words`` are those of the command line."""
    return {name: chosen_value(name, option, words) for name, option in options.items()}


def chosen_value(name: str, option: SettingsLayer, words: Mapping[str, str]) -> str:
    if words.get(name):
        return spelled_value(name, option, words[name], at=None)
    return default_value(name, option)


def default_value(name: str, option: SettingsLayer) -> str:
    """With no 'default', a switch is off, and any other option has its first choice."""
    if default := option.values.get("default"):
        return spelled_value(name, option, default.text, default.at)
    return _choices_of(option)[0]


def spelled_value(name: str, option: SettingsLayer, text: str, at: Position | None) -> str:
    """Return the one spelling of a value: 0 or 1 for a switch, and else that of the declaration."""
    word = text.strip().lower()
    if "choices" not in option.values:
        if word in ON_WORDS:
            return "1"
        if word in OFF_WORDS:
            return "0"
        fix = "It is a switch, so write 1 or 0. An option with other values needs 'choices'."
    else:
        for choice in _choices_of(option):
            if choice.lower() == word:
                return choice
        fix = f"Its values are {', '.join(_choices_of(option))}."
    raise AscendError(f"the option '{name}' has no value '{text}'", at, fix)


def declared(name: Located, options: Options) -> SettingsLayer:
    """Return the option that a condition names."""
    if name.text not in options:
        fix = "Declare it under the manifest's top-level 'options'."
        if options:
            fix = listing(options)
        raise AscendError(f"there is no option '{name.text}'", name.at, fix)
    return options[name.text]


def listing(options: Options) -> str:
    return f"The project's options are {', '.join(options)}."


def help_rows(options: Options) -> list[tuple[str, str]]:
    """Return a word with its default, and its meaning, for each option."""
    rows = []
    for name, option in options.items():
        default = default_value(name, option)
        others = ", ".join(choice for choice in _choices_of(option) if choice != default)
        remarks = [f"or {others}" if others else "", option.values.get("help", "")]
        rows.append((f"{name}={default}", ": ".join(filter(None, remarks))))
    return rows


def _choices_of(option: SettingsLayer) -> tuple[str, ...]:
    choices: tuple[str, ...] = option.values.get("choices", ("0", "1"))
    return choices
