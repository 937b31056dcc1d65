"""Checks of the project: its manifest, its toolchain files, its SoCs and its settings."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import NamedTuple

from scons_ascend.doctor.findings import NOTE, OK, WARNING, Findings
from scons_ascend.doctor.origins import origin_of
from scons_ascend.errors import AscendError, Position
from scons_ascend.model import Pattern, Soc
from scons_ascend.workspace.configuration import Configuration, configurations
from scons_ascend.workspace.settings import TargetKeys, active_layers, merge
from scons_ascend.workspace.workspace import SocChoice, Workspace


class TypeInUse(NamedTuple):
    """A kernel type that some kernel of the project has on some family."""

    family: str
    kernel_type: str


def check_manifest(findings: Findings, workspace: Workspace, manifest: str) -> bool:
    """Read the manifest into the workspace, and return whether that worked."""
    if not os.path.isfile(manifest):
        text = f"no {manifest} in {workspace.root}; SConscript files are not read"
        findings.add("project", NOTE, text)
        return False
    try:
        project = workspace.add_manifest(Pattern(folder="", text=manifest, at=Position(manifest)))
    except AscendError as error:
        findings.add_fault("project", error, stops_build=True)
        return False
    path = os.path.join(workspace.root, manifest)
    findings.add("project", OK, f"{path}, targets: {len(project.kinds)}")
    return True


def check_toolchain_files(findings: Findings, workspace: Workspace) -> None:
    """If the project's own files are broken, the shipped ones serve for the other checks."""
    try:
        for warning in workspace.catalog().warnings:
            text, _, fix = warning.partition("\n")
            findings.add("toolchain files", WARNING, text.replace(" warning:", ""), fix)
    except AscendError as error:
        findings.add_fault("toolchain files", error, stops_build=True)
        workspace.project.toolchains = []


def check_socs(
    findings: Findings,
    workspace: Workspace,
    words: Mapping[str, str],
    has_manifest: bool,
) -> list[Soc]:
    """Return the SoCs that a build would choose."""
    try:
        choice = workspace.choose_socs()
    except AscendError as error:
        # Without a manifest, a SConscript that we have not read may name the SoC.
        stops_build = has_manifest or bool(workspace.variables.soc)
        findings.add_fault("SoC", error, stops_build)
        return []
    names = ", ".join(f"{soc.spelling} ({soc.family})" for soc in choice.socs)
    findings.add("SoC", OK, f"{names}, from {_origin_of_socs(choice, workspace, words)}")
    return choice.socs


def check_settings(findings: Findings, workspace: Workspace, socs: list[Soc]) -> set[TypeInUse]:
    """Apply the project's profile, range of versions and conditions. Return the types of its kernels."""
    types = set()
    try:
        for config in configurations(workspace, socs):
            config.check_toolkit()
            types.update(_types_in_use(config))
            _check_include_folders(findings, config)
    except AscendError as error:
        findings.add_fault("settings", error, stops_build=True)
    return types


def _check_include_folders(findings: Findings, config: Configuration) -> None:
    """A folder with a placeholder is known only to a build."""
    for target in filter(config.builds, config.workspace.project.targets()):
        for layer in active_layers(target, config):
            for folder in layer.values.get("include_dirs", ()):
                if "{" not in folder and not os.path.isdir(folder):
                    fix = "Correct it, or fetch what should be there: git submodule update --init --recursive"
                    findings.add("include folder", WARNING, f"{layer.at}: '{folder}' does not exist", fix)


def _origin_of_socs(choice: SocChoice, workspace: Workspace, words: Mapping[str, str]) -> str:
    if choice.is_fallback:
        return "the manifest's 'fallback', as there is no toolkit"
    if origin := origin_of("soc", words):
        return origin
    if workspace.project.socs:
        return "the manifest's 'socs'"
    return "npu-smi"


def _types_in_use(config: Configuration) -> list[TypeInUse]:
    project = config.workspace.project
    types = []
    for name in project.kinds:
        target = project.target(name)
        if not config.builds(target):
            continue
        keys = merge(TargetKeys, active_layers(target, config))
        kernel_type = keys.type or keys.default_type
        if kernel_type:
            types.append(TypeInUse(family=config.soc.family, kernel_type=kernel_type.text))
    return types
