"""All of the doctor's checks, in their order."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Callable, Mapping

from scons_ascend.doctor import machine_checks, project_checks, report_facts
from scons_ascend.doctor.findings import ERROR, Finding, Findings
from scons_ascend.doctor.probe_checks import check_with_probes
from scons_ascend.doctor.program_checks import check_programs
from scons_ascend.manifest.variables import read_variables, words_for_the_tool
from scons_ascend.model import Soc
from scons_ascend.rules.library.kind import Library, Program
from scons_ascend.rules.registry import KINDS
from scons_ascend.toolchain.catalog import Catalog
from scons_ascend.workspace.configuration import Configuration, configurations
from scons_ascend.workspace.workspace import Workspace


def examine(
    root: str,
    manifest: str,
    words: Mapping[str, str],
    on_finding: Callable[[Finding], None] | None,
    launches: bool = False,
) -> list[Finding]:
    """Check the project in ``root`` and this machine. That folder becomes the current one."""
    os.chdir(root)
    findings = Findings(on_finding)
    report_facts.add_facts(findings, words)
    with tempfile.TemporaryDirectory(prefix="scons-ascend-") as folder:
        examination = _Examination(findings, root, words_for_the_tool(words), os.path.realpath(folder))
        examination.run(manifest, launches)
    return findings.all


class _Examination:
    def __init__(self, findings: Findings, root: str, words: dict[str, str], temporary_folder: str) -> None:
        self._findings = findings
        self._words = words
        variables = read_variables(words, root, {})
        self._workspace = Workspace(root, variables, KINDS, _ignore_notice)
        # Programs are examined and probes are built in a workspace of their own,
        # so that nothing that the project's builds have stored can hide a fault.
        probe_variables = variables._replace(
            build_dir=temporary_folder,
            profile="release",
            intermediates=False,
        )
        self._probe_workspace = Workspace(root, probe_variables, KINDS, _ignore_notice)

    def run(self, manifest: str, launches: bool) -> None:
        findings = self._findings
        workspace = self._workspace
        has_manifest = project_checks.check_manifest(findings, workspace, manifest)
        project_checks.check_toolchain_files(findings, workspace)
        self._probe_workspace.project.toolchains = workspace.project.toolchains
        catalog = self._probe_workspace.catalog()

        socs = project_checks.check_socs(findings, workspace, self._words, has_manifest)
        npus = [soc for soc in socs if catalog.toolchain_of(soc).needs_toolkit]
        cpus = [soc for soc in socs if soc not in npus]

        has_toolkit = machine_checks.check_toolkit(findings, self._probe_workspace, is_needed=bool(npus))
        to_probe = []
        if has_toolkit:
            to_probe += self._check_npu_programs(npus, catalog)
        to_probe += self._check_cpu_programs(cpus, catalog)
        machine_checks.check_npu_smi(findings, catalog)
        machine_checks.check_cache(findings, workspace.variables)

        types_in_use = set()
        if has_manifest:
            buildable = socs if has_toolkit else cpus
            types_in_use = project_checks.check_settings(findings, workspace, buildable)
        for config in to_probe:
            is_chosen = config.soc in socs
            check_with_probes(findings, config, is_chosen, types_in_use, launches=launches and is_chosen)
        if launches and not any(config.soc in socs for config in to_probe):
            findings.add("launch", ERROR, "nothing can be built, so nothing was launched", "Mend the faults above.")

    def _check_npu_programs(self, npus: list[Soc], catalog: Catalog) -> list[Configuration]:
        """Return what to probe. A toolkit is worth testing even if no NPU is asked for."""
        if npus:
            return self._check_programs(_first_of_each_family(npus), are_chosen=True)
        return self._check_programs([_npu_with_most_types(catalog)], are_chosen=False)

    def _check_cpu_programs(self, cpus: list[Soc], catalog: Catalog) -> list[Configuration]:
        """Return what to probe. The CPU's programs are always shown, but probed only on demand."""
        if cpus:
            return self._check_programs(cpus, are_chosen=True)
        self._check_programs([catalog.cpu_soc()], are_chosen=False)
        return []

    def _check_programs(self, socs: list[Soc], are_chosen: bool) -> list[Configuration]:
        """Return the configurations that have the programs to build a kernel."""
        kinds = self._workspace.project.kinds.values()
        has_libraries = Library.name in kinds or Program.name in kinds
        complete = []
        for config in configurations(self._probe_workspace, socs):
            is_complete = check_programs(
                self._findings,
                config,
                self._words,
                builds_kernels=are_chosen,
                builds_libraries=are_chosen and has_libraries,
            )
            if is_complete:
                complete.append(config)
        return complete


def _first_of_each_family(socs: list[Soc]) -> list[Soc]:
    first_socs: dict[str, Soc] = {}
    for soc in socs:
        first_socs.setdefault(soc.family, soc)
    return list(first_socs.values())


def _npu_with_most_types(catalog: Catalog) -> Soc:
    """Of several that have equally many kernel types, return the first."""
    npus = [soc for soc in catalog.socs.values() if catalog.toolchain_of(soc).needs_toolkit]
    return max(npus, key=lambda soc: len(catalog.toolchain_of(soc).types))


def _ignore_notice(text: str) -> None:
    """The findings say all that a build's notices would."""
