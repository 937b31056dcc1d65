"""The steps that compile and link the host code of operators."""

from __future__ import annotations

import os
from collections.abc import Sequence

from scons_ascend import NATIVE
from scons_ascend.engine.plan import Plan
from scons_ascend.engine.step import Step
from scons_ascend.rules.common import command_lines
from scons_ascend.rules.common.compile import Compile
from scons_ascend.rules.library.compile_flags import host_code_flags
from scons_ascend.rules.library.compile_step import wait_for_external_headers
from scons_ascend.rules.library.link_library import add_plain_link_step
from scons_ascend.rules.library.packager_flags import packager_compile_flags
from scons_ascend.rules.operator.resolved import users_layers
from scons_ascend.workspace.settings import Settings, merge


class HostCode:
    """Adds the host steps of one target."""

    def __init__(
        self, plan: Plan, api_flags: Sequence[str], include_dirs: Sequence[str], generated_folders: tuple[str, ...]
    ) -> None:
        """``api_flags`` make the host API's headers work. ``include_dirs`` come before those of the settings."""
        self._plan = plan
        self._api_flags = api_flags
        self._include_dirs = include_dirs
        self._generated_folders = generated_folders

    def compile(
        self,
        source: str,
        role: str = "",
        more_flags: Sequence[str] = (),
        after: Sequence[str] = (),
        opt_level: str = "",
    ) -> str:
        """Add the step, and return its object.

        ``role`` keeps apart several compiles of one source. An ``opt_level`` replaces that of the settings.
        """
        plan = self._plan
        compiler = command_lines.tool_for(plan, "host_compile")
        settings = self._settings_for(source)
        flags = [
            *command_lines.before_each("-I", self._include_dirs),
            *command_lines.before_each("-I", command_lines.include_dirs(plan, settings)),
            *command_lines.option(plan, compiler, "host_cxx"),
            *host_code_flags(plan, compiler, settings),
            *packager_compile_flags(plan, "c++"),
            *command_lines.unless_defined(self._api_flags, settings.defines),
            *more_flags,
            *command_lines.prefix_maps(plan, compiler),
            *command_lines.define_flags(settings.defines),
            *command_lines.for_host(plan, settings.flags),
            *settings.host_flags,
        ]
        wait_for_external_headers(plan, source, flags)
        role = role or "host"
        output = f"{plan.obj}/{plan.stem(source)}.{role}.o"
        depfile = f"{output}.d"
        values = {
            "source": command_lines.as_argument(source),
            "output": output,
            "depfile": depfile,
            "flags": flags,
            "opt_level": opt_level or settings.opt_level,
            "language": "c++",
        }
        is_ours = plan.layout.holds(source) or source.startswith(NATIVE)
        shown_name = os.path.basename(source) if is_ours else source
        step = Step(
            action=Compile(source=source, view="host", retry=(), remedies=plan.toolchain.remedies),
            owner=plan.target.name,
            label=f"{plan.target.name} ({role}) {shown_name}",
            outputs=(output,),
            inputs=(source, *command_lines.named_files(plan, (*settings.flags, *settings.host_flags))),
            after=(*after, *plan.external),
            commands=command_lines.commands(plan, "host_compile", values),
            depfiles=(depfile,),
            search=command_lines.search_path(plan, compiler, flags),
            colour_flags=tuple(command_lines.option(plan, compiler, "colour")),
        )
        plan.add(step)
        return output

    def link(self, name: str, objects: Sequence[str], flags: Sequence[str]) -> str:
        """Add the step for a shared library in the target's own folder, and return its path."""
        output = f"{self._plan.obj}/{name}"
        all_flags = ["-shared", "-fPIC", *self._settings_for("").link_flags, *flags]
        add_plain_link_step(self._plan, output, objects, all_flags)
        return output

    def _settings_for(self, source: str) -> Settings:
        return merge(Settings, users_layers(self._plan, self._generated_folders, source))
