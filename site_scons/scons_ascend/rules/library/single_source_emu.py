"""Compiling a file with both host and device code under run_mode=emu.

One step makes one object of it. The file is compiled for the host, and for each kind of core that a kernel needs.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from scons_ascend.engine.job import Job
from scons_ascend.engine.plan import Plan
from scons_ascend.engine.step import Step
from scons_ascend.files.source_size import refuse_if_too_large
from scons_ascend.formats.cxx.launch_cores import Ratio
from scons_ascend.model import Command
from scons_ascend.rules.backends.emu import EMU_HEADERS
from scons_ascend.rules.common import command_lines
from scons_ascend.rules.common.compile import users_file_namer
from scons_ascend.rules.common.include_path import include_path
from scons_ascend.rules.common.rewriting_compile import CompileRewritten, second_command_values
from scons_ascend.rules.library import single_source_cpu
from scons_ascend.rules.library.compile_flags import with_includes_and_defines
from scons_ascend.rules.library.compile_step import CompileContext, wait_for_external_headers
from scons_ascend.rules.library.print_warnings import warn_of_printing
from scons_ascend.workspace.settings import Settings

if TYPE_CHECKING:
    from scons_ascend.formats.cxx.launch_views import LaunchViews

_FORCED_HEADER = f"{EMU_HEADERS}/scons_ascend/emu/views.h"
#: Most kernels need only the vector core, so the file is read for that one first.
_CORES = ("vec", "cube")


class _View(NamedTuple):
    """The commands and files that make the object for the host, or for one core."""

    preprocess: Command
    text: str
    compile: Command
    #: These make the object's symbols private.
    isolate: tuple[Command, ...]
    object: str
    temps: tuple[str, ...]
    depfile: str


@dataclass(frozen=True)
class CompileViews(CompileRewritten):
    #: The source's name in the object.
    portable_name: str
    #: The type of the kernels that declare none.
    default_type: str | None
    #: The cube and vector cores of each kernel type.
    ratios: Mapping[str, Ratio]
    # The step's commands are those of the next two, and then the one that joins their objects.
    cores: Mapping[str, _View] = field(compare=False)
    host: _View = field(compare=False)

    typical_seconds = 8.0

    def run(self, job: Job) -> None:
        """The first core's text shows which cores are needed. The host's text is made from that of a needed one."""
        first_core = next(iter(self.cores))
        texts = {first_core: self._read(job, first_core)}
        needed = [core for core in self.cores if texts[first_core].needs(core)]
        for core in needed:
            if core not in texts:
                texts[core] = self._read(job, core)
            self._compile(job, self.cores[core], texts[core].for_core(core))
        self._compile(job, self.host, texts[needed[0] if needed else first_core].for_host())

        unneeded = [view.object for core, view in self.cores.items() if core not in needed]
        join = job.step.commands[-1]
        job.run(join._replace(args=tuple(word for word in join.args if word not in unneeded)))

    def _read(self, job: Job, core: str) -> LaunchViews:
        from scons_ascend.formats.cxx.launch_views import LaunchViews

        view = self.cores[core]
        job.run(view.preprocess)
        text = job.read_text(view.text)
        return LaunchViews(text, self.portable_name, users_file_namer(job), self.default_type, self.ratios)

    def _compile(self, job: Job, view: _View, text: str) -> None:
        job.write_text(view.text, text)
        for command in (view.compile, *view.isolate):
            job.run(command)


def compile_for_emulation(context: CompileContext, source: str) -> str:
    """Add the step, and return its object."""
    plan = context.plan
    refuse_if_too_large(source)
    settings = context.settings_for(source)
    warn_of_printing(plan, source, settings)
    stem = f"{plan.obj}/{plan.stem(source)}"
    flags = {core: _flags(context, settings, core) for core in _CORES}
    wait_for_external_headers(plan, source, flags[_CORES[0]])

    cores = {core: _view(plan, source, f"{stem}.{core}", flags[core], settings, is_for_core=True) for core in _CORES}
    host = _view(plan, source, f"{stem}.host", flags[_CORES[0]], settings, is_for_core=False)
    output = f"{stem}.cpu.o"
    commands: list[Command] = []
    temps = list(host.temps)
    for view in cores.values():
        commands += [view.preprocess, view.compile, *view.isolate]
        temps += view.temps
    objects = [view.object for view in (host, *cores.values())]
    commands += [host.compile, *command_lines.commands(plan, "source_join", {"objects": objects, "output": output})]

    file_type = single_source_cpu.type_of_file(context, source)
    action = CompileViews(
        source=source,
        view="cpu",
        retry=(),
        portable_name=plan.config.roots.portable(source),
        default_type=file_type.name if file_type else None,
        ratios=single_source_cpu.launch_ratios(plan.toolchain),
        cores=cores,
        host=host,
    )
    compiler = commands[0].tool
    step = Step(
        action=action,
        owner=plan.target.name,
        label=f"{plan.target.display_name} (cpu) {plan.config.roots.shown(source)}",
        outputs=(output,),
        inputs=(source, *command_lines.named_files(plan, (*settings.flags, *settings.host_flags))),
        after=context.built_headers(),
        commands=tuple(commands),
        depfiles=tuple(view.depfile for view in cores.values()),
        temps=tuple(temps),
        search=include_path(plan, compiler, flags[_CORES[0]]),
    )
    plan.add(step)
    return output


def _view(plan: Plan, source: str, stem: str, flags: Sequence[str], settings: Settings, is_for_core: bool) -> _View:
    text, compiled, isolated, depfile = f"{stem}.ii", f"{stem}.o", f"{stem}.private.o", f"{stem}.d"
    values = {
        "source": command_lines.as_argument(source),
        "preprocessed": text,
        "output": compiled,
        "depfile": depfile,
        "opt_level": settings.opt_level,
        "flags": flags,
        **second_command_values(plan, command_lines.tool_for(plan, "source_compile"), flags),
    }
    preprocess, compile_text = command_lines.commands(plan, "source_compile", values)
    if not is_for_core:
        return _View(preprocess, text, compile_text, (), compiled, (text, compiled), depfile)
    isolate = command_lines.commands(plan, "source_isolate", {"objects": [compiled], "output": isolated})
    return _View(preprocess, text, compile_text, isolate, isolated, (text, compiled, isolated), depfile)


def _flags(context: CompileContext, settings: Settings, core: str) -> list[str]:
    plan = context.plan
    compiler = command_lines.tool_for(plan, "source_compile")
    toolchain_flags = [
        *single_source_cpu.code_flags(plan, compiler, settings),
        *single_source_cpu.device_code_flags(plan, compiler, settings, core),
        *command_lines.option(plan, compiler, "single_source"),
        *("-include", _FORCED_HEADER),
    ]
    users_flags = command_lines.for_host(plan, (*settings.flags, *settings.host_flags, *settings.device_flags))
    return with_includes_and_defines(context, compiler, settings, toolchain_flags) + users_flags
