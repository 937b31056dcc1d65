"""Whether the toolkit's operator tools behave as a package's build expects."""

from __future__ import annotations

import shutil
from pathlib import Path

from scons_ascend import shipped
from scons_ascend.doctor.probe_builder import ProbeBuilder
from scons_ascend.doctor.probe_project import ProbeProject
from scons_ascend.doctor.probes import Observation
from scons_ascend.formats import operator_package
from scons_ascend.formats.placeholders import fill
from scons_ascend.workspace.configuration import Configuration

_PACKAGE = "probe_ops"


def has_operator_tools(config: Configuration) -> bool:
    if not config.toolkit or config.soc.line not in config.toolchain.packages:
        return False
    places = {"cann": config.toolkit.root, "host": config.toolkit.host}
    for option in ("op_build_places", "opc_places"):
        if not any(Path(path).is_file() for path in fill(config.toolchain.options.get(option, ()), places)):
            return False
    return True


def sample_operator(builder: ProbeBuilder) -> Observation:
    """The sample operator builds, with its binaries split into a step for each compile."""
    project = ProbeProject(builder.config)
    folder = project.folder / "scale"
    shutil.copytree(Path(shipped("kernels"), "scale_operator"), folder, copy_function=shutil.copyfile)
    _define_only_for(folder / "op_host/scale.cpp", builder.toolchain.packages[builder.config.soc.line].soc)
    steps = project.build({"packages": {_PACKAGE: {"operators": "scale", "split_above": 0}}})

    (operator,) = operator_package.read(project.output(f"vendors/{_PACKAGE}")).operators
    count = len(operator.binaries)
    # A split binary takes two runs of opc.
    if steps.count("opc") != 2 * count:
        return Observation(holds=False, text="an operator builds, but opc's compiles were not recognised")
    return Observation(holds=True, text=f"an operator with {count} binaries builds, and its compiles are split")


def _define_only_for(definition: Path, soc: str) -> None:
    lines = definition.read_text("utf-8").splitlines(keepends=True)
    for index, line in enumerate(lines):
        if "AddConfig(" in line:
            lines[index] = f'        AICore().AddConfig("{soc}");\n'
    definition.write_text("".join(lines), "utf-8")
