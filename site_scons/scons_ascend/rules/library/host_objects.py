"""The objects that the host compiler makes: from 'host_sources', and from code that we generate."""

from __future__ import annotations

from collections.abc import Sequence

from scons_ascend import NATIVE
from scons_ascend.model import Pattern
from scons_ascend.rules.common import command_lines
from scons_ascend.rules.common.compile import Compile
from scons_ascend.rules.library import compile_flags, precompiled_header
from scons_ascend.rules.library.compile_step import CompileContext, CompileRequest, add_compile_step
from scons_ascend.rules.library.packager_flags import packager_compile_flags
from scons_ascend.workspace.settings import Settings, merge

#: Lets generated code include launch.h and acl_options.h.
NATIVE_HEADERS_FLAG = f"-I{NATIVE}/launch"


def compile_host_sources(context: CompileContext, paths: Sequence[str], header_pattern: Pattern | None) -> list[str]:
    """Add the steps, and return the objects. The pattern is the key 'precompiled_header'."""
    header = precompiled_header.find_header(context, header_pattern)
    precompiled = None
    if header and paths:
        precompiled = precompiled_header.add_precompile_step(context, header)
    objects = []
    for path in paths:
        request = _request_for(context, path)
        if precompiled and _language_of(path) == "c++":
            request = precompiled_header.with_header(request, precompiled)
        objects.append(add_compile_step(context, request))
    return objects


def _request_for(context: CompileContext, path: str) -> CompileRequest:
    settings = context.settings_for(path)
    language = _language_of(path)
    return CompileRequest(
        action=Compile(source=path, view="host", retry=()),
        template="host_compile",
        flags=compile_flags.host_source_flags(context, path, settings, language),
        values={"opt_level": settings.opt_level, "language": language},
        settings=settings,
    )


def _language_of(path: str) -> str:
    return "c" if path.endswith(".c") else "c++"


def compile_generated(context: CompileContext, source: str, shown_name: str, more_flags: Sequence[str] = ()) -> str:
    """Add the step for a file that we generate, and return its object.

    It takes none of the target's flags, so that several libraries can share the object.
    """
    plan = context.plan
    profile_settings = merge(Settings, plan.config.profile_layers)
    compiler = command_lines.tool_for(plan, "host_compile")
    flags = [
        *command_lines.option(plan, compiler, "host_cxx"),
        *compile_flags.host_code_flags(plan, compiler, profile_settings),
        *packager_compile_flags(plan, "c++"),
        *more_flags,
        *compile_flags.runtime_include_flags(plan),
        *command_lines.prefix_maps(plan, compiler),
    ]
    request = CompileRequest(
        action=Compile(source=source, view="host", retry=()),
        template="host_compile",
        flags=flags,
        values={"opt_level": "2", "language": "c++"},
        shown_name=shown_name,
    )
    return add_compile_step(context, request)
