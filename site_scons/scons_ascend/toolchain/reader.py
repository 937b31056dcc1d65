"""The keys of a toolchain file, and reading all such files into a catalog."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from typing import Any

from scons_ascend import shipped
from scons_ascend.errors import AscendError, Position, suggest
from scons_ascend.files import stored_values
from scons_ascend.files.io import digest_of
from scons_ascend.files.tracker import FileTracker
from scons_ascend.formats.cpu_package import PLATFORM_FACTS
from scons_ascend.manifest import keys
from scons_ascend.manifest.schema import (
    BOOLEAN,
    NUMBER,
    TEXT,
    WORD,
    choice,
    either,
    layer,
    list_of,
    map_of,
    matching,
    optional,
    record,
)
from scons_ascend.manifest.yaml_tree import YamlNode, read_yaml
from scons_ascend.model import KERNEL_TYPES, LoaderRules, Located, Pattern, Soc, Toolchain
from scons_ascend.toolchain import inheritance
from scons_ascend.toolchain.catalog import Catalog
from scons_ascend.toolchain.unused_keys import warnings_of_unused_keys
from scons_ascend.toolchain.validation import checked_toolchain

_Commands = tuple[tuple[str, ...], ...]

_FLAGS = keys.ARGUMENTS
_REMEDY = record({"errors": list_of(TEXT), "flags": _FLAGS, "advice": TEXT})
_INSTRUCTION = matching(r"!?(?=.{1,33}$)[01x]*\*[01x]*", "up to 32 of 0, 1 and x, with one * for the other bits")
_CORE = record({"arch": TEXT, "flags": _FLAGS, "macros": list_of(TEXT), "ending_flags": _FLAGS})
_TYPE = record(
    {
        "cores": list_of(WORD).about("One compiler pass for each."),
        "ratio": list_of(NUMBER).about("Cube cores and vector cores per block."),
        "magic": TEXT,
        "core_type": TEXT,
        "meta": NUMBER.about("The kernel type's number in the image's metadata."),
        "suffixes": map_of(TEXT).about("What each core's entry symbol ends in."),
        "suffix_flag": TEXT.about("The flag that makes the compiler add the suffixes."),
        "defines": keys.DEFINES,
        "cross_core": BOOLEAN.about("Whether its cores can synchronise."),
    }
)


def _check_commands(commands: _Commands, node: YamlNode) -> _Commands:
    if not commands or not all(map(_is_complete, commands)):
        fix = "Write a list of commands, each a list: [[program, argument, ...]]."
        raise AscendError("a command needs a program and its arguments", node.at, fix)
    return commands


def _is_complete(command: tuple[str, ...]) -> bool:
    return len(command) >= 2 and command[0].strip() != ""


_COMMANDS = list_of(_FLAGS).then(_check_commands)
_PLATFORM = record(dict.fromkeys(PLATFORM_FACTS, NUMBER))
_PACKAGE_LINE = record(
    {"soc": TEXT, "chip": TEXT, "folders": list_of(TEXT), "like": list_of(TEXT), "platform": _PLATFORM}
)
_SETTINGS = keys.conditional({})
_NAMES = list_of(keys.NAME)
#: The keys that only planners read. They may differ between releases of the toolkit.
_RELEASE_KEYS = {
    "flags": _FLAGS.about("Arguments of every device compile."),
    "defines": keys.DEFINES,
    "options": map_of(optional(_FLAGS)).about("The arguments that settings turn into."),
    "wrapper": map_of(optional(list_of(TEXT))).about("C++ lines for the generated entry wrapper."),
    "prints": BOOLEAN.about("Whether the toolkit has a way to print from a kernel."),
    "loader": record(dict.fromkeys(LoaderRules._fields, BOOLEAN)).about("What the loader demands of an image."),
}


def _check_release(item: dict[str, Any], node: YamlNode) -> dict[str, Any]:
    if "cann" not in item:
        raise AscendError("this item names no release", node.at, 'Add a range, such as cann: "<9".')
    return item


_RELEASE = record({"cann": keys.CANN, **_RELEASE_KEYS}).then(_check_release)
TOOLCHAIN = record(
    {
        "extends": WORD.about("The toolchain file that this one is merged over."),
        "socs": either(map_of(_NAMES), _NAMES).about("SoC names: a list, or a list for each product line."),
        "aliases": map_of(WORD).about("Short names. In a 'socs' filter each stands for its product line."),
        "synonyms": map_of(WORD).about("Other spellings of one SoC."),
        "ambiguous": map_of(list_of(TEXT)).about("Names to refuse, with the readings to offer."),
        "doubtful": map_of(list_of(TEXT)).about("Aliases that other chips are called too, with the readings to offer."),
        "unsupported": map_of(TEXT).about("Chips that cannot be built for, with the reason."),
        "device": BOOLEAN.about("Whether it needs the CANN toolkit."),
        "emulation": optional(WORD).about("The toolchain file that builds for these chips under run_mode=emu."),
        "image_suffix": matching(r"\.(?!json$)\w+", "a file suffix such as .o"),
        "entry_prefix": TEXT,
        "cores": map_of(optional(_CORE)),
        "types": map_of(optional(either(_TYPE, WORD)), choice(*KERNEL_TYPES)),
        "commands": map_of(_COMMANDS).about("For each job, a list of commands."),
        **_RELEASE_KEYS,
        "releases": list_of(_RELEASE).about("What differs in some releases of the toolkit."),
        "launchers": keys.CANN.about("The releases for which launchers can be built."),
        "probed": _FLAGS.about("Flags that are used only if the compiler accepts them."),
        "remedies": map_of(optional(_REMEDY)).about("What helps against particular errors of the compiler."),
        "instructions": map_of(optional(list_of(_INSTRUCTION)), choice("cube", "vec", "sync")).about(
            "The machine code from which a kernel's type is inferred."
        ),
        "arch_flags": _FLAGS.about("Starts of the flags that choose an architecture."),
        "values": map_of(TEXT).about("More placeholders for commands and options."),
        "acl_options": keys.ACL_OPTIONS,
        "packages": map_of(_PACKAGE_LINE).about("For each product line, how operator packages know it."),
        "settings": layer("toolchain", _SETTINGS),
        "profiles": map_of(layer("toolchain profile", _SETTINGS)),
    }
)


def read_catalog(folders: Sequence[Pattern], tracker: FileTracker) -> Catalog:
    """Read the project's folders and then the shipped one. The first file to use a name has it."""
    own_paths = _toolchain_paths([_existing_folder(pattern, tracker) for pattern in folders], tracker)
    shipped_paths = _toolchain_paths([shipped("toolchains")], tracker)
    trees = {path: _parse(path, tracker) for path in (*own_paths, *shipped_paths)}
    files = {path: _read_keys(path, tree) for path, tree in trees.items()}

    toolchains: dict[str, Toolchain] = {}
    emulations: dict[str, Toolchain] = {}
    names = _SocNames()
    for path in files:
        family = inheritance.family_of(path)
        if family in toolchains:
            continue
        values = inheritance.resolve(path, files)
        at = Position(path, 1)
        if values.get("socs"):
            toolchains[family] = checked_toolchain(family, values, at)
            if values.get("emulation"):
                emulations[family] = _emulation(family, values, files)
        elif not inheritance.is_extended(family, files):
            raise AscendError("this toolchain file names no SoC", at, "Add 'socs: [Name]'.")
        names.add(family, values)

    return Catalog(
        stored_toolchains={family: stored_values.to_bytes(each) for family, each in toolchains.items()},
        stored_emulations={family: stored_values.to_bytes(each) for family, each in emulations.items()},
        socs=names.socs,
        aliases=_checked_soc_names(names.aliases, names.socs),
        synonyms=_checked_soc_names(names.synonyms, names.socs),
        ambiguous=names.ambiguous,
        doubtful=names.doubtful,
        unsupported=names.unsupported,
        digest=digest_of(files),
        warnings=warnings_of_unused_keys(
            own_files=[trees[path] for path in own_paths],
            shipped_files=[files[path] for path in shipped_paths],
            toolchains=[*toolchains.values(), *emulations.values()],
        ),
    )


