"""What a generator's step does: run the user's command, and list what it wrote."""

from __future__ import annotations

import hashlib
import json
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from scons_ascend.engine.job import Job
from scons_ascend.engine.step import Action
from scons_ascend.files.globs import is_glob
from scons_ascend.files.io import files_below, is_executable
from scons_ascend.rules.generator.outputs import covers

_FILES_SHOWN = 5


@dataclass(frozen=True)
class Generate(Action):
    """The command writes into its real folder, not a scratch one, as it may put that folder's name into its files."""

    #: Where the command runs.
    folder: str
    #: The files, folders and globs that it must write.
    outputs: tuple[str, ...]
    #: The values of the variables that it says it reads, and of those that a SConscript sets.
    environment: Mapping[str, str | None]
    #: A command may copy an input with its mode, or run it.
    executable_inputs: tuple[str, ...] = ()

    name = "generate"
    prepares_sources = True
    typical_seconds = 1.0

    def run(self, job: Job) -> None:
        self._make_folders(job)
        (command,) = job.step.commands
        working_folder = os.path.normpath(os.path.join(job.config.workspace.root, self.folder))
        variables = {"PWD": working_folder, "PYTHONDONTWRITEBYTECODE": "1"}
        attempt = job.attempt(command, folder=self.folder, environment=variables)
        job.accept(attempt, self.folder)

        written = files_below(job.step.output_folder)
        job.also_wrote = list(written.values())
        for output in self.outputs:
            self._require(job, output, list(written))
        listing = {}
        for name, path in written.items():
            listing[name] = hashlib.sha256(Path(path).read_bytes()).hexdigest()
            if is_executable(path):
                listing[name] += " executable"
        job.write_text(job.step.main_output, json.dumps(listing, indent=2) + "\n")

    def _make_folders(self, job: Job) -> None:
        out = job.step.output_folder
        os.makedirs(out, exist_ok=True)
        os.makedirs(job.config.layout.generator_work(job.step.owner), exist_ok=True)
        for output in self.outputs:
            if not is_glob(output):
                os.makedirs(os.path.dirname(f"{out}/{output}"), exist_ok=True)

    def _require(self, job: Job, output: str, written: list[str]) -> None:
        if any(covers(output, file) for file in written):
            return
        if written:
            hint = f"It wrote {', '.join(written[:_FILES_SHOWN])}."
        else:
            hint = "It must write into the folder that {out} stands for."
        (command,) = job.step.commands
        fix = f"{hint}\n{job.pasteable(command.argv, self.folder)}"
        raise job.failure(f"it exited with status 0 but did not write '{os.path.normpath(output)}'", fix)
