"""scons-ascend doctor"""

from __future__ import annotations

import argparse
import os
import shlex
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from scons_ascend.cli import options
from scons_ascend.doctor import probes
from scons_ascend.doctor.probe_builder import ProbeBuilder
from scons_ascend.errors import AscendError, Position
from scons_ascend.formats.placeholders import fill_text
from scons_ascend.manifest.variables import read_variables
from scons_ascend.model import Pattern, Soc, Tool
from scons_ascend.rules.registry import KINDS
from scons_ascend.toolchain.npu_smi import detect_soc
from scons_ascend.toolchain.toolkit import header_roots
from scons_ascend.workspace.configuration import Configuration, configurations
from scons_ascend.workspace.settings import TargetKeys, active_layers, merge
from scons_ascend.workspace.workspace import Workspace

add_arguments = options.add_words

_MANIFEST = "ascend.yaml"
_KERNEL_JOBS = ("compile", "preprocess", "merge", "link")
_ROLES = {"compiler": "compiler", "linker": "linker", "cxx": "host compiler"}
_VARIABLES = {"soc": "SOC_VERSION", "compiler": "PYASC_COMPILER", "linker": "PYASC_LINKER", "cxx": "CXX"}


class Finding(NamedTuple):
    name: str
    #: ok, note, warning, or error: the build as it is configured cannot work.
    status: str
    text: str
    fix: str = ""
    #: The SoC that a probe was built for.
    soc: str = ""


def run(arguments: argparse.Namespace) -> int:
    with tempfile.TemporaryDirectory(prefix="scons-ascend-") as folder:
        doctor = _Doctor(options.only_variables(arguments.words), os.path.realpath(folder), not arguments.json)
        doctor.examine()
    errors, warnings = (sum(f.status == status for f in doctor.findings) for status in ("error", "warning"))
    if arguments.json:
        options.print_json({"ok": not errors, "findings": [finding._asdict() for finding in doctor.findings]})
    else:
        verdict = "A build as configured cannot work" if errors else "Nothing here stops a build"
        print(f"\n{verdict} (errors: {errors}, warnings: {warnings}).")
    return int(bool(errors))


