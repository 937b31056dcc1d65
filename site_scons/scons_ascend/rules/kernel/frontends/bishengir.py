"""Finding bishengir-compile and the programs that it runs, and asking it once what it accepts."""

from __future__ import annotations

import importlib.util
import os
import re
from collections.abc import Iterable
from typing import NamedTuple

from scons_ascend.engine.plan import Plan
from scons_ascend.errors import AscendError, Position
from scons_ascend.files.io import digest_of
from scons_ascend.model import Tool
from scons_ascend.toolchain import identify
from scons_ascend.workspace.configuration import Configuration

_NAME = "bishengir-compile"
_IN_TOOLKIT = ("bin", "tools/bishengir/bin", "compiler/bishengir/bin")


class Bishengir(NamedTuple):
    """bishengir-compile, as it serves one SoC."""

    tool: Tool
    #: How its --target spells the SoC.
    target: str
    can_save_temps: bool
    #: The folder of hivmc, which it runs to generate the code.
    hivmc_folder: str
    #: For some families it hands all work to a variant of itself, which has its own hivmc.
    #: This is the folder of that variant, or None for the other families.
    variant_folder: str | None


def find_bishengir(plan: Plan, at: Position) -> Bishengir:
    """``at`` is the place that an error names."""
    program = _find_program(plan, at)
    variant_suffix = plan.toolchain.values.get("mlir_twin", "")
    hivmc = _find_hivmc(plan, program, f"hivmc{variant_suffix}", at)
    files = [program, hivmc]
    variant_folder = None
    if variant_suffix:
        variant = _find_variant(plan, program, f"{_NAME}{variant_suffix}", at)
        variant_folder = os.path.dirname(variant)
        files.append(variant)
    files += _bitcode_files(plan, program)

    digests = [plan.tracker.digest(path) for path in files]
    # hivmc in turn runs the toolkit's compiler.
    identity = digest_of(digests, plan.tool("compiler").identity)[:32]
    targets, can_save_temps = plan.tracker.memoize(
        f"help {_NAME}", plan.tracker.digest(program) or "", lambda: _read_help(program, plan.config)
    )
    return Bishengir(
        tool=Tool(argv=(program,), identity=identity),
        target=_target_name(plan.config, targets, program, at),
        can_save_temps=can_save_temps,
        hivmc_folder=os.path.dirname(hivmc),
        variant_folder=variant_folder,
    )


def _find_program(plan: Plan, at: Position) -> str:
    program = (
        _search(plan, _NAME, _path_folders(plan))
        or _search(plan, "npuc", [plan.variable("TRITON_NPU_COMPILER_PATH")])
        or _search(plan, _NAME, _toolkit_folders(plan))
        or _search(plan, f"bin/{_NAME}", _package_folders(plan))
    )
    if not program:
        fix = "Tried PATH, $TRITON_NPU_COMPILER_PATH/npuc and the toolkit.\nRun: pip install 'scons-ascend[mlir]'"
        raise AscendError(f"{_NAME} was not found", at, fix)
    return program


def _find_hivmc(plan: Plan, program: str, name: str, at: Position) -> str:
    folders = [
        plan.variable("BISHENG_INSTALL_PATH"),
        *_path_folders(plan),
        *_toolkit_folders(plan),
        _real_folder(program),
    ]
    hivmc = _search(plan, name, folders)
    if not hivmc:
        fix = (
            "hivmc generates the code. "
            "It comes with recent CANN toolkits, and not with the ascendnpu-ir package.\n"
            "Install such a toolkit, or put its folder on PATH or in BISHENG_INSTALL_PATH."
        )
        raise _missing_helper(plan, name, at, fix)
    return hivmc


def _find_variant(plan: Plan, program: str, name: str, at: Position) -> str:
    folders = [_real_folder(program), *_path_folders(plan), *_toolkit_folders(plan)]
    variant = _search(plan, name, folders)
    if not variant:
        fix = f"It belongs beside {program}. Install a release that serves this chip."
        raise _missing_helper(plan, name, at, fix)
    return variant


def _missing_helper(plan: Plan, name: str, at: Position, fix: str) -> AscendError:
    message = f"{_NAME} needs {name} for {plan.config.soc.spelling}, and it was not found"
    return AscendError(message, at, fix)


def _search(plan: Plan, name: str, folders: Iterable[str | None]) -> str | None:
    """Return the first program of that name. A folder that is None or empty is skipped."""
    for folder in filter(None, folders):
        if program := identify.which(os.path.join(folder, name), plan.tracker):
            return program
    return None


def _real_folder(program: str) -> str:
    return os.path.dirname(os.path.realpath(program))


def _path_folders(plan: Plan) -> list[str]:
    return (plan.variable("PATH") or "").split(":")


def _toolkit_folders(plan: Plan) -> list[str]:
    toolkit = plan.config.toolkit
    assert toolkit
    folders = [os.path.join(toolkit.root, folder) for folder in _IN_TOOLKIT]
    return [*folders, toolkit.bin]


def _package_folders(plan: Plan) -> list[str]:
    """Return the folders of the Python package that brings the program."""
    # Asking for the variable makes the target be planned again when it changes.
    plan.variable("PYTHONPATH")
    spec = importlib.util.find_spec("ascendnpuir")
    if spec is None or spec.submodule_search_locations is None:
        return []
    return list(spec.submodule_search_locations)


def _bitcode_files(plan: Plan, program: str) -> list[str]:
    """Return the bitcode libraries that are installed with the program. They shape its output too."""
    folder = os.path.join(os.path.dirname(_real_folder(program)), "lib")
    names = sorted(plan.tracker.listing(folder))
    return [f"{folder}/{name}" for name in names if name.endswith(".bc")]


def _read_help(program: str, config: Configuration) -> tuple[list[str], bool]:
    """Return the names that --target takes, and whether there is a --save-temps."""
    succeeded, text = identify.output_of([program, "--help"], config.environment)
    if not succeeded:
        end_of_text = text.strip()[-500:]
        raise AscendError(f"'{program} --help' failed", fix=f"{end_of_text}\nMend or replace it.")
    targets = re.findall(r"^\s+=(Ascend\S+)", text, re.MULTILINE)
    return targets, "--save-temps" in text


def _target_name(config: Configuration, targets: list[str], program: str, at: Position) -> str:
    """--target is case-sensitive, and an older release may know a chip only by an earlier name."""
    if not targets:
        return config.soc.spelling
    names = [config.soc.name]
    for synonym, soc_name in config.workspace.catalog().synonyms.items():
        if soc_name == config.soc.name:
            names.append(synonym)
    by_lower_case = {target.lower(): target for target in targets}
    for name in names:
        if name in by_lower_case:
            return by_lower_case[name]
    fix = f"Choose another soc=, or install a later release. It knows {', '.join(targets)}."
    raise AscendError(f"{program} does not know {config.soc.spelling}", at, fix)
