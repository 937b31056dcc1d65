"""What the step of a check does."""

from __future__ import annotations

import os
from dataclasses import dataclass, field
from pathlib import Path

from scons_ascend import PACKAGE
from scons_ascend.engine.job import Job
from scons_ascend.engine.step import Action
from scons_ascend.formats import memory_log
from scons_ascend.model import Target
from scons_ascend.rules.check.running import variables_to_run
from scons_ascend.rules.check.supervisor import TIMED_OUT


@dataclass(frozen=True)
class RunCheck(Action):
    subject: Target = field(compare=False)
    seconds: int

    name = "check"
    always_runs_because = "checks always run"

    def run(self, job: Job) -> None:
        variables = variables_to_run(self.subject, job.config)
        python_path = (os.path.dirname(PACKAGE), variables.get("PYTHONPATH"))
        variables["PYTHONPATH"] = os.pathsep.join(filter(None, python_path))
        # This is no output of the step, because the report must still find it after the subject is planned again.
        memory_file = Path(job.config.layout.check_memory_log(self.subject.name)).absolute()
        memory_file.unlink(missing_ok=True)
        variables[memory_log.VARIABLE] = str(memory_file)
        (command,) = job.step.commands
        result = job.attempt(command, environment=variables)
        if result.status == TIMED_OUT:
            job.messages += result.text
            fix = f"If it needs longer, give '{self.subject.name}' a higher 'check_timeout'.\n"
            fix += job.pasteable(result.argv, environment=variables)
            raise job.failure(f"it was stopped at its time limit of {self.seconds} s", fix)
        job.accept(result)
        job.write_text(job.step.main_output, job.messages)