class _Doctor:
    def __init__(self, words: dict[str, str], scratch: str, aloud: bool) -> None:
        self.findings: list[Finding] = []
        self._words = words
        self._aloud = aloud
        root = options.find_root() or os.getcwd()
        os.chdir(root)
        variables = read_variables(words, root, {})
        self._workspace = Workspace(root, variables, KINDS, lambda text: None)
        # Tools are examined and probes are built apart from the project, with nothing remembered from its builds.
        plain = variables._replace(build_dir=scratch, profile="release", intermediates=False)
        self._lab = Workspace(root, plain, KINDS, lambda text: None)
        self._has_manifest = False

    def examine(self) -> None:
        self._project()
        socs = self._socs()
        catalog = self._lab.catalog()
        devices = [soc for soc in socs if catalog.toolchains[soc.family].needs_toolkit]
        hosts = [soc for soc in socs if soc not in devices]
        # With no NPU asked for, a toolkit is still worth testing: on the first family that has the most kernel types.
        spare = sorted(catalog.socs.values(), key=lambda soc: -len(catalog.toolchains[soc.family].types))
        spare_device, spare_host = (
            [s for s in spare if catalog.toolchains[s.family].needs_toolkit == d][:1] for d in (1, 0)
        )
        ready = []
        if has_toolkit := self._toolkit(devices):
            families = {soc.family: soc for soc in reversed(devices or spare_device)}
            ready += [
                config
                for config in configurations(self._lab, [*reversed(families.values())])
                if self._tools(config, devices)
            ]
        ready += [
            config for config in configurations(self._lab, hosts or spare_host) if self._tools(config, hosts) and hosts
        ]
        self._npu_smi()
        self._cache()
        types = self._types_in_use(socs if has_toolkit else hosts)
        for config in ready:
            self._probe(config, config.soc in socs, types)

    def _add(self, name: str, status: str, text: str, fix: str = "", soc: str = "") -> None:
        finding = Finding(name, status, text.strip(), fix.strip() if status != "ok" else "", soc)
        if finding in self.findings:
            return
        if self._aloud:
            if soc and soc != self.findings[-1].soc:
                print(f"\nProbe kernels for {soc}:")
            first, *more = finding.text.splitlines() or [""]
            more += f"Fix: {finding.fix}".splitlines() if finding.fix else []
            print(f"{status:<8} {name:<24} {first}", *(f"{'':<33} {line}" for line in more), sep="\n", flush=True)
        self.findings.append(finding)

    @contextmanager
    def _finding(self, name: str, needed: object = True) -> Iterator[None]:
        """Turn a fault into a finding, and carry on after the block."""
        try:
            yield
        except AscendError as error:
            text = f"{error.at}: {error.message}" if error.at else error.message
            self._add(name, "error" if needed else "warning", text, error.fix)

    def _origin(self, name: str) -> str:
        return f"{name}=" if self._words.get(name) else _VARIABLES[name] if os.environ.get(_VARIABLES[name]) else ""

    def _project(self) -> None:
        workspace = self._workspace
        if not os.path.isfile(_MANIFEST):
            self._add("project", "note", f"no {_MANIFEST} in {workspace.root}; SConscript files are not read")
            return
        with self._finding("project"):
            project = workspace.add_manifest(Pattern("", _MANIFEST, Position(_MANIFEST)))
            self._has_manifest = True
            self._add("project", "ok", f"{os.path.join(workspace.root, _MANIFEST)}, targets: {len(project.kinds)}")
        with self._finding("toolchain files"):
            workspace.catalog()
            self._lab.project.toolchains = workspace.project.toolchains
        # If the project's own files are broken, the shipped ones serve for the rest.
        workspace.project.toolchains = self._lab.project.toolchains

    def _socs(self) -> list[Soc]:
        workspace = self._workspace
        with self._finding("SoC", self._has_manifest or workspace.variables.soc):
            socs, notice, _ = workspace.choose_socs()
            origin = self._origin("soc") or ("the manifest's 'socs'" if workspace.project.socs else "npu-smi")
            origin = "the manifest's 'fallback', as there is no toolkit" if notice else origin
            self._add("SoC", "ok", ", ".join(f"{soc.spelling} ({soc.family})" for soc in socs) + f", from {origin}")
            return socs
        return []

    def _toolkit(self, devices: list[Soc]) -> bool:
        with self._finding("toolkit", devices):
            search = self._lab.search()
            if not (toolkit := search.toolkit):
                status = "error" if devices else "warning" if search.wrong else "note"
                fix = "To build for an NPU, install CANN and pass cann=DIR. soc=host needs no toolkit."
                self._add("toolkit", status, "\n".join(("none found", *search.tried)), fix)
                return False
            self._add("toolkit", "ok", f"{toolkit.root}, from {toolkit.origin}")
            for line in search.wrong:
                self._add("toolkit variable", "warning", line, "Correct the variable, or unset it.")
            fix = "Reinstall the toolkit. Until then 'cann:' ranges go unchecked, and 'when: cann' is an error."
            self._add("version", "ok" if toolkit.version else "warning", toolkit.version or "no file states it", fix)
            if toolkit.has_headers:
                self._add("layout", "ok", f"{toolkit.host}, headers in {toolkit.headers}")
            elif self._lab.variables.compiler:
                self._add("layout", "warning", "no Ascend C headers", "Name a whole toolkit with cann=DIR.")
            else:
                tried = (f"Tried {folder}" for folder in header_roots(toolkit.root, toolkit.host))
                text = "\n".join(("no Ascend C headers", *tried))
                self._add("layout", "error" if devices else "warning", text, "Reinstall the toolkit.")
                return False
            return True
        return False

    def _tools(self, config: Configuration, needed: object) -> bool:
        """Report each program that the family's commands run, and return whether those of a kernel are there."""
        places = {**config.toolchain.values, **({"cann": config.toolkit.root} if config.toolkit else {})}
        roles: dict[str, bool] = {}
        for job, listed in sorted(config.toolchain.commands.items(), key=lambda item: item[0] not in _KERNEL_JOBS):
            for command in filter(None, listed):
                roles.setdefault(fill_text(command[0], places).strip("{}"), job in _KERNEL_JOBS)
        has_libraries = not {"library", "program"}.isdisjoint(self._workspace.project.kinds.values())
        missing = {role for role, for_kernels in roles.items() if for_kernels}
        for role, for_kernels in roles.items():
            with self._finding(_ROLES.get(role, role), needed and (for_kernels or (has_libraries and role == "cxx"))):
                tool = config.programs.tool(role)
                inside = "the toolkit" if role in ("compiler", "linker") else "PATH"
                origin = (self._origin(role) if role in _ROLES else "") or inside
                self._add(_ROLES.get(role, role), "ok", f"{shlex.join(tool.argv)}, from {origin}\n{tool.version}")
                self._standard_headers(tool)
                missing.discard(role)
        return not missing

    def _standard_headers(self, tool: Tool) -> None:
        if tool.missed_dirs:
            folders = ":".join(filter(None, (*tool.missed_dirs, os.environ.get("CPLUS_INCLUDE_PATH"))))
            text = f"{os.path.basename(tool.argv[0])} does not find <cstdint> by itself, so builds add the folders"
            self._add("C++ headers", "warning", text, f"export CPLUS_INCLUDE_PATH={shlex.quote(folders)}")

    def _npu_smi(self) -> None:
        if not (program := shutil.which("npu-smi")):
            self._add("npu-smi", "note", "not on PATH; only running kernels on an NPU needs the driver")
            return
        with self._finding("npu-smi", needed=False):
            name = detect_soc(self._lab.catalog())
            shown = self._lab.catalog().find(name).spelling if name else "no chip"
            fix = "Run 'npu-smi info' to see why. A container needs the /dev/davinci* devices."
            self._add("npu-smi", "ok" if name else "warning", f"{program} shows {shown}", fix)

    def _cache(self) -> None:
        variables = self._workspace.variables
        if variables.cache == "disable":
            self._add("cache", "note", "disabled")
            return
        folder = existing = variables.cache_folder()
        while not os.path.lexists(existing):
            existing = os.path.dirname(existing) or "."
        if os.path.isdir(existing) and os.access(existing, os.W_OK | os.X_OK):
            self._add("cache", "ok", folder)
        else:
            fix = "Choose another folder with cache_dir= or SCONS_ASCEND_CACHE_DIR."
            self._add("cache", "warning", f"cannot write to {folder}, so nothing will be stored", fix)

    def _types_in_use(self, socs: list[Soc]) -> set[tuple[str, str]]:
        """Apply the project's profile, range and conditions. Return the family and type of each typed kernel."""
        workspace, types = self._workspace, set()
        with self._finding("settings"):
            for config in configurations(workspace, socs if self._has_manifest else []):
                config.check_toolkit()
                for target in filter(config.builds, map(workspace.project.target, workspace.project.kinds)):
                    if given := merge(TargetKeys, active_layers(target, config)).type:
                        types.add((config.soc.family, given.text))
        return types

    def _probe(self, config: Configuration, needed: bool, types: set[tuple[str, str]]) -> None:
        builder = ProbeBuilder(config)
        if self._try(probes.basic_probe(builder), config, needed) and config.toolchain.needs_toolkit:
            for probe in probes.other_probes(builder):
                self._try(probe, config, (config.soc.family, probe.type) in types)

    def _try(self, probe: probes.Probe, config: Configuration, needed: bool) -> bool:
        try:
            holds, seen = probe.run()
        except AscendError as error:
            lines = error.message.splitlines()
            holds, seen = False, "\n".join(lines if len(lines) < 12 else [*lines[:9], "...", lines[-1]])
        fix = probe.fix
        if "cstdint" in seen:
            fix = "Install g++, or add the folder of <cstdint> and that of bits/c++config.h to CPLUS_INCLUDE_PATH."
        self._add(probe.name, "ok" if holds else "error" if needed else "warning", seen, fix, config.soc.spelling)
        return holds
