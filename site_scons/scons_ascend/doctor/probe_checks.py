"""Running the probes for a SoC, and making a finding of each."""

from __future__ import annotations

from scons_ascend.doctor import probe_list
from scons_ascend.doctor.findings import OK, Findings, status_of_fault
from scons_ascend.doctor.probe_builder import ProbeBuilder
from scons_ascend.doctor.probe_list import Probe
from scons_ascend.doctor.probes import Observation
from scons_ascend.doctor.project_checks import TypeInUse
from scons_ascend.errors import AscendError
from scons_ascend.rules.backends.choice import backend_for
from scons_ascend.workspace.configuration import Configuration

# A compiler's message with more lines than the first number is cut after the second.
_MAX_LINES = 11
_FIRST_LINES_KEPT = 9

_FIX_FOR_STANDARD_HEADERS = (
    "Install g++, or add the folder of <cstdint> and that of bits/c++config.h to CPLUS_INCLUDE_PATH."
)


def check_with_probes(
    findings: Findings,
    config: Configuration,
    is_chosen: bool,
    types_in_use: set[TypeInUse],
    launches: bool,
) -> None:
    """``is_chosen`` tells whether a build would be for this SoC."""
    builder = ProbeBuilder(config)
    soc = config.soc
    kernels_build = _run(findings, probe_list.basic_probe(builder), soc.spelling, is_needed=is_chosen)
    if not kernels_build:
        return
    if backend_for(config).has_device_compiler:
        for probe in probe_list.device_compiler_probes(builder):
            is_needed = TypeInUse(family=soc.family, kernel_type=probe.kernel_type) in types_in_use
            _run(findings, probe, soc.spelling, is_needed)
    if launches:
        for probe in probe_list.probes_that_launch(builder):
            _run(findings, probe, soc.spelling, is_needed=True)


def _run(findings: Findings, probe: Probe, soc: str, is_needed: bool) -> bool:
    """Return whether the probe's assumption holds."""
    details = ""
    try:
        observation = probe.run()
    except AscendError as error:
        observation = Observation(holds=False, text=_shorten(error.message))
        details = f"{error.message}\n{error.fix}"
    if observation.holds:
        findings.add(probe.name, OK, observation.text, soc=soc)
        return True
    fix = probe.fix
    if "cstdint" in observation.text:
        fix = _FIX_FOR_STANDARD_HEADERS
    findings.add(probe.name, status_of_fault(is_needed), observation.text, fix, soc, details)
    return False


def _shorten(message: str) -> str:
    lines = message.splitlines()
    if len(lines) > _MAX_LINES:
        last_line = lines[-1]
        lines = [*lines[:_FIRST_LINES_KEPT], "...", last_line]
    return "\n".join(lines)
