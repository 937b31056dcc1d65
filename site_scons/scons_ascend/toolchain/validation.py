"""Checking that the keys of a family, inherited ones included, make a complete ``Toolchain``."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from scons_ascend.errors import AscendError, Position, suggest
from scons_ascend.model import Core, KernelType, LoaderRules, Located, PackageLine, Remedy, SettingsLayer, Toolchain

_REQUIRED_JOBS = ("compile", "preprocess", "link")
_REQUIRED_TYPE_KEYS = ("cores", "ratio", "magic", "core_type", "meta")


def checked_toolchain(family: str, values: Mapping[str, Any], at: Position, is_emulation: bool = False) -> Toolchain:
    cores = {}
    for name, core in _without_nulls(values.get("cores", {})).items():
        cores[name] = Core(**core)
    fix = "Add them, or 'extends:' a shipped family."
    if not cores:
        raise AscendError("this toolchain has no 'cores'", at, fix)
    if not values.get("types"):
        raise AscendError("this toolchain has no 'types'", at, fix)
    commands = values.get("commands", {})
    _check_jobs(commands, at)
    return Toolchain(
        family=family,
        needs_toolkit=is_emulation or values.get("device", True),
        is_emulation=is_emulation,
        image_suffix=values.get("image_suffix", ".o"),
        entry_prefix=values.get("entry_prefix", ""),
        cores=cores,
        types=_kernel_types(_without_nulls(values["types"]), cores, at),
        commands=commands,
        flags=values.get("flags", ()),
        defines=values.get("defines", {}),
        options=_without_nulls(values.get("options", {})),
        probed=values.get("probed", ()),
        remedies=_remedies(_without_nulls(values.get("remedies", {})), at),
        instructions=_without_nulls(values.get("instructions", {})),
        arch_flags=values.get("arch_flags", ()),
        wrapper=_without_nulls(values.get("wrapper", {})),
        loader=LoaderRules(**values.get("loader", {})),
        launchers=values.get("launchers"),
        prints=values.get("prints", True),
        values=values.get("values", {}),
        acl_options=values.get("acl_options", {}),
        packages={line: PackageLine(**names) for line, names in values.get("packages", {}).items()},
        settings=values.get("settings", SettingsLayer("toolchain", at, {})),
        profiles=values.get("profiles", {"release": SettingsLayer("toolchain profile", at, {})}),
    )


def _without_nulls(mapping: Mapping[str, Any]) -> dict[str, Any]:
    """A file removes an inherited core, type, option or part of the wrapper by setting it to null."""
    return {name: value for name, value in mapping.items() if value is not None}


def _remedies(declared: Mapping[str, Any], at: Position) -> tuple[Remedy, ...]:
    remedies = []
    for name, values in declared.items():
        remedy = Remedy(**values)
        if not remedy.errors or not (remedy.flags or remedy.advice):
            raise AscendError(f"the remedy '{name}' needs 'errors', and 'flags' or 'advice'", at)
        remedies.append(remedy)
    return tuple(remedies)


def _check_jobs(jobs: Mapping[str, tuple[tuple[str, ...], ...]], at: Position) -> None:
    for job in _REQUIRED_JOBS:
        if not jobs.get(job):
            fix = "Add it, or 'extends:' a shipped family."
            raise AscendError(f"this toolchain has no '{job}' command", at, fix)
    for job, commands in jobs.items():
        last_command = commands[-1]
        if job != "probe" and "{output}" not in last_command:
            fix = "Give it as a whole argument."
            raise AscendError(f"the '{job}' command does not name {{output}}", at, fix)


def _kernel_types(declared: Mapping[str, Any], cores: Mapping[str, Core], at: Position) -> dict[str, KernelType]:
    """Each type is declared by a mapping, or by the name of another type to build it as."""
    types = {}
    for name, values in declared.items():
        if isinstance(values, dict):
            types[name] = _kernel_type(name, values, cores, at)
    for name, other in declared.items():
        if isinstance(other, Located):
            if other.text not in types:
                message = f"'{other.text}' is not a type of this family"
                raise AscendError(message, other.at, suggest(other.text, types))
            types[name] = types[other.text]
    return types


def _kernel_type(name: str, values: Mapping[str, Any], cores: Mapping[str, Core], at: Position) -> KernelType:
    missing = [key for key in _REQUIRED_TYPE_KEYS if not values.get(key)]
    if missing:
        raise AscendError(f"the type '{name}' needs {', '.join(missing)}", at)
    if len(values["ratio"]) != 2:
        raise AscendError(f"the type '{name}' needs two numbers as its ratio", at)
    for core in values["cores"]:
        if core.text not in cores:
            message = f"this family has no core '{core.text}'"
            raise AscendError(message, core.at, suggest(core.text, cores))
    return KernelType(
        name=name,
        cores=tuple(core.text for core in values["cores"]),
        ratio=values["ratio"],
        magic=values["magic"],
        core_type=values["core_type"],
        meta=values["meta"],
        suffixes=values.get("suffixes", {}),
        suffix_flag=values.get("suffix_flag", ""),
        defines=values.get("defines", {}),
        cross_core=values.get("cross_core", False),
    )
