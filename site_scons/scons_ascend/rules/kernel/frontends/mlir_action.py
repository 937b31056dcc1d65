"""What the step of the MLIR front end does: run bishengir-compile, and collect what it wrote."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass, field
from pathlib import Path

from scons_ascend.engine.job import Job
from scons_ascend.engine.step import Action

#: How MLIR starts a message. It is rewritten as FILE:LINE:COLUMN, which editors understand.
_LOCATION = re.compile(r'loc\("(?P<file>[^"]*)":(?P<line>\d+):(?P<column>\d+)\): ')


@dataclass(frozen=True)
class Lower(Action):
    """Its outputs are the device code and the lowered module. Its one temporary is a folder."""

    # These are as in ``Bishengir``. They do not count, since the tool's identity covers the programs.
    hivmc_folder: str = field(compare=False)
    variant_folder: str | None = field(compare=False)

    name = "lower"
    is_compile = True

    def run(self, job: Job) -> None:
        (command,) = job.step.commands
        (temps_folder,) = job.step.temps
        output, lowered = job.step.outputs
        result = job.attempt(command, environment=self._environment(job))
        job.accept(result._replace(text=_with_plain_locations(job, result.text)))

        # bishengir-compile reports success whether or not hivmc wrote anything.
        code_file = _find_code(job.path(output))
        if code_file is None:
            fix = job.pasteable(command.argv, environment=result.environment)
            raise job.failure("bishengir-compile exited with status 0, but hivmc wrote no code", fix)
        os.replace(code_file, job.path(output))

        # A release without --save-temps leaves no lowered module.
        saved_module = Path(job.path(temps_folder), "module.hivm.opt.mlir")
        content = saved_module.read_bytes() if saved_module.is_file() else b""
        Path(job.path(lowered)).write_bytes(content)

    def _environment(self, job: Job) -> dict[str, str]:
        """Make bishengir-compile run the same helpers that the planner found."""
        folders = [self.hivmc_folder, job.config.environment.get("PATH", os.defpath)]
        if self.variant_folder and self.variant_folder != self.hivmc_folder:
            folders.insert(0, self.variant_folder)
        return {"PATH": os.pathsep.join(folders), "BISHENG_INSTALL_PATH": self.hivmc_folder}


def _with_plain_locations(job: Job, messages: str) -> str:
    def plain(location: re.Match[str]) -> str:
        file = job.config.roots.shown(location["file"])
        return f"{file}:{location['line']}:{location['column']}: "

    return _LOCATION.sub(plain, messages)


def _find_code(output: str) -> str | None:
    """Older releases put the finished code under a name of their own, beside the output."""
    stem = output.removesuffix(".o")
    for path in (f"{stem}_reloc.o", f"{output}_reloc.o", output, f"{output}.o"):
        if os.path.isfile(path) and os.path.getsize(path) > 0:
            return path
    return None
