"""What all compiles of one library or program share, and the step that each of them becomes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from scons_ascend.engine.plan import Plan
from scons_ascend.engine.step import Step
from scons_ascend.files.source_size import refuse_if_too_large
from scons_ascend.formats.placeholders import Values
from scons_ascend.model import SettingsLayer
from scons_ascend.rules.common import command_lines, sources
from scons_ascend.rules.common.compile import Compile
from scons_ascend.rules.common.include_path import include_path
from scons_ascend.rules.common.prescan import prescan
from scons_ascend.toolchain.outside_packages import OutsidePackage
from scons_ascend.workspace.settings import Settings, TargetKeys, active_layers, merge


@dataclass
class CompileContext:
    """What the compiles of one library or program have in common."""

    plan: Plan
    #: The folders that the target's generators write.
    generated_folders: tuple[str, ...]
    #: The headers in the build folder that the sources may include, such as those of launchers.
    generated_headers: list[str]
    #: The outside packages that the target itself uses.
    packages: Sequence[OutsidePackage]
    #: The value for _GLIBCXX_USE_CXX11_ABI, or empty if no package needs one.
    abi: str

    def layers_for(self, source: str) -> list[SettingsLayer]:
        """Return the layers that apply to a source. An empty name stands for any ordinary one."""
        target = self.plan.target
        generated = SettingsLayer("needs", target.at, {"include_dirs": self.generated_folders})
        return [*active_layers(target, self.plan.config, source), generated]

    def settings_for(self, source: str) -> Settings:
        return merge(Settings, self.layers_for(source))

    def keys_for(self, source: str) -> TargetKeys:
        return merge(TargetKeys, self.layers_for(source))

    def built_headers(self) -> tuple[str, ...]:
        """Return the headers that must be built before a compile starts."""
        return (*self.generated_headers, *self.plan.external)


class CompileRequest(NamedTuple):
    """How to compile one source into one object."""

    #: It also names the source.
    action: Compile
    #: The name of the toolchain's command template, such as host_compile.
    template: str
    flags: Sequence[str]
    #: The values of the template's other placeholders.
    values: Values
    #: The source's settings. The files that their flags name become inputs.
    settings: Settings = Settings()
    #: What the console shows in place of the source's path.
    shown_name: str = ""
    more_inputs: tuple[str, ...] = ()
    more_after: tuple[str, ...] = ()


def add_compile_step(context: CompileContext, request: CompileRequest) -> str:
    """Add the step, and return its object."""
    plan = context.plan
    source = request.action.source
    refuse_if_too_large(source)
    view = request.action.view
    output = f"{plan.obj}/{plan.stem(source)}.{view}.o"
    depfile = f"{output}.d"
    preprocessed = f"{output}.ii"
    values = {
        **request.values,
        "source": command_lines.as_argument(source),
        "output": output,
        "depfile": depfile,
        "preprocessed": preprocessed,
        "flags": request.flags,
    }
    commands = command_lines.commands(plan, request.template, values)
    compiler = commands[0].tool
    temps = []
    if len(commands) > 1:
        temps.append(preprocessed)
    users_flags = (*request.settings.flags, *request.settings.host_flags)
    named_files = command_lines.named_files(plan, users_flags)
    shown_name = request.shown_name or plan.config.roots.shown(source)
    step = Step(
        action=request.action,
        owner=plan.target.name,
        label=f"{plan.target.display_name} ({view}) {shown_name}",
        outputs=(output,),
        inputs=(source, *request.more_inputs, *named_files),
        after=(*request.more_after, *context.built_headers()),
        commands=commands,
        depfiles=(depfile,),
        temps=tuple(temps),
        search=include_path(plan, compiler, request.flags, str(request.values.get("language", ""))),
        colour_flags=tuple(command_lines.option(plan, compiler, "colour")),
    )
    plan.add(step)
    return output


def wait_for_external_headers(plan: Plan, source: str, flags: Sequence[str]) -> None:
    """Wait for the headers of other SCons builders that a source might include."""
    if not plan.context.external:
        return
    folders = command_lines.values_after(flags, "-iquote") + command_lines.values_after(flags, "-I")
    sources.wait_for_headers(plan, [prescan(source, folders, flags, plan.tracker)])
