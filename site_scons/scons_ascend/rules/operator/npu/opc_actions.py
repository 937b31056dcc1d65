"""What the steps of a binary do with a run of opc. Each writes a bundle.

results/...     the images and their JSON, once they exist
generated/...   opc's wrapper and tiling header
compiles.json   the command of each tiling key and core, and whether it is still to run
"""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from scons_ascend.engine.job import Job
from scons_ascend.engine.step import Action
from scons_ascend.errors import AscendError, Position
from scons_ascend.files.portable_paths import PortablePaths
from scons_ascend.formats.depfile import depfile_text
from scons_ascend.rules.operator.bundle import RESULT_MEMBERS, write_bundle
from scons_ascend.rules.operator.npu.opc_run import KeyCompile, OpcInputs, OpcRun, run_opc, tiling_key_in
from scons_ascend.workspace.programs import COMPILE_VARIABLES

GENERATED_MEMBERS = "generated/"
_COMPILES = "compiles.json"
#: opc logs this and ends with status 0, but the binary then has no room for its tiling data.
_NO_TILING_STRUCT = re.compile(r"do not registe?r? tiling struct", re.IGNORECASE)
#: opc renames the entry for each key. If the source has no function of that name, its wrapper does not compile.
#: These are the words of clang, and then those of g++.
_NO_ENTRY = re.compile(r"undeclared identifier '(\w+)_\d+_tilingkey'|(\w+)_\d+_tilingkey. was not declared")
_NO_WANTED_KEY = "None of the given tiling keys are in the supported list"


def key_compiles_in(members: Mapping[str, bytes], roots: PortablePaths) -> list[KeyCompile]:
    compiles = []
    for command, *other_fields in json.loads(members[_COMPILES]):
        real_command = [word if word.startswith("-D") else roots.real(word) for word in command]
        compiles.append(KeyCompile(real_command, *other_fields))
    return compiles


def portable_flags(flags: list[str], roots: PortablePaths) -> list[str]:
    """A define is the user's text, even where it looks like a path."""
    return [flag if flag.startswith("-D") else roots.portable(flag) for flag in flags]


@dataclass(frozen=True)
class Opc(Action):
    """Builds a binary. If that takes many compiles, it only finds out what they are."""

    parameters: str
    #: The flags that the adapter holds only by name, in a portable form.
    flags: tuple[str, ...]
    #: The product lines of one family get the same commands from opc, and so share their binaries.
    family: str
    inputs: OpcInputs = field(compare=False)
    #: A binary with more compiles than this is split. Either result serves, so the number does not count.
    split_above: int | None = field(compare=False)
    #: The object of each compile that a step of ours has run, by the relay's key for it.
    objects: Mapping[str, str] = field(compare=False)

    name = "opc"
    is_compile = True
    uses_our_code = True
    variables = COMPILE_VARIABLES
    typical_seconds = 5.0

    def run(self, job: Job) -> None:
        with run_opc(job, self.inputs, self.parameters, self.split_above, self.objects) as run:
            self._check(job, run)
            members = {_COMPILES: self._list_of_compiles(job, run)}
            for name, data in run.generated_files().items():
                members[GENERATED_MEMBERS + name] = data
            if not run.is_split():
                members.update({RESULT_MEMBERS + name: data for name, data in run.results().items()})
            write_bundle(job.path(job.step.main_output), members)
            (depfile,) = job.step.depfiles
            job.write_text(depfile, depfile_text(run.files_read()))
            job.messages += run.warnings()

    def _check(self, job: Job, run: OpcRun) -> None:
        operator_type = self.inputs.operator_type
        if _NO_TILING_STRUCT.search(run.result.text):
            fix = (
                f"Write REGISTER_TILING_DATA_CLASS({operator_type}, Struct) in its host code, "
                "or REGISTER_TILING_DEFAULT(Struct) in its kernel."
            )
            raise AscendError(f"the operator {operator_type} has no tiling struct", Position(self.inputs.source), fix)
        has_image = any(name.endswith(".o") for name in run.results())
        if run.is_split() or (run.result.status == 0 and has_image) or _NO_WANTED_KEY in run.result.text:
            return
        if failed := run.failed_call():
            if missing := _NO_ENTRY.search(failed.text):
                message = f"the kernel of {operator_type} has no entry '{missing[1] or missing[2]}'"
                fix = 'Give the entry that name, or name it with ExtendCfgInfo("opInterface.value", ...).'
                raise AscendError(message, Position(self.inputs.source), fix)
            job.messages += failed.text
            how = failed.ending()
            if key := tiling_key_in(failed.argv):
                how += f" for the tiling key {key}"
            raise job.failure(how)
        # No command to run it again is offered, as opc's folder is about to go.
        job.messages += run.result.text
        raise job.failure(f"{run.result.ending()} and wrote no binary")

    def _list_of_compiles(self, job: Job, run: OpcRun) -> bytes:
        compiles = []
        for key_compile in run.key_compiles():
            compiles.append(key_compile._replace(command=portable_flags(key_compile.command, job.config.roots)))
        return json.dumps(compiles, indent=1).encode()