def read_for_release(
    folders: Sequence[Pattern], tracker: FileTracker, family: str, release: str, is_emulation: bool = False
) -> Toolchain:
    """Return a family of the catalog, with the ``releases`` items that hold for a toolkit's version."""
    own_folders = [_existing_folder(pattern, tracker) for pattern in folders]
    paths = _toolchain_paths([*own_folders, shipped("toolchains")], tracker)
    files = {path: _read_keys(path, _parse(path, tracker)) for path in paths}
    path = next(path for path in paths if inheritance.family_of(path) == family)
    values = inheritance.resolve(path, files, release)
    if is_emulation:
        return _emulation(family, values, files, release)
    return checked_toolchain(family, values, Position(path, 1))


def _emulation(
    family: str, chip_values: Mapping[str, Any], files: Mapping[str, dict[str, Any]], release: str = ""
) -> Toolchain:
    values = inheritance.resolve_emulation(chip_values, files, release)
    return checked_toolchain(family, values, chip_values["emulation"].at, is_emulation=True)


def _toolchain_paths(folders: Sequence[str], tracker: FileTracker) -> list[str]:
    paths = []
    for folder in folders:
        for name in sorted(tracker.listing(folder)):
            if name.lower().endswith(inheritance.SUFFIXES) and not name.startswith("."):
                paths.append(os.path.join(folder, name))
    return paths


