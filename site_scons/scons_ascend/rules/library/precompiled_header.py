"""The header that 'precompiled_header' puts ahead of each C++ host source."""

from __future__ import annotations

import os
from typing import NamedTuple

from scons_ascend.engine.step import Step
from scons_ascend.model import Pattern
from scons_ascend.rules.common import command_lines, sources
from scons_ascend.rules.common.include_path import include_path
from scons_ascend.rules.library.compile_actions import CompileWithPrecompiled, Precompile
from scons_ascend.rules.library.compile_flags import host_source_flags
from scons_ascend.rules.library.compile_step import CompileContext, CompileRequest
from scons_ascend.workspace.settings import Settings


class PrecompiledHeader(NamedTuple):
    #: The user's header.
    header: str
    #: What it is compiled with. Only a source that has the same settings can use the result.
    settings: Settings
    #: The name for -include. No such file exists, but both g++ and clang++ then read NAME.gch.
    included_name: str

    @property
    def binary(self) -> str:
        """The compiler's output. It differs from run to run, so its content must not count."""
        return f"{self.included_name}.gch"

    @property
    def digest_file(self) -> str:
        """A file that changes only with what the header read. It counts in place of the binary."""
        return f"{self.included_name}.reads"


def find_header(context: CompileContext, pattern: Pattern | None) -> str | None:
    """Return the first file that the pattern matches."""
    if pattern is None:
        return None
    matches = sources.find_sources(context.plan, [pattern], context.generated_folders)
    return next(iter(matches), None)


def add_precompile_step(context: CompileContext, header: str) -> PrecompiledHeader:
    plan = context.plan
    settings = context.settings_for("")
    included_name = f"{plan.obj}/{os.path.basename(header)}"
    precompiled = PrecompiledHeader(header=header, settings=settings, included_name=included_name)
    depfile = f"{included_name}.d"
    flags = host_source_flags(context, header, settings, "c++")
    values = {
        "source": header,
        "output": precompiled.binary,
        "depfile": depfile,
        "language": "c++-header",
        "opt_level": settings.opt_level,
        "flags": flags,
    }
    commands = command_lines.commands(plan, "host_compile", values)
    step = Step(
        action=Precompile(),
        owner=plan.target.name,
        label=f"{plan.target.display_name} {plan.config.roots.shown(header)}",
        outputs=(precompiled.digest_file, precompiled.binary),
        inputs=(header,),
        after=context.built_headers(),
        commands=commands,
        depfiles=(depfile,),
        search=include_path(plan, commands[0].tool, flags, "c++"),
        cacheable=False,
    )
    plan.add(step)
    return precompiled


def with_header(request: CompileRequest, precompiled: PrecompiledHeader) -> CompileRequest:
    """Make a compile include the header. A source with settings of its own reads it as text."""
    if request.settings != precompiled.settings:
        return request._replace(flags=[*request.flags, "-include", precompiled.header])
    action = CompileWithPrecompiled(
        source=request.action.source,
        view=request.action.view,
        retry=(),
        precompiled=precompiled.header,
        included_name=precompiled.included_name,
    )
    return request._replace(
        action=action,
        flags=[*request.flags, "-include", precompiled.included_name],
        more_inputs=(precompiled.digest_file,),
        more_after=(precompiled.binary,),
    )
