"""What the steps do that link and archive host code."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from scons_ascend.engine.job import Job
from scons_ascend.engine.step import Action
from scons_ascend.formats.depfile import linker_depfile_text
from scons_ascend.formats.linker_trace import split_trace
from scons_ascend.rules.library.missing_symbols import LeftOutCode, missing_symbols_warning
from scons_ascend.workspace.programs import LINK_VARIABLES


@dataclass(frozen=True)
class Link(Action):
    #: Whether to warn of symbols that nothing provides, and if so, the code that conditions have left out.
    checks_symbols: bool = False
    left_out: Sequence[LeftOutCode] = ()
    #: The folders in which that check seeks the libraries of the link.
    folders: Sequence[str] = field(default=(), compare=False)

    name = "link"
    is_link = True
    uses_output_names = True
    variables = LINK_VARIABLES

    def run(self, job: Job) -> None:
        self.link(job)
        if self.checks_symbols:
            library, note = job.step.outputs
            warning = missing_symbols_warning(job.path(library), self.folders, self.left_out)
            job.messages += warning
            # An install repeats it, however long ago the link has run.
            job.write_text(note, warning)

    def link(self, job: Job) -> None:
        job.run_all()


class TracedLink(Link):
    """A link whose linker writes no depfile. The depfile is made from its trace."""

    def link(self, job: Job) -> None:
        (depfile,) = job.step.depfiles
        files = []
        for command in job.step.commands:
            result = job.attempt(command, more_args=["-Wl,--trace"])
            trace = split_trace(result.text)
            job.accept(result._replace(argv=command.argv, text=trace.other_text))
            job.require(command)
            files += trace.files
        job.write_text(depfile, linker_depfile_text(files))


class Archive(Action):
    name = "archive"

    def run(self, job: Job) -> None:
        job.run_all()
