"""What a scan does: preprocess a source, and write down what it declares."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass

from scons_ascend.engine.job import Job, Result
from scons_ascend.engine.step import Action
from scons_ascend.formats.cxx.declarations import KernelDeclarations, read_preprocessed
from scons_ascend.rules.common.compile import users_file_namer
from scons_ascend.workspace.programs import COMPILE_VARIABLES


@dataclass(frozen=True)
class Scan(Action):
    """The step has one command for each core, and one temporary file that the command writes its text to."""

    cores: tuple[str, ...]
    #: The cores of each kernel type. It is empty if the type is known, and every one of ``cores`` is then needed.
    types: Mapping[str, tuple[str, ...]]
    #: Whether an entry may exist for one core alone, so that no core can be left out.
    views_differ: bool

    name = "scan"
    uses_our_code = True
    uses_output_names = True
    variables = COMPILE_VARIABLES
    prepares_sources = True
    only_inspects = True
    has_independent_commands = True

    def run(self, job: Job) -> None:
        """Preprocess as one core after another, until every core of the types that were found has been seen."""
        step = job.step
        name_of = users_file_namer(job)
        found = KernelDeclarations()
        results: dict[str, Result] = {}
        for core, command, preprocessed in zip(self.cores, step.commands, step.temps, strict=True):
            results[core] = job.attempt(command)
            if results[core].status == 0:
                job.require(command)
                found = found.joined(read_preprocessed(job.read_text(preprocessed), name_of))
            if self._has_seen_enough(found, set(results)):
                break

        # A source may well refuse a core that it is not meant for. The compile will repeat any warnings.
        failed = [core for core, result in results.items() if result.status != 0]
        for core in failed:
            if core in self._needed_cores(found) or len(failed) == len(results):
                job.accept(results[core])
        job.write_text(step.main_output, json.dumps(found))

    def _needed_cores(self, found: KernelDeclarations) -> set[str]:
        if not self.types:
            return set(self.cores)
        needed: set[str] = set()
        for declared in found.all_types():
            needed.update(self.types.get(declared.type, ()))
        return needed

    def _has_seen_enough(self, found: KernelDeclarations, seen_cores: set[str]) -> bool:
        needed = self._needed_cores(found)
        if self.views_differ or not needed or not needed <= seen_cores:
            return False
        return all(entry.types or found.types for entry in found.entries)
