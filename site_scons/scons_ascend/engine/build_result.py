"""What a build did, as JSON for other programs. docs/graph.md describes the file."""

from __future__ import annotations

import json
import time
from collections import Counter
from collections.abc import Sequence
from typing import Any

from scons_ascend.errors import AscendError
from scons_ascend.files.io import write_atomically
from scons_ascend.files.tracker import FileTracker

#: Raise this when a key goes or changes its meaning.
FORMAT = 1


class StepResult:
    """One step that the build began. The runner fills in the rest as the step goes on."""

    def __init__(self, soc: str, target: str, kind: str, label: str, output: str, reasons: list[str]) -> None:
        self.soc = soc
        self.target = target
        self.kind = kind
        self.label = label
        self.output = output
        self.reasons = reasons
        #: 'compiled' for any step that was carried out, 'from cache', 'failed', or 'not run' in a dry run.
        self.outcome = "not run"
        self.start = time.time()
        self.end = self.start
        self.peak_rss = 0

    def as_json(self) -> dict[str, Any]:
        return {
            "soc": self.soc,
            "target": self.target,
            "kind": self.kind,
            "label": self.label,
            "output": self.output,
            "reasons": self.reasons,
            "outcome": self.outcome,
            "start": self.start,
            "end": self.end,
            "memory": self.peak_rss,
        }


class BuildResult:
    def __init__(self) -> None:
        self.succeeded = False
        #: The option of the tool that says what its variables start with.
        self.variable_prefix = ""
        #: The SoC and profile of each configuration.
        self.configurations: list[dict[str, str]] = []
        #: The SoCs that the manifest's fallback stands in for.
        self.instead_of: list[str] = []
        #: How many compiles ended in each way.
        self.compiles: Counter[str] = Counter()
        self.steps: list[StepResult] = []
        #: The steps that were asked for as checks. They are among ``steps`` too.
        self.checks: list[StepResult] = []
        self.failures: list[dict[str, Any]] = []

    def add_failure(self, error: AscendError, printed: str, step: StepResult | None) -> None:
        """``printed`` is what the step's commands had printed."""
        failure: dict[str, Any] = {
            "message": error.message,
            "fix": error.fix,
            "at": None,
            "printed": printed,
            "step": None,
        }
        if error.at:
            failure["at"] = error.at._asdict()
        if step:
            failure["step"] = self.steps.index(step)
        self.failures.append(failure)

    def write(self, path: str) -> None:
        write_atomically(path, json.dumps(self._as_json()).encode())

    def write_with_inputs(self, path: str, trackers: Sequence[FileTracker], scripts: Sequence[str]) -> None:
        """Also list what the build looked at: the ``scripts``, and the paths that the ``trackers`` know."""
        paths: set[str] = set()
        for tracker in trackers:
            paths |= tracker.known_paths()
        result = {**self._as_json(), "scripts": scripts, "paths": list(paths)}
        write_atomically(path, json.dumps(result).encode())

    def _as_json(self) -> dict[str, Any]:
        checks = []
        for check in self.checks:
            passed = check.outcome == "compiled"
            seconds = round(check.end - check.start, 3)
            checks.append({"soc": check.soc, "target": check.target, "passed": passed, "seconds": seconds})
        return {
            "format": FORMAT,
            "succeeded": self.succeeded,
            "variable_prefix": self.variable_prefix,
            "configurations": self.configurations,
            "instead_of": self.instead_of,
            "compiles": {
                "compiled": self.compiles["compiled"],
                "from_cache": self.compiles["from cache"],
                "up_to_date": self.compiles["up to date"],
            },
            "steps": [step.as_json() for step in self.steps],
            "failures": self.failures,
            "checks": checks,
        }
