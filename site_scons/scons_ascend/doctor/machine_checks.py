"""Checks of the machine: its toolkit, its driver and its cache folder."""

from __future__ import annotations

import os
import shutil

from scons_ascend.doctor.findings import ERROR, NOTE, OK, WARNING, Findings, status_of_fault
from scons_ascend.errors import AscendError
from scons_ascend.manifest.variables import Variables
from scons_ascend.toolchain.catalog import Catalog
from scons_ascend.toolchain.npu_smi import detect_soc
from scons_ascend.toolchain.toolkit import Search, Toolkit, header_roots
from scons_ascend.workspace.workspace import Workspace


def check_toolkit(findings: Findings, workspace: Workspace, is_needed: bool) -> bool:
    """Return whether there is a toolkit that probes can be built with."""
    try:
        search = workspace.search()
    except AscendError as error:
        findings.add_fault("toolkit", error, stops_build=is_needed)
        return False
    toolkit = search.toolkit
    if toolkit is None:
        _report_missing_toolkit(findings, search, is_needed)
        return False
    findings.add("toolkit", OK, f"{toolkit.root}, from {toolkit.origin}")
    for problem in search.wrong:
        findings.add("toolkit variable", WARNING, problem, "Correct the variable, or unset it.")
    _check_version(findings, toolkit)
    return _check_headers(findings, toolkit, workspace.variables, is_needed)


def check_npu_smi(findings: Findings, catalog: Catalog) -> None:
    program = shutil.which("npu-smi")
    if not program:
        findings.add("npu-smi", NOTE, "not on PATH; only running kernels on an NPU needs the driver")
        return
    try:
        detected = detect_soc(catalog)
        if detected.name:
            findings.add("npu-smi", OK, f"{program} shows {catalog.find(detected.name).spelling}")
        else:
            fix = "Run 'npu-smi info' to see why. A container needs the /dev/davinci* devices."
            findings.add("npu-smi", WARNING, f"{program} shows no chip\n{detected.trouble}", fix)
    except AscendError as error:
        findings.add_fault("npu-smi", error, stops_build=False)


def check_cache(findings: Findings, variables: Variables) -> None:
    if variables.cache == "disable":
        findings.add("cache", NOTE, "disabled")
        return
    folder = variables.cache_folder()
    if _can_write_or_create(folder):
        findings.add("cache", OK, folder)
    else:
        fix = "Choose another folder with cache_dir= or SCONS_ASCEND_CACHE_DIR."
        findings.add("cache", WARNING, f"cannot write to {folder}, so nothing will be stored", fix)


def _report_missing_toolkit(findings: Findings, search: Search, is_needed: bool) -> None:
    if is_needed:
        status = ERROR
    elif search.wrong:
        status = WARNING
    else:
        status = NOTE
    fix = "To build for an NPU, install CANN and pass cann=DIR. soc=host needs no toolkit."
    findings.add("toolkit", status, "\n".join(["none found", *search.tried]), fix)


def _check_version(findings: Findings, toolkit: Toolkit) -> None:
    if toolkit.version:
        findings.add("version", OK, toolkit.version)
        return
    consequence = "Until then 'cann:' ranges go unchecked, and 'when: cann' is an error."
    findings.add("version", WARNING, "no file states it", f"Reinstall the toolkit. {consequence}")


def _check_headers(findings: Findings, toolkit: Toolkit, variables: Variables, is_needed: bool) -> bool:
    """Return whether a build accepts the toolkit. With compiler=, it does so even without headers."""
    if toolkit.has_headers:
        findings.add("layout", OK, f"{toolkit.host}, headers in {toolkit.headers}")
        return True
    if variables.compiler:
        findings.add("layout", WARNING, "no Ascend C headers", "Name a complete toolkit with cann=DIR.")
        return True
    text = "no Ascend C headers"
    for folder in header_roots(toolkit.root, toolkit.host):
        text += f"\nTried {folder}"
    findings.add("layout", status_of_fault(is_needed), text, "Reinstall the toolkit.")
    return False


def _can_write_or_create(folder: str) -> bool:
    nearest_existing = folder
    while not os.path.lexists(nearest_existing):
        nearest_existing = os.path.dirname(nearest_existing) or "."
    return os.path.isdir(nearest_existing) and os.access(nearest_existing, os.W_OK | os.X_OK)
