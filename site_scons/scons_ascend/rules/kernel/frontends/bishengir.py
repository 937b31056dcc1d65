"""Finding bishengir-compile and the programs that it runs, and asking it once what it accepts."""

from __future__ import annotations

import importlib.util
import os
import re
from collections.abc import Iterable

from scons_ascend.engine.plan import Plan
from scons_ascend.errors import AscendError, Position
from scons_ascend.files.io import digest_of
from scons_ascend.files.tracker import FileTracker
from scons_ascend.model import Tool
from scons_ascend.toolchain import identify
from scons_ascend.workspace.configuration import Configuration

_NAME = "bishengir-compile"
_IN_TOOLKIT = ("bin", "tools/bishengir/bin", "compiler/bishengir/bin")


def find_bishengir(plan: Plan, at: Position) -> tuple[Tool, str]:
    """Return the tool, and its spelling of the SoC. The tool's ``system_dirs`` hold hivmc and then any twin."""
    config, tracker = plan.config, plan.tracker
    assert config.toolkit
    on_path = [folder for folder in (plan.variable("PATH") or "").split(":") if folder]
    in_toolkit = [os.path.join(config.toolkit.root, folder) for folder in _IN_TOOLKIT] + [config.toolkit.bin]
    triton = plan.variable("TRITON_NPU_COMPILER_PATH")
    places = [*_in(on_path, _NAME), *_in([triton], "npuc"), *_in(in_toolkit, _NAME)]
    if not (program := _first(places, tracker) or _first(_in_package(plan), tracker)):
        fix = "Tried PATH, $TRITON_NPU_COMPILER_PATH/npuc and the toolkit.\nRun: pip install 'scons-ascend[mlir]'"
        raise AscendError(f"{_NAME} was not found", at, fix)

    # For some families it hands over to a twin of itself, which has its own hivmc.
    suffix = config.toolchain.values.get("mlir_twin", "")
    home = os.path.dirname(os.path.realpath(program))
    helpers = []
    wanted = {f"hivmc{suffix}": [plan.variable("BISHENG_INSTALL_PATH"), *on_path, *in_toolkit, home]}
    if suffix:
        wanted[_NAME + suffix] = [home, *on_path, *in_toolkit]
    for name, searched in wanted.items():
        if not (helper := _first(_in(searched, name), tracker)):
            fix = (
                "hivmc generates the code. It comes with recent CANN toolkits, and not with the ascendnpu-ir package.\n"
                "Install such a toolkit, or put its folder on PATH or in BISHENG_INSTALL_PATH."
                if name.startswith("hivmc")
                else f"It belongs beside {program}. Install a release that serves this chip."
            )
            raise AscendError(f"{_NAME} needs {name} for {config.soc.spelling}, and it was not found", at, fix)
        helpers.append(helper)

    library = os.path.join(os.path.dirname(home), "lib")
    bitcode = [f"{library}/{name}" for name in sorted(tracker.listing(library)) if name.endswith(".bc")]
    digests = [tracker.digest(path) for path in (program, *helpers, *bitcode)]
    # hivmc in turn runs the toolkit's compiler.
    identity = digest_of(digests, plan.tool("compiler").identity)[:32]
    targets, saves_temps = tracker.memoize(f"help {_NAME}", digests[0] or "", lambda: _ask(program, config))
    folders = [os.path.dirname(helper) for helper in helpers]
    tool = Tool((program,), identity, rejects=() if saves_temps else ("--save-temps",), system_dirs=tuple(folders))
    return tool, _target(config, targets, program, at)


def _in(folders: Iterable[str | None], name: str) -> list[str]:
    return [os.path.join(folder, name) for folder in folders if folder]


def _first(paths: Iterable[str], tracker: FileTracker) -> str | None:
    return next(filter(None, (identify.which(path, tracker) for path in paths)), None)


def _in_package(plan: Plan) -> list[str]:
    plan.variable("PYTHONPATH")
    spec = importlib.util.find_spec("ascendnpuir")
    return _in(spec.submodule_search_locations or () if spec else (), f"bin/{_NAME}")


def _ask(program: str, config: Configuration) -> tuple[list[str], bool]:
    works, text = identify.output_of([program, "--help"], config.environment)
    if not works:
        raise AscendError(f"'{program} --help' failed", fix=f"{text.strip()[-500:]}\nMend or replace it.")
    return re.findall(r"^\s+=(Ascend\S+)", text, re.MULTILINE), "--save-temps" in text


def _target(config: Configuration, targets: list[str], program: str, at: Position) -> str:
    """--target is case-sensitive, and an older release may know a chip only by an earlier name."""
    synonyms = [name for name, soc in config.workspace.catalog().synonyms.items() if soc == config.soc.name]
    spelled = {target.lower(): target for target in targets}
    for name in (config.soc.name, *synonyms):
        if name in spelled:
            return spelled[name]
    if not targets:
        return config.soc.spelling
    fix = f"Choose another soc=, or install a later release. It knows {', '.join(targets)}."
    raise AscendError(f"{program} does not know {config.soc.spelling}", at, fix)
