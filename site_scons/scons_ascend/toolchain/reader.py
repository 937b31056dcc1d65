"""Reading toolchain files into a catalog."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from typing import Any

from scons_ascend import shipped
from scons_ascend.errors import AscendError, Position, suggest
from scons_ascend.files.io import digest_of
from scons_ascend.files.tracker import FileTracker
from scons_ascend.manifest import keys as words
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
from scons_ascend.model import KERNEL_TYPES, Core, KernelType, Located, Pattern, SettingsLayer, Soc, Toolchain
from scons_ascend.toolchain.catalog import Catalog

_FLAGS = words.ARGUMENTS
_CORE = record({"arch": TEXT, "flags": _FLAGS, "macros": list_of(TEXT)})
_TYPE = record(
    {
        "cores": list_of(WORD).about("One compiler pass for each."),
        "ratio": list_of(NUMBER).about("Cube cores and vector cores per block."),
        "magic": TEXT,
        "core_type": TEXT,
        "meta": NUMBER.about("The kernel type's number in the image's metadata."),
        "suffixes": map_of(TEXT).about("What each core's entry symbol ends in."),
        "suffix_flag": TEXT.about("The flag that makes the compiler add the suffixes."),
        "defines": words.DEFINES,
        "cross_core": BOOLEAN.about("Whether its cores can synchronise."),
    }
)


def _job(listed: tuple[tuple[str, ...], ...], node: YamlNode) -> tuple[tuple[str, ...], ...]:
    if not listed or any(len(command) < 2 or not command[0].strip() for command in listed):
        fix = "Write a list of commands, each a list: [[program, argument, ...]]."
        raise AscendError("a command needs a program and its arguments", node.at, fix)
    return listed


_SETTINGS = words.conditional({})
_NAMES = list_of(words.NAME)
TOOLCHAIN = record(
    {
        "extends": WORD.about("The toolchain file that this one is merged over."),
        "socs": either(map_of(_NAMES), _NAMES).about("SoC names: a list, or a list for each product line."),
        "aliases": map_of(WORD).about("Short names. In a 'socs' filter each stands for its product line."),
        "synonyms": map_of(WORD).about("Other spellings of one SoC."),
        "ambiguous": map_of(list_of(TEXT)).about("Names to refuse, with the readings to offer."),
        "device": BOOLEAN.about("Whether it needs the CANN toolkit."),
        "image_suffix": matching(r"\.(?!json$)\w+", "a file suffix such as .o"),
        "entry_prefix": TEXT,
        "cores": map_of(optional(_CORE)),
        "types": map_of(optional(either(_TYPE, WORD)), choice(*KERNEL_TYPES)),
        "commands": map_of(list_of(_FLAGS).then(_job)).about("For each job, a list of commands."),
        "flags": _FLAGS.about("Arguments of every device compile."),
        "defines": words.DEFINES,
        "options": map_of(optional(_FLAGS)).about("The arguments that settings turn into."),
        "probed": _FLAGS.about("Flags that are used only if the compiler accepts them."),
        "arch_flags": _FLAGS.about("Starts of the flags that choose an architecture."),
        "wrapper": map_of(list_of(TEXT)).about("C++ lines for the generated entry wrapper."),
        "values": map_of(TEXT).about("More placeholders for commands and options."),
        "acl_options": words.ACL_OPTIONS,
        "settings": layer("toolchain", _SETTINGS),
        "profiles": map_of(layer("toolchain profile", _SETTINGS)),
    }
)


def read_catalog(folders: Sequence[Pattern], tracker: FileTracker) -> Catalog:
    """Read the project's folders and then the shipped one. The first file to name a SoC or an alias has it."""
    files = {path: _read(path, tracker) for folder in _folders(folders, tracker) for path in _listed(folder, tracker)}
    catalog = Catalog({}, {}, {}, {}, {}, digest_of(files))
    for path, values in files.items():
        family = _stem(path)
        if family in catalog.toolchains:
            continue
        merged, names = _extended(path, files, ())
        if names.get("socs"):
            catalog.toolchains[family] = _toolchain(family, merged, Position(path, 1))
        elif not any(other.get("extends", ("",))[0] == family for other in files.values()):
            raise AscendError("this toolchain file names no SoC", Position(path, 1), "Add 'socs: [Name]'.")
        _add_names(catalog, family, names or values)
    for table in ("aliases", "synonyms"):
        for name, word in getattr(catalog, table).items():
            if word.text.lower() not in catalog.socs:
                raise AscendError(f"'{word.text}' is in no 'socs' list", word.at, suggest(word.text, catalog.socs))
            getattr(catalog, table)[name] = word.text.lower()
    return catalog


def _folders(patterns: Sequence[Pattern], tracker: FileTracker) -> list[str]:
    folders = [os.path.normpath(os.path.join(pattern.folder, pattern.text)) for pattern in patterns]
    for folder, pattern in zip(folders, patterns, strict=True):
        if not tracker.digest(folder) or not os.path.isdir(folder):
            raise AscendError(f"'{pattern.text}' is not a folder", pattern.at, "Name a folder of toolchain files.")
    return [*folders, shipped("toolchains")]


