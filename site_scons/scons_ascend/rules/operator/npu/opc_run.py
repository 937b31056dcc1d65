"""One run of opc for one binary, in a folder of its own and with the relay on its PATH."""

from __future__ import annotations

import marshal
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from scons_ascend.engine.job import Job, Result
from scons_ascend.errors import AscendError
from scons_ascend.formats.depfile import read_depfile
from scons_ascend.model import Command
from scons_ascend.rules.operator.npu import relay
from scons_ascend.rules.operator.npu.tools import SHOW_ERRORS, STEADY_PYTHON

#: These stand in a planned command for what is known only as the step runs.
WORK = "<work>"
CHIP = "<chip>"
PARAMETER_FILE = f"{WORK}/parameters.json"
OUTPUT_FOLDER = f"{WORK}/out"

_KEY_FLAG = "-DTILING_KEY_VAR="
_SPECIAL_IN_SHELL = re.compile(r"""[\s'"`$\\;&|<>()]""")
_RELAYED_PROGRAMS = ("bisheng", "ccec", "ld.lld")
_RELAY_SETTINGS = "relay-settings"
_RELAY_SCRIPT = '#!/bin/sh\nexec "$SCONS_ASCEND_PYTHON" -I -S "$SCONS_ASCEND_RELAY_CODE" "$0" "$@"\n'
#: With these, opc's file names have no process id in them, and it starts one compile at a time.
_OPC_VARIABLES = {
    "BIN_FILENAME_HASHED": "1",
    "TILINGKEY_PAR_COMPILE": "1",
    "MAKEFLAGS": "",
    "ASCENDC_CCACHE_EXECUTABLE": "",
}
#: Where opc seeks the tiling library and ops-info, beside the adapter's folder.
_TREE = "customize/op_impl/ai_core/tbe"


class OpcInputs(NamedTuple):
    """The files and programs of a run. None of this counts for the step: its inputs and its other fields do."""

    operator_type: str
    source: str
    adapter: str
    ops_info: str
    tiling_library: str
    soc: str
    chip: str
    compiler: tuple[str, ...]
    linker: tuple[str, ...]
    #: For each name that the adapter has in place of a flag, the flag.
    real_flags: Mapping[str, str]
    #: The flags to add to each compile. They may have WORK in them.
    more_flags: tuple[str, ...]


class KeyCompile(NamedTuple):
    """The compile of one tiling key for one core."""

    #: With the relay's placeholders, and without the compiler.
    command: list[str]
    #: Names the content of the generated files that it reads.
    version: str
    object_name: str
    is_postponed: bool

    @property
    def tiling_key(self) -> str:
        return tiling_key_in(self.command)


def tiling_key_in(arguments: Sequence[str]) -> str:
    """Return the tiling key that a command compiles, or an empty text."""
    for word in arguments:
        if word.startswith(_KEY_FLAG):
            return word.removeprefix(_KEY_FLAG).removesuffix("UL")
    return ""


def adapter_path(operator_type: str) -> str:
    """Under this name opc loads the operator's own tiling library, and not all that are installed."""
    return f"{WORK}/dynamic/{operator_type}.py"


class OpcRun:
    """What is left in the folder after opc has ended."""

    def __init__(self, work: Path, result: Result) -> None:
        self.work = work
        self.result = result
        self._calls = [Result(*fields) for fields in self._records(relay.RESULT_SUFFIX)]

    def _records(self, suffix: str) -> list[Any]:
        return [marshal.loads(path.read_bytes()) for path in sorted(self.work.glob(f"calls/*{suffix}"))]

    def key_compiles(self) -> list[KeyCompile]:
        return [KeyCompile(*fields) for fields in self._records(relay.KEY_COMPILE_SUFFIX)]

    def is_split(self) -> bool:
        return (self.work / relay.POSTPONED).exists()

    def generated_files(self) -> dict[str, bytes]:
        """Return the wrapper and the tiling header, each by its version and name."""
        return {f"{path.parent.name}/{path.name}": path.read_bytes() for path in self.work.glob("generated/*/*")}

    def results(self) -> dict[str, bytes]:
        """Return the images and their JSON."""
        paths = [*self.work.glob("out/*.o"), *self.work.glob("out/*.json")]
        return {path.name: path.read_bytes() for path in paths}

    def failed_call(self) -> Result | None:
        """Return the first call that failed. opc goes on after a failed compile, and then reports the link."""
        for call in self._calls:
            if call.status != 0:
                return call
        return None

    def warnings(self) -> str:
        """Return what the compiles of the keys printed. They mostly repeat each other."""
        return "".join(dict.fromkeys(call.text for call in self._calls if call.status == 0))

    def files_read(self) -> list[str]:
        paths: list[str] = []
        for depfile in sorted(self.work.glob("calls/*.d")):
            paths += read_depfile(str(depfile)) or ()
        return [path for path in dict.fromkeys(paths) if not path.startswith(f"{self.work}/")]