def _existing_folder(pattern: Pattern, tracker: FileTracker) -> str:
    folder = os.path.normpath(os.path.join(pattern.folder, pattern.text))
    if not tracker.digest(folder) or not os.path.isdir(folder):
        fix = "Name a folder of toolchain files."
        raise AscendError(f"'{pattern.text}' is not a folder", pattern.at, fix)
    return folder


def _parse(path: str, tracker: FileTracker) -> YamlNode:
    # Asking for the digest makes the catalog depend on the file.
    tracker.digest(path)
    return read_yaml(path)


def _read_keys(path: str, tree: YamlNode) -> dict[str, Any]:
    values: dict[str, Any] = TOOLCHAIN.read(tree)
    if isinstance(values.get("socs"), tuple):
        # A plain list of SoCs is one product line, which has the name of the family.
        values["socs"] = {inheritance.family_of(path): values["socs"]}
    return values


class _SocNames:
    """Collects the names that files give to SoCs. A name keeps its first meaning."""

    def __init__(self) -> None:
        self.socs: dict[str, Soc] = {}
        self.aliases: dict[str, Located] = {}
        self.synonyms: dict[str, Located] = {}
        self.ambiguous: dict[str, tuple[str, ...]] = {}
        self.doubtful: dict[str, tuple[str, ...]] = {}
        self.unsupported: dict[str, str] = {}

    def add(self, family: str, values: Mapping[str, Any]) -> None:
        for line, spellings in values.get("socs", {}).items():
            for spelling in spellings:
                name = spelling.text.lower()
                self.socs.setdefault(name, Soc(name, spelling.text, line, family))
        for name, choices in values.get("doubtful", {}).items():
            # A file that was read earlier has settled what its alias means.
            if name.lower() not in self.aliases:
                self.doubtful.setdefault(name.lower(), choices)
        for name, reason in values.get("unsupported", {}).items():
            self.unsupported.setdefault(name.lower(), reason)
        for alias, soc in values.get("aliases", {}).items():
            self.aliases.setdefault(alias.lower(), soc)
        for synonym, soc in values.get("synonyms", {}).items():
            self.synonyms.setdefault(synonym.lower(), soc)
        for name, choices in values.get("ambiguous", {}).items():
            self.ambiguous.setdefault(name.lower(), choices)


def _checked_soc_names(meanings: Mapping[str, Located], socs: Mapping[str, Soc]) -> dict[str, str]:
    """Return the SoC name that each alias or synonym stands for. An unknown SoC is an error."""
    checked = {}
    for name, meaning in meanings.items():
        soc_name = meaning.text.lower()
        if soc_name not in socs:
            fix = suggest(meaning.text, socs)
            raise AscendError(f"'{meaning.text}' is in no 'socs' list", meaning.at, fix)
        checked[name] = soc_name
    return checked