def _listed(folder: str, tracker: FileTracker) -> list[str]:
    names = sorted(tracker.listing(folder))
    return [os.path.join(folder, n) for n in names if n.lower().endswith((".yaml", ".yml")) and not n.startswith(".")]


def _stem(path: str) -> str:
    return os.path.splitext(os.path.basename(path))[0]


def _read(path: str, tracker: FileTracker) -> dict[str, Any]:
    tracker.digest(path)
    values: dict[str, Any] = TOOLCHAIN.read(read_yaml(path))
    if isinstance(values.get("socs"), tuple):
        values["socs"] = {_stem(path): values["socs"]}
    return values


def _extended(path: str, files: dict[str, dict[str, Any]], chain: tuple[str, ...]) -> tuple[Any, Any]:
    """Return a file merged over its parents, and its names. Names pass down only from a file that it replaces."""
    values = files[path]
    if "extends" not in values:
        return values, values
    wanted: Located = values["extends"]
    stem = _stem(wanted.text) if wanted.text.endswith((".yaml", ".yml")) else wanted.text
    parents = [other for other in files if _stem(other) == stem and other not in (*chain, path)]
    if not parents:
        if any(_stem(other) == stem for other in files):
            cycle = " -> ".join(map(_stem, (*chain, path, stem)))
            raise AscendError(f"'extends' cycle: {cycle}", wanted.at, "Remove one of these links.")
        raise AscendError(f"no toolchain file '{wanted.text}'", wanted.at, suggest(stem, map(_stem, files)))
    merged, names = _extended(parents[0], files, (*chain, path))
    return _merge(merged, values), _merge(names, values) if stem == _stem(path) else values


def _merge(base: Any, over: Any) -> Any:
    """Merge mappings key by key; any other value replaces."""
    if isinstance(base, SettingsLayer) and isinstance(over, SettingsLayer):
        return over._replace(values=_merge(base.values, over.values))
    if isinstance(base, dict) and isinstance(over, dict):
        return {**base, **{key: _merge(base.get(key), value) for key, value in over.items()}}
    return over


def _add_names(catalog: Catalog, family: str, values: Mapping[str, Any]) -> None:
    for line, names in values.get("socs", {}).items():
        for name in names:
            catalog.socs.setdefault(name.text.lower(), Soc(name.text.lower(), name.text, line, family))
    for table in ("aliases", "synonyms", "ambiguous"):
        for name, meaning in values.get(table, {}).items():
            getattr(catalog, table).setdefault(name.lower(), meaning)


def _toolchain(family: str, values: Mapping[str, Any], at: Position) -> Toolchain:
    cores = {name: Core(**core) for name, core in values.get("cores", {}).items() if core is not None}
    commands = values.get("commands", {})
    for key, present in (("cores", cores), ("types", values.get("types"))):
        if not present:
            raise AscendError(f"this toolchain has no '{key}'", at, "Add them, or 'extends:' a shipped family.")
    for job in ("compile", "preprocess", "link"):
        if not commands.get(job):
            raise AscendError(f"this toolchain has no '{job}' command", at, "Add it, or 'extends:' a shipped family.")
    for job, listed in commands.items():
        if job != "probe" and "{output}" not in listed[-1]:
            raise AscendError(f"the '{job}' command does not name {{output}}", at, "Give it as a whole argument.")
    declared = {name: kind for name, kind in values["types"].items() if kind is not None}
    types = {name: _kernel_type(name, kind, cores, at) for name, kind in declared.items() if isinstance(kind, dict)}
    for name, kind in declared.items():
        if isinstance(kind, Located):
            if kind.text not in types:
                raise AscendError(f"'{kind.text}' is not a type of this family", kind.at, suggest(kind.text, types))
            types[name] = types[kind.text]
    return Toolchain(
        family=family,
        needs_toolkit=values.get("device", True),
        image_suffix=values.get("image_suffix", ".o"),
        entry_prefix=values.get("entry_prefix", ""),
        cores=cores,
        types=types,
        commands=commands,
        flags=values.get("flags", ()),
        defines=values.get("defines", {}),
        options={name: flags for name, flags in values.get("options", {}).items() if flags is not None},
        probed=values.get("probed", ()),
        arch_flags=values.get("arch_flags", ()),
        wrapper=values.get("wrapper", {}),
        values=values.get("values", {}),
        acl_options=values.get("acl_options", {}),
        settings=values.get("settings", SettingsLayer("toolchain", at, {})),
        profiles=values.get("profiles", {"release": SettingsLayer("toolchain profile", at, {})}),
    )


def _kernel_type(name: str, values: Mapping[str, Any], cores: Mapping[str, Core], at: Position) -> KernelType:
    missing = [key for key in ("cores", "ratio", "magic", "core_type", "meta") if not values.get(key)]
    if missing or len(values["ratio"]) != 2:
        raise AscendError(f"the type '{name}' needs {', '.join(missing) or 'two numbers as its ratio'}", at)
    for core in values["cores"]:
        if core.text not in cores:
            raise AscendError(f"this family has no core '{core.text}'", core.at, suggest(core.text, cores))
    plain = {"suffixes": {}, "suffix_flag": "", "defines": {}, "cross_core": False}
    return KernelType(**{**plain, **values, "name": name, "cores": tuple(core.text for core in values["cores"])})