@contextmanager
def run_opc(
    job: Job, inputs: OpcInputs, parameters: str, split_above: int | None, objects: Mapping[str, str]
) -> Iterator[OpcRun]:
    """``objects`` has the object for each compile that has run, by the relay's key for it."""
    _require_plain_toolkit_path(job.config.environment["ASCEND_HOME_PATH"])
    with tempfile.TemporaryDirectory(prefix="scons-ascend-") as folder:
        work = Path(folder).resolve()
        if not re.fullmatch(r"[\w+./-]+", str(work), re.ASCII):
            fix = "Set TMPDIR to a folder with only letters, digits, '_' and '-' in its path."
            raise AscendError(f"opc cannot work in {work.parent}, as it writes paths into a Makefile", fix=fix)
        _lay_out(work, inputs, parameters)
        settings = {
            "work": str(work),
            "project": job.config.workspace.root,
            "source": inputs.source,
            "compiler": inputs.compiler,
            "linker": inputs.linker,
            "real_flags": dict(inputs.real_flags),
            "more_flags": [flag.replace(WORK, str(work)) for flag in inputs.more_flags],
            "split_above": split_above,
            "objects": dict(objects),
        }
        (work / _RELAY_SETTINGS).write_bytes(marshal.dumps(settings))
        (planned,) = job.step.commands
        args = tuple(word.replace(WORK, str(work)).replace(CHIP, inputs.chip) for word in planned.args)
        result = job.attempt(Command(planned.tool, args), folder=str(work), environment=_environment(job, work, inputs))
        yield OpcRun(work, result)


def _require_plain_toolkit_path(root: str) -> None:
    """opc resolves links, so one with a plain name would not help."""
    for path in (root, os.path.realpath(root)):
        if special := _SPECIAL_IN_SHELL.search(path):
            message = f"opc cannot run from {path}, as it hands that path to a shell without quotes"
            raise AscendError(message, fix=f"Install the toolkit in a folder that has no {special[0]!r} in its path.")


def _lay_out(work: Path, inputs: OpcInputs, parameters: str) -> None:
    for name in ("bin", "calls", "dynamic", "out", f"{_TREE}/op_tiling", f"{_TREE}/config/{inputs.soc}"):
        (work / name).mkdir(parents=True)
    (work / "bin/relay").write_text(_RELAY_SCRIPT)
    (work / "bin/relay").chmod(0o755)
    for name in _RELAYED_PROGRAMS:
        (work / "bin" / name).symlink_to("relay")
    Path(PARAMETER_FILE.replace(WORK, str(work))).write_text(parameters)
    shutil.copyfile(inputs.adapter, adapter_path(inputs.operator_type).replace(WORK, str(work)))
    shutil.copyfile(inputs.ops_info, work / f"{_TREE}/config/{inputs.soc}/aic-{inputs.soc}-ops-info.json")
    (work / f"{_TREE}/op_tiling/liboptiling.so").symlink_to(inputs.tiling_library)


def _environment(job: Job, work: Path, inputs: OpcInputs) -> dict[str, str]:
    inherited = job.config.environment
    python_path = [f"{inherited['ASCEND_HOME_PATH']}/python/site-packages", inherited.get("PYTHONPATH", "")]
    return {
        **SHOW_ERRORS,
        **STEADY_PYTHON,
        **_OPC_VARIABLES,
        "PATH": f"{work}/bin{os.pathsep}{inherited['PATH']}",
        "PYTHONPATH": os.pathsep.join(filter(None, python_path)),
        "BUILD_KERNEL_SRC": os.path.abspath(inputs.source),
        "ASCEND_CUSTOM_OPP_PATH": f"{work}/customize",
        # Older adapters find the toolkit's headers from the compiler's folder.
        "BISHENG_REAL_PATH": os.path.dirname(inputs.compiler[0]),
        "SCONS_ASCEND_PYTHON": sys.executable,
        "SCONS_ASCEND_RELAY_CODE": relay.__file__,
        relay.SETTINGS_VARIABLE: f"{work}/{_RELAY_SETTINGS}",
    }
